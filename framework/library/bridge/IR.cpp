// The queries and edits on IR that MLIR 22's C API lacks, or makes slow.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/CAPI/Utils.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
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

extern "C" MlirStringRef ferrolectName(MlirOperation op) {
  return wrap(unwrap(op)->getName().getStringRef());
}

extern "C" bool ferrolectIsIsolated(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::IsIsolatedFromAbove>();
}

extern "C" MlirOperation ferrolectRegionParent(MlirRegion region) {
  return wrap(unwrap(region)->getParentOp());
}

extern "C" bool ferrolectFreeIfUnused(MlirOperation erased) {
  auto check = [](Operation *op) {
    bool isUsed = !op->use_empty();
    for (Region &region : op->getRegions())
      for (Block &block : region) {
        isUsed |= !block.use_empty();
        for (BlockArgument argument : block.getArguments())
          isUsed |= !argument.use_empty();
      }
    return isUsed ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (unwrap(erased)->walk(check).wasInterrupted())
    return false;
  unwrap(erased)->destroy();
  return true;
}

extern "C" void ferrolectRelocate(MlirOperation root, MlirLocation location) {
  unwrap(root)->walk([&](Operation *op) {
    op->setLoc(unwrap(location));
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(unwrap(location));
  });
}

/// MLIR's default is to verify and number the whole module, on which other threads may be at work.
static OpPrintingFlags flagsFor(Operation *op) {
  return OpPrintingFlags().useLocalScope(op->getParentOp() != nullptr);
}

extern "C" void ferrolectPrintOp(MlirOperation op, MlirStringCallback take, void *data) {
  detail::CallbackOstream stream(take, data);
  unwrap(op)->print(stream, flagsFor(unwrap(op)));
}

extern "C" void ferrolectPrintValue(MlirValue value, MlirStringCallback take, void *data) {
  detail::CallbackOstream stream(take, data);
  unwrap(value).print(stream, OpPrintingFlags().useLocalScope());
}

extern "C" void ferrolectPrintBlock(MlirBlock block, MlirStringCallback take, void *data) {
  detail::CallbackOstream stream(take, data);
  Operation *parent = unwrap(block)->getParentOp();
  if (!parent)
    return unwrap(block)->print(stream);
  AsmState state(parent, flagsFor(parent));
  unwrap(block)->print(stream, state);
}

/// Returns the rank, or -1. Ranked tensors come first, since an interface is slow to look up.
extern "C" intptr_t ferrolectShape(MlirType type, const int64_t **extents) {
  ArrayRef<int64_t> shape;
  if (auto tensor = dyn_cast<RankedTensorType>(unwrap(type)))
    shape = tensor.getShape();
  else if (auto shaped = dyn_cast<ShapedType>(unwrap(type)); shaped && shaped.hasRank())
    shape = shaped.getShape();
  else
    return -1;
  *extents = shape.data();
  return shape.size();
}

extern "C" MlirType ferrolectElement(MlirType type) {
  if (auto tensor = dyn_cast<RankedTensorType>(unwrap(type)))
    return wrap(tensor.getElementType());
  auto shaped = dyn_cast<ShapedType>(unwrap(type));
  return shaped ? wrap(shaped.getElementType()) : type;
}

extern "C" MlirAttribute ferrolectNumber(MlirType wrapped, unsigned width, uint64_t bits) {
  APInt pattern = APInt(64, bits).zextOrTrunc(width);
  if (auto type = dyn_cast<FloatType>(unwrap(wrapped)))
    return wrap(Attribute(FloatAttr::get(type, APFloat(type.getFloatSemantics(), pattern))));
  return wrap(Attribute(IntegerAttr::get(unwrap(wrapped), pattern)));
}

extern "C" bool ferrolectNumberBits(MlirAttribute number, uint64_t *bits) {
  APInt pattern = APInt::getZeroWidth();
  if (auto integer = dyn_cast<IntegerAttr>(unwrap(number)))
    pattern = integer.getValue();
  else if (auto real = dyn_cast<FloatAttr>(unwrap(number)))
    pattern = real.getValue().bitcastToAPInt();
  if (pattern.getBitWidth() == 0 || pattern.getBitWidth() > 64)
    return false;
  *bits = pattern.getZExtValue();
  return true;
}

extern "C" MlirStringRef ferrolectElementBytes(MlirAttribute attribute) {
  ArrayRef<char> data;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(attribute)))
    data = resource.getData();
  else if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(attribute)))
    data = dense.isSplat() ? data : dense.getRawData();
  return {data.data(), data.size()};
}

extern "C" MlirAttribute ferrolectRetypeResource(MlirAttribute resource, MlirType type) {
  auto handle = cast<DenseResourceElementsAttr>(unwrap(resource)).getRawHandle();
  return wrap(Attribute(DenseResourceElementsAttr::get(cast<ShapedType>(unwrap(type)), handle)));
}

extern "C" MlirAttribute ferrolectParts(MlirAttribute whole) {
  SmallVector<Attribute> parts;
  auto addAttribute = [&](Attribute part) { parts.push_back(part); };
  auto addType = [&](Type part) { parts.push_back(TypeAttr::get(part)); };
  if (auto type = dyn_cast<TypeAttr>(unwrap(whole)))
    type.getValue().walkImmediateSubElements(addAttribute, addType);
  else
    unwrap(whole).walkImmediateSubElements(addAttribute, addType);
  return wrap(Attribute(ArrayAttr::get(unwrap(whole).getContext(), parts)));
}
