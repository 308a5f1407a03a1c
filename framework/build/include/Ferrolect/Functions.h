// The syntax and checks that the classes in Functions.td share.

#ifndef FERROLECT_FUNCTIONS_H
#define FERROLECT_FUNCTIONS_H

#include "mlir/Interfaces/FunctionImplementation.h"

namespace ferrolect {
using namespace mlir;

inline ParseResult parseFunction(OpAsmParser &parser, OperationState &state) {
  auto signature = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag, std::string &) {
    return builder.getFunctionType(inputs, results);
  };
  Builder &builder = parser.getBuilder();
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, builder.getStringAttr("function_type"),
      signature, builder.getStringAttr("arg_attrs"), builder.getStringAttr("res_attrs"));
}

inline void printFunction(OpAsmPrinter &printer, Operation *op) {
  Builder builder(op->getContext());
  function_interface_impl::printFunctionOp(
      printer, cast<FunctionOpInterface>(op), /*isVariadic=*/false, "function_type",
      builder.getStringAttr("arg_attrs"), builder.getStringAttr("res_attrs"));
}

inline LogicalResult verifyCall(Operation *call, FlatSymbolRefAttr name,
                                SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(call, name);
  if (!callee)
    return call->emitOpError() << "calls " << name << ", which is not a function";
  if (llvm::equal(call->getOperandTypes(), callee.getArgumentTypes()) &&
      llvm::equal(call->getResultTypes(), callee.getResultTypes()))
    return success();
  return call->emitOpError() << "does not match " << name << ", whose type is "
                             << callee.getFunctionType();
}

template <typename OpT>
struct ReturnsResults : OpTrait::TraitBase<OpT, ReturnsResults> {
  static LogicalResult verifyTrait(Operation *op) {
    auto function = dyn_cast_if_present<FunctionOpInterface>(op->getParentOp());
    if (!function)
      return op->emitOpError("must lie directly in a function");
    if (llvm::equal(op->getOperandTypes(), function.getResultTypes()))
      return success();
    return op->emitOpError() << "does not return the results of "
                             << function.getFunctionType();
  }
};

} // namespace ferrolect

#endif // FERROLECT_FUNCTIONS_H
