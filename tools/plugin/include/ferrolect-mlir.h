/* Ferrolect's dialects and passes, for programs that use MLIR's C API. Link to
 * libferrolect_plugin.so and to the shared libMLIR.so that it was built for. */

#ifndef FERROLECT_MLIR_H
#define FERROLECT_MLIR_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/* These declare mlirGetDialectHandle__dims__() and so on. Insert all three. */
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Dims, dims);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Graph, graph);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Image, image);

/* Registers the passes and pipelines by name, for the whole process. The
 * pipelines also use MLIR's own, which mlirRegisterAllPasses() registers. */
MLIR_CAPI_EXPORTED void mlirRegisterFerrolectPasses(void);

#ifdef __cplusplus
}
#endif

#endif /* FERROLECT_MLIR_H */
