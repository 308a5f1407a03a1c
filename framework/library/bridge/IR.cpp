// The few queries and edits on IR that MLIR 22's C API lacks.

#include "mlir/CAPI/IR.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

extern "C" bool ferrolectIsConstantLike(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::ConstantLike>();
}

extern "C" bool ferrolectIsTriviallyDead(MlirOperation op) {
  return isOpTriviallyDead(unwrap(op));
}

extern "C" const void *ferrolectDenseArrayData(MlirAttribute attribute) {
  return cast<DenseArrayAttr>(unwrap(attribute)).getRawData().data();
}

extern "C" void ferrolectUnlink(MlirOperation op) {
  unwrap(op)->dropAllReferences();
  if (unwrap(op)->getBlock())
    unwrap(op)->remove();
}

extern "C" bool ferrolectIsEffectFree(MlirOperation op) {
  return isMemoryEffectFree(unwrap(op));
}

extern "C" MlirAttribute ferrolectAttributes(MlirOperation op) {
  return wrap(Attribute(unwrap(op)->getAttrDictionary()));
}

extern "C" MlirAttribute ferrolectConstantValue(MlirValue value) {
  Operation *op = unwrap(value).getDefiningOp();
  SmallVector<OpFoldResult, 1> folded;
  if (!op || !op->hasTrait<OpTrait::ConstantLike>() || op->getNumOperands() ||
      failed(op->fold({}, folded)) || folded.size() != 1)
    return {};
  return wrap(dyn_cast_if_present<Attribute>(folded.front()));
}

extern "C" MlirOperation ferrolectTerminator(MlirBlock block) {
  Block *ops = unwrap(block);
  bool ends = !ops->empty() && ops->back().hasTrait<OpTrait::IsTerminator>();
  return wrap(ends ? &ops->back() : nullptr);
}

extern "C" MlirBlock ferrolectSplitBlock(MlirOperation before) {
  return wrap(unwrap(before)->getBlock()->splitBlock(unwrap(before)));
}

extern "C" MlirOperation ferrolectPrevious(MlirOperation op) {
  return wrap(unwrap(op)->getPrevNode());
}
