//! Runs expressions without compiling them.

use std::sync::LazyLock;

use crate::primitive::{self, Kernel};
use crate::{Error, Expr, Lowering, Node, Rules, Target};

/// Rows evaluated at a time: enough to hide dispatch, few enough to stay in cache.
const BLOCK_ROWS: usize = 128;

static DEFAULT_LOWERING: LazyLock<Lowering> =
    LazyLock::new(|| Rules::builtin().resolve(Target::Default));

/// An expression, lowered and ready to run on columns of values.
///
/// The results are the bits that compiled code gives, apart from the sign and payload of a NaN
/// and the values that [`crate::Op`] leaves unspecified.
pub struct Evaluator {
    /// In dependency order; the last gives the result.
    steps: Vec<Step>,
}

enum Step {
    Argument(usize),
    Constant(u64),
    /// A kernel and the earlier steps that it reads.
    Compute(Kernel, Vec<usize>),
}

impl Evaluator {
    /// Prepares `root` with the built-in rules of [`Target::Default`].
    pub fn new(root: Expr<'_>) -> Result<Self, Error> {
        Self::with_lowering(root, &DEFAULT_LOWERING)
    }

    /// Prepares `root` to compute what it would after `lowering`.
    pub fn with_lowering(root: Expr<'_>, lowering: &Lowering) -> Result<Self, Error> {
        let exprs = root.program().reachable(&[lowering.lower(root)?]);
        let steps = exprs.iter().map(|&expr| Step::new(expr, &exprs));
        Ok(Self { steps: steps.collect::<Result<_, _>>()? })
    }

    /// Evaluates every row, given one column of zero-extended bits per argument.
    ///
    /// With no columns there is one row. Panics if a column is missing or the lengths differ.
    pub fn evaluate(&self, arguments: &[&[u64]]) -> Vec<u64> {
        let rows = arguments.first().map_or(1, |column| column.len());
        assert!(arguments.iter().all(|column| column.len() == rows), "columns differ in length");
        let mut registers = vec![vec![0; rows.min(BLOCK_ROWS)]; self.steps.len()];
        let mut results = Vec::with_capacity(rows);
        for start in (0..rows).step_by(BLOCK_ROWS) {
            let length = BLOCK_ROWS.min(rows - start);
            for (index, step) in self.steps.iter().enumerate() {
                let (earlier, rest) = registers.split_at_mut(index);
                let output = &mut rest[0][..length];
                match step {
                    Step::Argument(position) => {
                        output.copy_from_slice(&arguments[*position][start..start + length]);
                    }
                    Step::Constant(bits) => output.fill(*bits),
                    Step::Compute(kernel, inputs) => {
                        let inputs: Vec<_> = inputs.iter().map(|&it| &earlier[it][..]).collect();
                        kernel(&inputs, output);
                    }
                }
            }
            results.extend_from_slice(&registers[self.steps.len() - 1][..length]);
        }
        results
    }
}

impl Step {
    /// `schedule` holds the expression of every step, sorted by id.
    fn new(expr: Expr<'_>, schedule: &[Expr<'_>]) -> Result<Self, Error> {
        let (node, result) = (expr.node(), expr.ty());
        let position = |id| schedule.partition_point(|it| it.id() < id);
        let inputs: Vec<_> = node.operands().into_iter().map(position).collect();
        let kernel = match node {
            Node::Argument(position) => return Ok(Self::Argument(position)),
            Node::Constant(bits) => return Ok(Self::Constant(bits)),
            Node::Rare { .. } => primitive::select(),
            Node::Apply(op, _) => {
                primitive::kernel(op, schedule[inputs[op.arity() - 1]].ty(), result)
                    .ok_or_else(|| Error::NoModel { name: op.to_string(), result })?
            }
            Node::Call(callee, _) => primitive::intrinsic_kernel(&callee)
                .ok_or(Error::NoModel { name: callee.name, result })?,
        };
        Ok(Self::Compute(kernel, inputs))
    }
}
