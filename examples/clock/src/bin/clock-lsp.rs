//! MLIR's language server with the `clock` dialect.

ferrolect_framework::language_server_main!(clock::EXTENSION);
