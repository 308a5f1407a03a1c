// Pass registration, parsing with source diagnostics, and MLIR's tool entry points.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace {

struct OptionInfo {
  MlirStringRef name, help, initial;
};

/// Mirrors `Entry` in pass/registry.rs.
struct Entry {
  MlirStringRef name, summary, anchor;
  const OptionInfo *options;
  size_t optionCount;
  const MlirStringRef *dialects;
  size_t dialectCount;
};

} // namespace

// Hidden, so that of two plugins each reaches its own Rust runtime.
#pragma GCC visibility push(hidden)
extern "C" bool ferrolectRunPass(const Entry *info, const MlirStringRef *options,
                                 MlirOperation op);
extern "C" bool ferrolectSpellPipeline(const Entry *info, const MlirStringRef *options,
                                       std::string *text);
#pragma GCC visibility pop

extern "C" bool ferrolectHasHookFaulted();

namespace {

/// Options are text on this side; Rust gives them their types.
template <typename OptionT>
struct TextOptions {
  template <typename Parent>
  TextOptions(Parent &parent, const Entry &info) {
    for (const OptionInfo &option : ArrayRef(info.options, info.optionCount))
      options.push_back(std::make_unique<OptionT>(
          parent, unwrap(option.name), llvm::cl::desc(unwrap(option.help)),
          llvm::cl::init(unwrap(option.initial).str()), llvm::cl::ValueOptional));
  }

  SmallVector<MlirStringRef> values() const {
    return llvm::map_to_vector(
        options, [](auto &option) { return wrap(StringRef(option->getValue())); });
  }

  SmallVector<std::unique_ptr<OptionT>> options;
};

struct PipelineOptions : detail::PassOptions {
  explicit PipelineOptions(const Entry &info) : text(*this, info) {}
  TextOptions<Option<std::string>> text;
};

/// Loads dialects by name. A registry takes them only by C++ class, but it
/// applies an extension of the builtin dialect at just the right moment.
struct LoadDialects : DialectExtension<LoadDialects, BuiltinDialect> {
  explicit LoadDialects(const Entry &info) : info(info) {}
  void apply(MLIRContext *context, BuiltinDialect *) const final {
    for (MlirStringRef name : ArrayRef(info.dialects, info.dialectCount))
      context->getOrLoadDialect(unwrap(name));
  }
  const Entry &info;
};

class RustPass : public Pass {
public:
  explicit RustPass(const Entry &info)
      : Pass(TypeID::getFromOpaquePointer(&info), anchor(info)), info(info),
        text(*this, info) {}

  StringRef getName() const final { return unwrap(info.name); }
  StringRef getArgument() const final { return unwrap(info.name); }
  StringRef getDescription() const final { return unwrap(info.summary); }
  void getDependentDialects(DialectRegistry &registry) const final {
    registry.addExtension(getTypeID(), std::make_unique<LoadDialects>(info));
  }

private:
  static std::optional<StringRef> anchor(const Entry &info) {
    return info.anchor.length ? std::optional(unwrap(info.anchor)) : std::nullopt;
  }
  bool canScheduleOn(RegisteredOperationName name) const final {
    return !getOpName() || name.getStringRef() == *getOpName();
  }
  std::unique_ptr<Pass> clonePass() const final {
    return std::make_unique<RustPass>(info);
  }
  void runOnOperation() final {
    if (!ferrolectRunPass(&info, text.values().data(), wrap(getOperation())))
      signalPassFailure();
  }

  const Entry &info;
  TextOptions<Option<std::string>> text;
};

using GiveBack = void (*)(void *loan, const void *data, size_t size, size_t alignment);

/// Bytes that Rust has lent. The resources in bytecode point into them and keep them alive.
struct LentBuffer : llvm::MemoryBuffer {
  LentBuffer(StringRef name, StringRef bytes, GiveBack giveBack, void *loan)
      : name(name), giveBack(giveBack), loan(loan) {
    init(bytes.begin(), bytes.end(), /*RequiresNullTerminator=*/false);
  }
  ~LentBuffer() override { giveBack(loan, getBufferStart(), getBufferSize(), 1); }
  StringRef getBufferIdentifier() const final { return name; }
  BufferKind getBufferKind() const final { return MemoryBuffer_MMap; }

  std::string name;
  GiveBack giveBack;
  void *loan;
};

/// One input file, and its diagnostics rendered with their source lines.
struct Source {
  explicit Source(MLIRContext *context)
      : handler(*manager, context, stream),
        nodeHandler(context, [this](Diagnostic &shown) { return showAtNode(shown); }) {}

  /// An imported graph has names where a text has lines.
  LogicalResult showAtNode(Diagnostic &diagnostic) {
    LocationAttr place = diagnostic.getLocation();
    auto node = place.findInstanceOf<NameLoc>();
    if (!node || place.findInstanceOf<FileLineColLoc>())
      return failure();
    bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
    stream << "node '" << node.getName().getValue() << (isError ? "': error: " : "': note: ")
           << diagnostic << "\n";
    for (Diagnostic &note : diagnostic.getNotes())
      if (failed(showAtNode(note)))
        stream << "note: " << note << "\n";
    return success();
  }

  std::shared_ptr<llvm::SourceMgr> manager = std::make_shared<llvm::SourceMgr>();
  std::string diagnostics;
  llvm::raw_string_ostream stream{diagnostics};
  SourceMgrDiagnosticHandler handler;
  ScopedDiagnosticHandler nodeHandler;
};

} // namespace

extern "C" void ferrolectAppend(std::string *text, MlirStringRef more) {
  *text += unwrap(more);
}

extern "C" void ferrolectRegisterPass(const Entry *info) {
  registerPass([info] { return std::make_unique<RustPass>(*info); });
}

extern "C" void ferrolectRegisterPipeline(const Entry *info) {
  auto build = [info](OpPassManager &manager, StringRef given,
                      function_ref<LogicalResult(const Twine &)> fail) {
    PipelineOptions options(*info);
    std::string text, error;
    llvm::raw_string_ostream errors(error);
    if (failed(options.parseFromString(given, errors)))
      return fail(error);
    if (!ferrolectSpellPipeline(info, options.text.values().data(), &text))
      return fail(text);
    return failed(parsePassPipeline(text, manager, errors)) ? fail(error) : success();
  };
  registerPassPipeline(unwrap(info->name), unwrap(info->summary), build,
                       [info](auto show) { show(PipelineOptions(*info)); });
}

extern "C" Source *ferrolectSourceCreate(MlirContext context) {
  unwrap(context)->printOpOnDiagnostic(false);
  return new Source(unwrap(context));
}

extern "C" void ferrolectSourceDestroy(Source *source) { delete source; }

extern "C" MlirModule ferrolectSourceParse(Source *source, MlirContext context,
                                           MlirStringRef name, MlirStringRef bytes,
                                           GiveBack giveBack, void *loan) {
  source->manager->AddNewSourceBuffer(
      std::make_unique<LentBuffer>(unwrap(name), unwrap(bytes), giveBack, loan), {});
  return wrap(parseSourceFile<ModuleOp>(source->manager, unwrap(context)).release());
}

extern "C" void ferrolectSourceTakeDiagnostics(Source *source, MlirStringCallback take,
                                               void *data) {
  take(wrap(StringRef(source->diagnostics)), data);
  source->diagnostics.clear();
}

/// Takes over a stream's error, with which it would otherwise end the process.
static llvm::Error finish(llvm::raw_fd_ostream &stream, StringRef name) {
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return code ? llvm::createFileError(name, code) : llvm::Error::success();
}

static llvm::Error send(llvm::raw_fd_ostream &&file, StringRef name, StringRef contents) {
  file << contents;
  return finish(file, name);
}

/// Replaces a file, also one behind a link, whole or not at all. That would
/// destroy a pipe or a device, so those are written through, as are the links
/// to open files, such as /dev/stdout.
static llvm::Error write(StringRef name, StringRef contents) {
  namespace fs = llvm::sys::fs;
  SmallString<128> target;
  if (name.starts_with("/dev/") || name.starts_with("/proc/") || fs::real_path(name, target))
    target = name;
  fs::file_status status;
  bool exists = !fs::status(target, status, /*follow=*/false);
  if (exists && (!fs::is_regular_file(status) || !fs::can_write(target))) {
    int descriptor;
    if (std::error_code code = fs::openFileForWrite(name, descriptor))
      return llvm::createFileError(name, code);
    return send({descriptor, /*shouldClose=*/true}, name, contents);
  }
  llvm::Expected<fs::TempFile> temporary = fs::TempFile::create(
      target + "-%%%%%%", exists ? status.permissions() : fs::all_read | fs::all_write);
  if (!temporary)
    return llvm::createFileError(name, temporary.takeError());
  if (llvm::Error error = send({temporary->FD, /*shouldClose=*/false}, name, contents))
    return llvm::joinErrors(std::move(error), temporary->discard());
  llvm::Error error = temporary->keep(target);
  return error ? llvm::createFileError(name, std::move(error)) : std::move(error);
}

/// Rust checks the input, and returns the part to parse or a null string.
using Admit = MlirStringRef (*)(MlirDialectRegistry dialects, MlirStringRef name,
                                MlirStringRef bytes);

extern "C" int ferrolectOptMain(int argc, char **argv, MlirStringRef toolName,
                                MlirDialectRegistry dialects, Admit admit) {
  DialectRegistry &registry = *unwrap(dialects);
  auto [inputName, outputName] =
      registerAndParseCLIOptions(argc, argv, unwrap(toolName), registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(argc, argv, inputName, outputName, registry));

  llvm::InitLLVM init(argc, argv);
  std::string error;
  auto input = openInputFile(inputName, &error);
  if (!input)
    return llvm::errs() << error << "\n", EXIT_FAILURE;
  StringRef name = input->getBufferIdentifier();
  MlirStringRef admitted = admit(dialects, wrap(name), wrap(input->getBuffer()));
  if (!admitted.data)
    return EXIT_FAILURE;

  // The output is opened last, so a failed run leaves an existing file as it was.
  std::string result;
  llvm::raw_string_ostream buffered(result);
  bool streams = outputName == "-";
  if (failed(MlirOptMain(streams ? llvm::outs() : static_cast<raw_ostream &>(buffered),
                         llvm::MemoryBuffer::getMemBuffer(unwrap(admitted), name),
                         registry, config)))
    return EXIT_FAILURE;
  // A folder or pattern has no way to fail the pass that called it.
  if (ferrolectHasHookFaulted() && !config.shouldVerifyDiagnostics())
    return EXIT_FAILURE;
  llvm::Error written = streams ? finish(llvm::outs(), outputName) : write(outputName, result);
  if (!written)
    return EXIT_SUCCESS;
  llvm::errs() << "error: cannot write " << llvm::toString(std::move(written)) << "\n";
  return EXIT_FAILURE;
}

extern "C" int ferrolectLanguageServerMain(int argc, char **argv,
                                           MlirDialectRegistry dialects) {
  return asMainReturnCode(MlirLspServerMain(argc, argv, *unwrap(dialects)));
}
