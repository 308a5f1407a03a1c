//! Why an expression could not be lowered or evaluated.

use crate::{Op, ScalarType, Target};

/// A failure to lower or evaluate. `ty` is always the type of the op's last operand.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it all")]
pub enum Error {
    #[error("no rule lowers '{op}' on {ty} for target {target}")]
    NoRule { op: Op, ty: ScalarType, target: Target },
    #[error("the expansion of '{op}' on {ty} for target {target} does not terminate")]
    EndlessExpansion { op: Op, ty: ScalarType, target: Target },
    #[error("a rule for '{op}' on {ty} gave {found} instead of {expected}")]
    WrongResultType { op: Op, ty: ScalarType, expected: ScalarType, found: ScalarType },
    #[error("the evaluator has no model of '{name}' giving {result}")]
    NoModel { name: String, result: ScalarType },
}
