//! Ferrolect's dialects and passes, for `mlir-opt --load-dialect-plugin --load-pass-plugin`.

ferrolect_framework::plugin!(ferrolect_passes::EXTENSION, mlirRegisterFerrolectPasses);
