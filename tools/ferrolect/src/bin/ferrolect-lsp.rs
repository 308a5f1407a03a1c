//! MLIR's language server with Ferrolect's dialects.

ferrolect_framework::language_server_main!(ferrolect_passes::EXTENSION);
