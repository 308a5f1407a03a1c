//! Scalar expressions, their evaluation, and the per-target rules that lower them.
//!
//! A [`Program`] holds a DAG of MLIR `arith` and `math` ops, written through the [`Expr`] handle.
//! A [`Lowering`] rewrites an expression with the [`Rules`] of one [`Target`] until only inline
//! instructions remain. An [`Evaluator`] computes the same bits as those instructions.
//!
//! Every expression is lane-wise, with no loop and no table in memory, so one formula serves
//! scalars, vectors of any length and GPU threads.
//!
//! ```
//! use ferrolect_scalar::{Evaluator, Program, Rules, ScalarType, Target};
//!
//! let program = Program::new();
//! let x = program.argument(0, ScalarType::F32);
//! let hypotenuse = (x * x + 16.0).sqrt();
//!
//! let lowering = Rules::builtin().resolve(Target::Avx2);
//! let evaluator = Evaluator::with_lowering(hypotenuse, &lowering)?;
//! let results = evaluator.evaluate(&[&[ScalarType::F32.encode(3.0)]]);
//! assert_eq!(ScalarType::F32.decode(results[0]), 5.0);
//! # Ok::<(), ferrolect_scalar::Error>(())
//! ```

mod builtin;
mod callee;
mod error;
mod evaluator;
mod expr;
mod lowering;
mod op;
mod primitive;
mod program;
mod rules;
mod target;
mod types;

pub use callee::{CallOperand, Callee, Lanes, Linkage};
pub use error::Error;
pub use evaluator::Evaluator;
pub use expr::{Expr, Operand};
pub use lowering::Lowering;
pub use op::{FloatPredicate, IntPredicate, Op};
pub use program::{Node, NodeId, Program};
pub use rules::{Application, Rules};
pub use target::Target;
pub use types::ScalarType;
