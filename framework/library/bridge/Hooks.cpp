// Carries MLIR's op, type and dialect hooks over to Rust. It knows no op and no dialect.

#include "Ferrolect/Hooks.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/CallInterfaces.h"

#include <atomic>

using namespace ferrolect;

namespace {

/// Mirrors `AnswerKind` in hook/call.rs.
enum class Kind : int { Value, Attribute, Type, Read, Write, Allocate, Free };

struct Answer {
  Kind kind;
  const void *pointer;

  Value value() const { return Value::getFromOpaquePointer(pointer); }
  Attribute attribute() const { return Attribute::getFromOpaquePointer(pointer); }
  Type type() const { return Type::getFromOpaquePointer(pointer); }
};

template <typename T>
struct Span {
  Span() = default;
  Span(ArrayRef<T> items) : data(items.data()), size(items.size()) {}
  const T *data = nullptr;
  size_t size = 0;
};

/// Mirrors `Request` in hook/call.rs. Each hook fills in what it has.
struct Request {
  MlirContext context = {};
  MlirLocation location = {};
  MlirOperation op = {};
  MlirOperation scope = {};
  MlirBlock block = {};
  MlirType type = {};
  Span<Value> operands;
  Span<Attribute> attributes;
};

struct Call;

} // namespace

// Hidden, so that of two plugins each reaches its own Rust runtime.
extern "C" [[gnu::visibility("hidden")]] bool ferrolectRunHook(const void *hook, Call *call);

namespace {

struct Call {
  explicit Call(MLIRContext *context) { request.context = wrap(context); }
  explicit Call(Operation *op) : Call(op->getContext()) {
    request.op = request.scope = wrap(op);
    request.location = wrap(op->getLoc());
  }
  bool run(Hook hook) { return ferrolectRunHook(hook.function, this); }
  /// For the hooks whose failure MLIR takes as an error, and not as "leave the op".
  LogicalResult check(Hook hook) {
    isCheck = true;
    return success(run(hook));
  }

  Request request;
  SymbolTableCollection *symbols = nullptr;
  EmitError emitError;
  bool isCheck = false;
  SmallVector<Answer> answers;
};

std::atomic<bool> hasFaulted;

/// Rust builds into a block of its own, so a hook that gives up leaves no trace. This moves the
/// ops to just after `op`, or back if one is invalid: MLIR's own folders would crash on it.
LogicalResult adopt(Block &staged, Operation *op, OpBuilder &builder) {
  auto &ops = op->getBlock()->getOperations();
  auto end = std::next(op->getIterator());
  ops.splice(end, staged.getOperations());
  auto built = llvm::make_range(std::next(op->getIterator()), end);
  auto verify = [](Operation *each) {
    return WalkResult(each->getName().verifyInvariants(each));
  };
  for (Operation &each : built)
    if (each.walk<WalkOrder::PreOrder>(verify).wasInterrupted()) {
      staged.getOperations().splice(staged.end(), ops, built.begin(), end);
      return failure();
    }
  if (auto *listener = builder.getListener())
    for (Operation &each : built)
      each.walk([&](Operation *nested) { listener->notifyOperationInserted(nested, {}); });
  return success();
}

} // namespace

extern "C" void ferrolectAnswer(Call *call, Kind kind, const void *pointer) {
  call->answers.push_back({kind, pointer});
}

extern "C" void ferrolectReport(Call *call, MlirStringRef text) {
  const Request &request = call->request;
  std::string message = unwrap(text).str();
  if (!call->isCheck)
    hasFaulted = true;
  if (call->emitError)
    call->emitError() << message;
  else if (request.op.ptr)
    unwrap(request.op)->emitOpError(message);
  else if (request.location.ptr)
    emitError(unwrap(request.location), message);
}

extern "C" bool ferrolectHasHookFaulted() { return hasFaulted; }

extern "C" MlirOperation ferrolectLookUpSymbol(Call *call, MlirAttribute name) {
  return wrap(call->symbols->lookupNearestSymbolFrom(
      unwrap(call->request.op), cast<SymbolRefAttr>(unwrap(name))));
}

LogicalResult ferrolect::verify(Hook hook, Operation *op) {
  return Call(op).check(hook);
}

LogicalResult ferrolect::verifySymbolUses(Hook hook, Operation *op,
                                          SymbolTableCollection &symbols) {
  Call call(op);
  call.symbols = &symbols;
  call.request.scope = wrap(SymbolTable::getNearestSymbolTable(op));
  return call.check(hook);
}

MLIRContext *ferrolect::scratchContext() {
  static auto *context = new MLIRContext();
  return context;
}

LogicalResult ferrolect::verifyParameters(Hook hook, EmitError emitError,
                                          MLIRContext *context,
                                          ArrayRef<Attribute> parameters) {
  Call call(context);
  call.request.attributes = parameters;
  call.emitError = emitError;
  return call.check(hook);
}

LogicalResult ferrolect::fold(Hook hook, Operation *op,
                              ArrayRef<Attribute> constants,
                              SmallVectorImpl<OpFoldResult> &results) {
  Call call(op);
  call.request.attributes = constants;
  if (!call.run(hook)) {
    if (!op->hasTrait<OpTrait::ConstantLike>())
      return failure();
    // MLIR reads a constant's fold unchecked. This stand-in is equal only for equal ops.
    results.push_back(ArrayAttr::get(
        op->getContext(), {op->getName().getIdentifier(), op->getAttrDictionary()}));
    return success();
  }
  for (Answer answer : call.answers)
    results.push_back(answer.kind == Kind::Value ? OpFoldResult(answer.value())
                                                 : answer.attribute());
  return success();
}

OpFoldResult ferrolect::fold(Hook hook, Operation *op,
                             ArrayRef<Attribute> constants) {
  SmallVector<OpFoldResult, 1> results;
  return succeeded(fold(hook, op, constants, results)) ? results.front()
                                                       : OpFoldResult();
}

LogicalResult ferrolect::canonicalize(Hook hook, Operation *op,
                                      PatternRewriter &rewriter) {
  Block staged;
  Call call(op);
  call.request.block = wrap(&staged);
  if (!call.run(hook))
    return failure();
  if (failed(adopt(staged, op, rewriter))) {
    ferrolectReport(&call, wrap(StringRef("pattern built an invalid op")));
    return failure();
  }
  rewriter.replaceOp(op, llvm::map_to_vector(call.answers, [](Answer answer) {
                       return answer.value();
                     }));
  return success();
}

LogicalResult ferrolect::inferTypes(Hook hook, MLIRContext *context,
                                    std::optional<Location> location,
                                    ValueRange operands, Attribute properties,
                                    DictionaryAttr attributes,
                                    SmallVectorImpl<Type> &types) {
  SmallVector<Value> values(operands);
  // A parser leaves inherent attributes in the first, where they outrank a default.
  Attribute dictionaries[] = {attributes, properties};
  Call call(context);
  if (location)
    call.request.location = wrap(*location);
  call.request.operands = ArrayRef(values);
  call.request.attributes = ArrayRef(dictionaries);
  if (failed(call.check(hook)))
    return failure();
  for (Answer answer : call.answers)
    types.push_back(answer.type());
  return success();
}

void ferrolect::getEffects(Hook hook, Operation *op, Effects &effects) {
  Call call(op);
  if (!call.run(hook))
    call.answers = {{Kind::Read, nullptr}, {Kind::Write, nullptr}};
  for (Answer answer : call.answers) {
    MemoryEffects::Effect *all[] = {
        MemoryEffects::Read::get(), MemoryEffects::Write::get(),
        MemoryEffects::Allocate::get(), MemoryEffects::Free::get()};
    MemoryEffects::Effect *effect = all[int(answer.kind) - int(Kind::Read)];
    auto operand = llvm::find_if(op->getOpOperands(), [&](OpOperand &use) {
      return use.get() == answer.value();
    });
    if (operand != op->getOpOperands().end())
      effects.emplace_back(effect, &*operand);
    else if (auto result = dyn_cast_if_present<OpResult>(answer.value()))
      effects.emplace_back(effect, result);
    else
      effects.emplace_back(effect);
  }
}

Operation *ferrolect::materializeConstant(Hook hook, OpBuilder &builder,
                                          Attribute value, Type type,
                                          Location location) {
  Block staged;
  Call call(builder.getContext());
  call.request.location = wrap(location);
  call.request.block = wrap(&staged);
  call.request.type = wrap(type);
  call.request.attributes = ArrayRef(value);
  if (!call.run(hook))
    return nullptr;
  Operation *constant = &staged.front();
  constant->remove();
  return builder.insert(constant);
}

bool Inliner::isLegalToInline(Operation *call, Operation *, bool) const {
  return Call(call).run(hook);
}

bool Inliner::isLegalToInline(Region *into, Region *, bool, IRMapping &) const {
  return Call(into->getParentOp()).run(hook);
}

bool Inliner::isLegalToInline(Operation *op, Region *, bool, IRMapping &) const {
  // Returning from one of several blocks would take a branch, and the bridge knows no op.
  bool returnsMidway = op->hasTrait<OpTrait::IsTerminator>() && !op->getNumSuccessors() &&
                       isa<CallableOpInterface>(op->getParentOp()) &&
                       !op->getParentRegion()->hasOneBlock();
  return !returnsMidway && Call(op).run(hook);
}

void Inliner::handleTerminator(Operation *op, ValueRange results) const {
  for (auto [result, returned] : llvm::zip(results, op->getOperands()))
    result.replaceAllUsesWith(returned);
}
