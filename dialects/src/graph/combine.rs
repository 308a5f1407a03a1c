//! How reductions, scans, windows and products combine their elements.

use super::{ElementwiseKind, constant, convert};
use crate::Element;
use ferrolect_scalar::{Evaluator, Expr, Program, ScalarType};

/// An associative and commutative function of two elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Combiner {
    Add,
    Multiply,
    Maximum,
    Minimum,
}

impl Combiner {
    /// Combines two elements.
    pub fn apply<'p>(self, a: Expr<'p>, b: Expr<'p>, element: Element) -> Expr<'p> {
        let kind = match (self, element.scalar == ScalarType::I1) {
            (Self::Add | Self::Maximum, true) => ElementwiseKind::LogicalOr,
            (Self::Multiply | Self::Minimum, true) => ElementwiseKind::LogicalAnd,
            (Self::Add, _) => ElementwiseKind::Add,
            (Self::Multiply, _) => ElementwiseKind::Multiply,
            (Self::Maximum, _) => ElementwiseKind::Maximum,
            (Self::Minimum, _) => ElementwiseKind::Minimum,
        };
        kind.apply(&[a, b], element, element)
    }

    /// Combines two columns of constants.
    pub(super) fn evaluator(self, element: Element) -> Evaluator {
        let program = Program::new();
        let [a, b] = [0, 1].map(|index| program.argument(index, element.scalar));
        Evaluator::new(self.apply(a, b, element)).expect("the default rules lower every op")
    }

    /// The bits of what no elements combine to.
    pub fn identity(self, element: Element) -> u64 {
        let either = |float: f64, integer: fn(Element) -> i128| match element.is_float() {
            true => element.scalar.encode(float),
            false => integer(element) as u64 & element.scalar.mask(),
        };
        match self {
            Self::Add => 0,
            Self::Multiply => either(1.0, |_| 1),
            Self::Maximum => either(f64::NEG_INFINITY, |element| element.range().0),
            Self::Minimum => either(f64::INFINITY, |element| element.range().1),
        }
    }
}

/// Combines the products of some operands' elements along the last of a nest's loops.
#[derive(Clone, Copy)]
pub struct Accumulation {
    /// How the products are combined.
    pub combiner: Combiner,
    /// The type of the operands.
    pub element: Element,
    /// The type that they are multiplied and combined in.
    pub total: Element,
}

impl Accumulation {
    /// In f32 for a narrower float, and else in `element` itself.
    pub fn new(combiner: Combiner, element: Element) -> Self {
        Self { combiner, element, total: element.widened() }
    }

    /// `total` with the product of `factors` combined into it.
    pub fn step<'p>(self, total: Expr<'p>, factors: &[Expr<'p>]) -> Expr<'p> {
        let factors = factors.iter().map(|&factor| convert(factor, self.element, self.total));
        let term = factors.reduce(|a, b| a * b).expect("there is an operand");
        self.combiner.apply(total, term, self.total)
    }

    /// Constant totals in the operands' type.
    pub(super) fn rounded(self, totals: &[u64]) -> Vec<u64> {
        constant::map(totals, self.total.scalar, |total| convert(total, self.total, self.element))
    }

    /// The totals for constants. `loops` has the extents of the loops that remain and then of those
    /// that combine, and each operand a value for every iteration, in row-major order.
    pub(super) fn evaluate(self, operands: &[Vec<u64>], loops: [&[i64]; 2]) -> Vec<u64> {
        let [count, depth] = loops.map(constant::count);
        let program = Program::new();
        let factors =
            (1..=operands.len()).map(|index| program.argument(index, self.element.scalar));
        let step = self.step(program.argument(0, self.total.scalar), &factors.collect::<Vec<_>>());
        let step = Evaluator::new(step).expect("the default rules lower every op");
        let identity = vec![self.combiner.identity(self.total); count];
        (0..if count == 0 { 0 } else { depth }).fold(identity, |totals, index| {
            let column = |all: &Vec<u64>| all.iter().copied().skip(index).step_by(depth).collect();
            let columns: Vec<Vec<u64>> =
                [totals].into_iter().chain(operands.iter().map(column)).collect();
            step.evaluate(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>())
        })
    }
}
