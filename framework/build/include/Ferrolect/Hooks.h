// What generated forwarders call to reach a dialect's Rust hooks.

#ifndef FERROLECT_HOOKS_H
#define FERROLECT_HOOKS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/TypeSwitch.h"

namespace ferrolect {
using namespace mlir;

/// One entry of a dialect's hook table, which Rust owns.
struct Hook {
  const void *function;
};

using EmitError = function_ref<InFlightDiagnostic()>;
using Effects = SmallVectorImpl<MemoryEffects::EffectInstance>;

LogicalResult verify(Hook hook, Operation *op);
LogicalResult verifySymbolUses(Hook hook, Operation *op,
                               SymbolTableCollection &symbols);
LogicalResult verifyParameters(Hook hook, EmitError emitError, MLIRContext *context,
                               ArrayRef<Attribute> parameters);
/// Holds the plain parameters of a type or attribute while they are verified.
MLIRContext *scratchContext();
LogicalResult fold(Hook hook, Operation *op, ArrayRef<Attribute> constants,
                   SmallVectorImpl<OpFoldResult> &results);
OpFoldResult fold(Hook hook, Operation *op, ArrayRef<Attribute> constants);
LogicalResult canonicalize(Hook hook, Operation *op, PatternRewriter &rewriter);
LogicalResult inferTypes(Hook hook, MLIRContext *context,
                         std::optional<Location> location, ValueRange operands,
                         Attribute properties, DictionaryAttr attributes,
                         SmallVectorImpl<Type> &types);
void getEffects(Hook hook, Operation *op, Effects &effects);
Operation *materializeConstant(Hook hook, OpBuilder &builder, Attribute value,
                               Type type, Location location);

/// An op's inherent attributes and their defaults, which inference only gets as opaque storage.
template <typename OpT>
Attribute propertiesAsAttr(MLIRContext *context, OpaqueProperties given) {
  if constexpr (OpT::hasProperties()) {
    using Properties = typename OpT::Properties;
    Properties properties = given ? *given.as<Properties *>() : Properties();
    auto name = RegisteredOperationName::lookup(TypeID::get<OpT>(), context);
    OpT::populateDefaultProperties(*name, properties);
    return OpT::getPropertiesAsAttr(context, properties);
  }
  return {};
}

struct Inliner : DialectInlinerInterface {
  Inliner(Dialect *dialect, Hook hook)
      : DialectInlinerInterface(dialect), hook(hook) {}
  bool isLegalToInline(Operation *call, Operation *, bool) const final;
  bool isLegalToInline(Region *into, Region *, bool, IRMapping &) const final;
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final;
  void handleTerminator(Operation *op, ValueRange results) const final;
  Hook hook;
};

/// Parameters of types and attributes cross to Rust as builtin attributes.
template <typename T, typename = void>
struct Parameter;

template <typename T>
struct Parameter<T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>>> {
  static Attribute wrap(MLIRContext *context, T value) {
    if constexpr (std::is_same_v<T, bool>)
      return BoolAttr::get(context, value);
    return Builder(context).getI64IntegerAttr(static_cast<int64_t>(value));
  }
  static T unwrap(Attribute value) {
    const APInt &bits = cast<IntegerAttr>(value).getValue();
    return static_cast<T>(bits.getZExtValue());
  }
};

template <typename T>
struct Parameter<T, std::enable_if_t<std::is_base_of_v<Attribute, T>>> {
  static Attribute wrap(MLIRContext *, T value) { return value; }
  static T unwrap(Attribute value) { return dyn_cast<T>(value); }
};

template <typename T>
struct Parameter<T, std::enable_if_t<std::is_base_of_v<Type, T>>> {
  static Attribute wrap(MLIRContext *, T value) { return TypeAttr::get(value); }
  static T unwrap(Attribute value) {
    return dyn_cast<T>(cast<TypeAttr>(value).getValue());
  }
};

template <>
struct Parameter<StringRef> {
  static Attribute wrap(MLIRContext *context, StringRef value) {
    return StringAttr::get(context, value);
  }
  static StringRef unwrap(Attribute value) {
    return cast<StringAttr>(value).getValue();
  }
};

template <typename T>
struct Parameter<ArrayRef<T>> {
  static Attribute wrap(MLIRContext *context, ArrayRef<T> values) {
    SmallVector<Attribute> items;
    for (T value : values)
      items.push_back(Parameter<T>::wrap(context, value));
    return ArrayAttr::get(context, items);
  }
  static SmallVector<T> unwrap(Attribute values) {
    return llvm::map_to_vector(cast<ArrayAttr>(values), Parameter<T>::unwrap);
  }
};

/// Calls `visit` on each type and attribute in a parameter.
template <typename T, typename Visit>
void forEachHandle(const T &value, Visit visit) {
  if constexpr (std::is_base_of_v<Attribute, T> || std::is_base_of_v<Type, T>)
    visit(value);
}

template <typename T, typename Visit>
void forEachHandle(const ArrayRef<T> &values, Visit visit) {
  for (const T &value : values)
    forEachHandle(value, visit);
}

/// ODS gives a verifier no context, and asking `emitError` for one would fail the parse.
template <typename... Parameters>
LogicalResult verifyDefinition(Hook hook, EmitError emitError, Parameters... parameters) {
  MLIRContext *context = nullptr;
  (forEachHandle(parameters, [&](auto handle) { context = handle.getContext(); }), ...);
  context = context ? context : scratchContext();
  return verifyParameters(hook, emitError, context,
                          {Parameter<Parameters>::wrap(context, parameters)...});
}

/// How Rust builds and reads one type or attribute. Types travel as `TypeAttr`.
struct Definition {
  MlirAttribute (*get)(MlirLocation location, const MlirAttribute *parameters);
  /// Null when `value` is of another kind.
  MlirAttribute (*parameters)(MlirAttribute value);
};

template <typename T, typename... Parameters>
MlirAttribute getChecked(MlirLocation where, Parameters &&...parameters) {
  Location location = unwrap(where);
  MLIRContext *context = location.getContext();
  auto emit = [&] { return emitError(location); };
  if (!context->getOrLoadDialect(T::dialectName))
    return emit() << "the context lacks the dialect of " << T::name, MlirAttribute();
  bool fits = true;
  (forEachHandle(parameters, [&](auto handle) { fits &= bool(handle); }), ...);
  if (!fits)
    return emit() << "a parameter of " << T::name << " is of the wrong kind", MlirAttribute();
  T value = T::Base::getChecked(emit, context, parameters...);
  return wrap(value ? Parameter<T>::wrap(context, value) : Attribute());
}

/// What a generated dialect exports to Rust.
struct Exports {
  MlirDialectHandle handle;
  const Definition *definitions;
};

} // namespace ferrolect

#endif // FERROLECT_HOOKS_H
