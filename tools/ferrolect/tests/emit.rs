//! Generated code that other pipelines depend on.

use ferrolect::{Compiler, Cpu, Emit};

ferrolect::link_mlir!();

/// Shows each part of the linalg contract: signless types, a dynamic broadcast and its check.
#[test]
fn linalg() {
    let text = "func.func @main(%x: tensor<?xui8>, %y: tensor<?xui8>) -> tensor<?xui8> {
      %z = graph.maximum %x, %y : (tensor<?xui8>, tensor<?xui8>) -> tensor<?xui8>
      return %z : tensor<?xui8>
    }";
    let compiler = Compiler::new();
    let model = compiler.parse("maximum.mlir", text.as_bytes(), None).unwrap();
    let linalg = model.emit(Emit::Linalg, &Cpu::host().unwrap()).unwrap();
    insta::assert_snapshot!(String::from_utf8(linalg).unwrap());
}
