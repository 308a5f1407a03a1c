//! Roughly how many vector instructions a kernel takes, for fusion, unrolling and threading.

use super::{Kernel, Node, members};
use ferrolect_scalar::Op::*;

impl Node<'_> {
    /// Its arithmetic. Reads count for nothing here.
    pub fn cost(&self) -> usize {
        let Self::Apply(op, _) = self else { return usize::from(matches!(self, Self::Reduce(..))) };
        let Some(scalar) = crate::emit::scalar_op(*op) else { return 1 };
        let is_wide = op.result(0).ty().bits() == Some(64);
        let function = |instructions: usize| if is_wide { 2 * instructions } else { instructions };
        match scalar {
            Bitcast | NegF => 0,
            // These become the strides and the offset of an address.
            AddI | SubI | MulI if op.result(0).ty().is_index() => 0,
            DivF | Sqrt | Rsqrt | MaximumF | MinimumF => 5,
            DivSI | DivUI | RemSI | RemUI | FloorDivSI | CeilDivSI | CtPop | Ctlz => 10,
            Exp | Exp2 | ExpM1 | Log | Log2 | Log10 | Log1p | Tanh | Sin | Cos | Erf => {
                function(20)
            }
            Tan | Asin | Acos | Atan | Sinh | Cosh | Asinh | Acosh | Atanh | Atan2 | RemF => {
                function(30)
            }
            // Small constant exponents become products.
            PowF | IPowI if op.operand(1).constant().is_some_and(is_small_whole) => 3,
            PowF | IPowI => function(60),
            _ => 1,
        }
    }
}

fn is_small_whole(constant: ferrolect_framework::ir::Attr) -> bool {
    let value = constant.as_float().or(constant.as_integer().map(|value| value as f64));
    value.is_some_and(|value| value.fract() == 0.0 && (0.0..=3.0).contains(&value))
}

impl Kernel<'_> {
    /// The arithmetic of one iteration.
    pub fn cost(&self) -> usize {
        self.nodes.iter().map(Node::cost).sum()
    }

    /// The number of iterations of some loops, if it is static.
    pub fn iterations(&self, loops: u64) -> Option<f64> {
        members(loops)
            .into_iter()
            .map(|axis| Some(self.extents[axis].as_static()? as f64))
            .product()
    }
}
