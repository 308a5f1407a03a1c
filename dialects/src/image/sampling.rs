//! Where a resize samples and how it blends, for the verifier, the folder and the lowering alike.

use crate::dims::arithmetic::{add, multiply, subtract};
use crate::graph::convert;
use crate::{Checks, Element, known_value};
use ferrolect_scalar::{Expr, Op, ScalarType};

/// How samples become an output element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blend {
    /// One sample, copied.
    Nearest,
    /// Four samples of this type, with weights that sum to 1.
    Float(ScalarType),
    /// Four samples with whole weights, not divided by their sum.
    Integer {
        /// The samples' type.
        from: Element,
        /// The sum's type.
        to: Element,
    },
}

/// The parameters of the height or the width.
#[derive(Clone, Copy)]
pub struct Axis<'p> {
    /// `y` or `x`.
    pub name: char,
    /// The input's extent.
    pub input: Expr<'p>,
    /// The scale's numerator.
    pub n: Expr<'p>,
    /// The scale's denominator.
    pub d: Expr<'p>,
    /// Where output 0 samples, in units of `1 / n`.
    pub offset: Expr<'p>,
    /// How far past the last input the last output samples, in the same units.
    pub border: Expr<'p>,
}

/// What one output index reads along one axis.
#[derive(Clone, Copy)]
pub struct Taps<'p> {
    /// The input index at or before the sampling point; for `nearest`, the one to copy.
    pub low: Expr<'p>,
    /// The input index after it.
    pub high: Expr<'p>,
    /// The weight of `high`.
    pub weight: Expr<'p>,
}

/// Both axes, and the extents of the result.
pub struct Geometry<'p> {
    /// Height and width.
    pub axes: [Axis<'p>; 2],
    /// N, H, W and C.
    pub output: [Expr<'p>; 4],
}

impl<'p> Geometry<'p> {
    /// Adds to `checks` all that the sampling relies on to stay in bounds and not overflow.
    pub fn new(
        checks: &Checks<'p>,
        blend: Blend,
        input: &[Expr<'p>],
        scale: &[Expr<'p>],
        offset: &[Expr<'p>],
        border: &[Expr<'p>],
    ) -> Self {
        let axes = [(0, 'y'), (1, 'x')].map(|(index, name)| Axis {
            name,
            input: input[1 + index],
            n: scale[2 * index],
            d: scale[2 * index + 1],
            offset: offset[index],
            border: border[index],
        });
        let [height, width] = axes.map(|axis| axis.output(checks));
        if let Blend::Integer { from, to } = blend {
            let ((least, greatest), (floor, ceiling)) = (from.range(), to.range());
            let limit = if least < 0 { floor / least } else { ceiling / greatest };
            let (gain, is_exact) = multiply(axes[0].n, axes[1].n);
            let message = format!(
                "n_y * n_x = {{}} * {{}} would overflow {}; the limit is {limit}",
                to.scalar
            );
            checks.require(is_exact & gain.le(limit as i64), message, &[axes[0].n, axes[1].n]);
        }
        Self { axes, output: [input[0], height, width, input[3]] }
    }
}

impl<'p> Axis<'p> {
    fn output(self, checks: &Checks<'p>) -> Expr<'p> {
        let Self { name, input, n, d, offset, border } = self;
        checks.require(n.gt(0), format!("scale n_{name} must be positive, but is {{}}"), &[n]);
        checks.require(d.gt(0), format!("scale d_{name} must be positive, but is {{}}"), &[d]);
        checks.require(
            input.gt(0),
            format!("cannot sample an input whose {name} extent is {{}}"),
            &[input],
        );
        // The two shortcuts let an extent be inferred even though the scale is unknown.
        let is_single = known_value(input) == Some(1);
        let (scaled, scales) = multiply(input - 1, if is_single { n.literal(1) } else { n });
        let (last, adds) = add(scaled, border);
        let (span, subtracts) = subtract(last, offset);
        let formula = format!("{name} extent (({{}} - 1) * {{}} - {{}} + {{}}) / {{}} + 1");
        let numbers = [input, n, offset, border, d];
        let divisor = if known_value(span) == Some(0) { d.literal(1) } else { d.max(1) };
        let (output, fits) = add(span.binary(Op::FloorDivSI, divisor), span.literal(1));
        checks.require(scales & adds & subtracts & fits, format!("{formula} overflows"), &numbers);
        checks.require(
            output.gt(0),
            format!("{formula} = {{}} is below 1"),
            &[&numbers[..], &[output]].concat(),
        );
        checks.require(
            (span % divisor).eq(0),
            format!("{formula} is not a whole number"),
            &numbers,
        );
        output
    }

    /// The taps of output index `index`.
    pub fn taps(self, blend: Blend, index: Expr<'p>) -> Taps<'p> {
        let position = index * self.d + self.offset;
        let truncated = position % self.n;
        let is_negative = truncated.lt(0);
        let whole = position / self.n - is_negative.convert_unsigned(ScalarType::I64);
        let remainder = is_negative.select(truncated + self.n, truncated);
        let last = self.input - 1;
        let (low, high) = (whole.min(last).max(0), (whole.min(last - 1) + 1).max(0));
        match blend {
            Blend::Nearest => Taps {
                low: remainder.ge(self.n - remainder).select(high, low),
                high,
                weight: remainder,
            },
            Blend::Float(_) => {
                let fraction = remainder.convert(ScalarType::F64) / self.n.convert(ScalarType::F64);
                Taps { low, high, weight: fraction.convert(blend.accumulator()) }
            }
            Blend::Integer { .. } => {
                Taps { low, high, weight: remainder.convert(blend.accumulator()) }
            }
        }
    }
}

impl Blend {
    /// The type of the weights and of the arithmetic.
    pub fn accumulator(self) -> ScalarType {
        match self {
            Self::Float(ScalarType::F64) => ScalarType::F64,
            Self::Float(_) => ScalarType::F32,
            Self::Integer { to, .. } if to.scalar == ScalarType::I32 => ScalarType::I32,
            Self::Integer { .. } | Self::Nearest => ScalarType::I64,
        }
    }

    /// Combines `samples[y][x]`, given each axis's weight and numerator.
    ///
    /// Columns are mixed first. The rows of an enlargement then share that work, which the CPU
    /// generator keeps from one to the next.
    pub fn combine<'p>(
        self,
        samples: [[Expr<'p>; 2]; 2],
        weights: [Expr<'p>; 2],
        numerators: [Expr<'p>; 2],
    ) -> Expr<'p> {
        let accumulator = self.accumulator();
        let (from, to) = match self {
            Self::Nearest => return samples[0][0],
            Self::Float(scalar) => (scalar.into(), scalar.into()),
            Self::Integer { from, to } => (from, to),
        };
        let mix = |low: Expr<'p>, high: Expr<'p>, axis: usize| {
            let weight = weights[axis];
            if accumulator.is_float() {
                // Unlike `low + weight * (high - low)`, this cannot overflow between finite samples.
                weight.fma(high, (-weight).fma(low, low))
            } else {
                low * (numerators[axis].convert(accumulator) - weight) + high * weight
            }
        };
        let [top, bottom] =
            samples.map(|row| row.map(|sample| convert(sample, from, accumulator.into())));
        convert(
            mix(mix(top[0], top[1], 1), mix(bottom[0], bottom[1], 1), 0),
            accumulator.into(),
            to,
        )
    }
}
