//! The backend that docs/partitioning.md shows, through the public API alone.

use ferrolect::{Compiler, Cpu, Emit, TensorView, ThreadPool};
use ferrolect_dialects::graph::CallKernelOp;
use ferrolect_framework::prelude::*;
use ferrolect_passes::emit::Emit as _;
use ferrolect_passes::partition::{Backend, Composite, Offload, Pattern, register_backend};
use std::num::NonZeroUsize;

ferrolect::link_mlir!();

/// Computes two ops with the C library's functions.
struct Libm;

impl Backend for Libm {
    fn name(&self) -> &str {
        "libm"
    }

    fn patterns(&self) -> Vec<Composite> {
        let composite = |op| {
            let pattern = Pattern::op(&format!("graph.{op}"), [Pattern::any()]);
            Composite::new(format!("libm.{op}"), pattern).when(|found| {
                let tensor = found.root().ty();
                ensure!(tensor.element() == tensor.context().f32(), "takes only f32");
                ensure!(tensor.static_shape().is_some(), "takes only static shapes");
                Ok(())
            })
        };
        ["sin", "tanh"].map(composite).into()
    }

    fn compile(&self, region: &mut Offload) -> Result {
        for call in region.calls() {
            let (input, tensor) = (call.op.operand(0), call.op.result(0).ty());
            let (element, shape) = (tensor.element(), tensor.shape().unwrap_or_default());
            let function = if call.pattern == "sin" { "sinf" } else { "tanhf" };
            region.declare(function, &[element], &[element])?;

            let (kernel, body) = region.add_kernel("libm_map", &[element.memref(&shape); 2]);
            let [from, to] = [0, 1].map(|index| body.block().argument(index));
            let loops = (0..shape.len()).map(Some).collect();
            body.generic(&[(from, loops)], &[to], |body, x| {
                body.call(function, x, &[element]).results()
            });

            let builder = region.rewriter.before(call.op);
            let computed = CallKernelOp::build(&builder, &[tensor], &[input], &kernel);
            region.rewriter.replace(call.op, &computed.outputs());
        }
        Ok(())
    }

    fn libraries(&self) -> Vec<String> {
        vec!["libm.so.6".into()]
    }
}

const MODEL: &str = "func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %a = graph.sin %x : (tensor<4xf32>) -> tensor<4xf32>
  %b = graph.tanh %a : (tensor<4xf32>) -> tensor<4xf32>
  %c = graph.add %b, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %c : tensor<4xf32>
}";

#[test]
fn a_new_backend_computes_its_ops() {
    register_backend(Libm);
    let (compiler, cpu) = (Compiler::new(), Cpu::host().unwrap());
    let offloaded = || {
        let mut model = compiler.parse("model.mlir", MODEL.as_bytes(), None).unwrap();
        model.offload(&["libm".into()]).unwrap();
        model
    };
    let linalg = String::from_utf8(offloaded().emit(Emit::Linalg, &cpu).unwrap()).unwrap();
    assert!(linalg.contains("call @sinf") && linalg.contains("call @tanhf"), "{linalg}");
    assert!(!linalg.contains("math.") && linalg.contains("arith.addf"), "{linalg}");

    let x = [-2.5f32, 0.0, 0.3, 100.0];
    let function = offloaded().compile(&cpu).unwrap();
    let mut caller = function.caller(ThreadPool::new(NonZeroUsize::MIN).unwrap().into());
    let results = caller.call(&[TensorView::from_slice(&[4], &x).unwrap()]).unwrap();
    // Rust's functions are the C library's too, unless they are folded while compiling.
    let expected = std::hint::black_box(x).map(|x| x.sin().tanh() + x);
    assert_eq!(results[0].as_slice(), Some(&expected[..]));
}

#[test]
fn the_manual_shows_this_backend() {
    let source = include_str!("backend.rs");
    let shown =
        &source[source.find("/// Computes").unwrap()..source.find("\nconst MODEL").unwrap()];
    assert!(include_str!("../../../docs/partitioning.md").contains(shown));
}
