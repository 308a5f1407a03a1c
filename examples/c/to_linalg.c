/* Converts a graph to linalg through MLIR's C API. docs/interop.md says how to build it. */

#include "ferrolect-mlir.h"
#include "mlir-c/Pass.h"
#include "mlir-c/RegisterEverything.h"

#include <stdio.h>

static void print(MlirStringRef text, void *file) { fwrite(text.data, 1, text.length, file); }

static MlirContext create_context(void) {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRegisterAllDialects(registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__dims__(), registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__graph__(), registry);
  mlirDialectHandleInsertDialect(mlirGetDialectHandle__image__(), registry);
  MlirContext context = mlirContextCreateWithRegistry(registry, true);
  mlirDialectRegistryDestroy(registry);
  return context;
}

static bool convert(MlirContext context, MlirOperation module) {
  MlirStringRef pipeline = mlirStringRefCreateFromCString("builtin.module(ferrolect-to-linalg)");
  MlirPassManager manager = mlirPassManagerCreate(context);
  MlirOpPassManager passes = mlirPassManagerGetAsOpPassManager(manager);
  bool converted = mlirLogicalResultIsSuccess(mlirParsePassPipeline(passes, pipeline, print, stderr)) &&
                   mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(manager, module));
  mlirPassManagerDestroy(manager);
  return converted;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s FILE.mlir\n", argv[0]);
    return 2;
  }
  mlirRegisterAllPasses();
  mlirRegisterFerrolectPasses();

  MlirContext context = create_context();
  MlirModule module = mlirModuleCreateParseFromFile(context, mlirStringRefCreateFromCString(argv[1]));
  bool converted = !mlirModuleIsNull(module) && convert(context, mlirModuleGetOperation(module));
  if (converted)
    mlirOperationPrint(mlirModuleGetOperation(module), print, stdout);
  if (!mlirModuleIsNull(module))
    mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return converted ? 0 : 1;
}
