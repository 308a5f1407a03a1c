//! Winograd's transforms along one dimension, for a filter of three taps.
//!
//! The interpolation points are 0, some pairs ±p, and infinity, in that order.

use crate::emit::Emit;
use crate::kernel::fold::multiply_add;
use ferrolect_framework::prelude::*;

pub const TAPS: usize = 3;

#[derive(Clone, Copy)]
pub struct Transform {
    pairs: &'static [f64],
}

impl Transform {
    /// Two outputs from four products.
    pub const F2: Self = Self { pairs: &[1.0] };
    /// Four from six. These points are exact in binary, and lose less than the usual 1 and 2.
    pub const F4: Self = Self { pairs: &[0.625, 1.5] };

    pub fn outputs(self) -> usize {
        2 * self.pairs.len()
    }

    pub fn points(self) -> usize {
        self.outputs() + TAPS - 1
    }

    /// What each tap of the filter counts for at each point.
    pub fn filter(self) -> Vec<[f64; TAPS]> {
        let finite: Vec<_> =
            [0.0].into_iter().chain(self.pairs.iter().flat_map(|&p| [p, -p])).collect();
        let row = |&point: &f64| {
            let distances =
                finite.iter().filter(|&&other| other != point).map(|other| point - other);
            let scale: f64 = distances.product();
            [1.0, point, point * point].map(|power| power / scale)
        };
        finite.iter().map(row).chain([[0.0, 0.0, 1.0]]).collect()
    }

    /// From consecutive inputs to the values at the points.
    pub fn input<'a>(self, builder: &Builder<'a>, inputs: &[Value<'a>]) -> Vec<Value<'a>> {
        // The inputs from `shift` on, weighted by the polynomial whose roots are the pairs but `own`.
        let weighted = |own: Option<f64>, shift: usize| {
            let mut terms: Vec<_> = vec![1.0];
            for pair in self.pairs.iter().filter(|&&pair| Some(pair) != own) {
                let (lower, higher) = (terms.iter().chain(&[0.0]), [0.0].iter().chain(&terms));
                terms =
                    lower.zip(higher).map(|(lower, higher)| higher - pair * pair * lower).collect();
            }
            let values = inputs[shift..].iter().step_by(2).copied();
            combination(builder, terms.into_iter().zip(values).rev())
        };
        let pair = |&pair: &f64| {
            let [odd, even] = [1, 2].map(|shift| weighted(Some(pair), shift));
            [pair, -pair].map(|point| combination(builder, [(1.0, even), (point, odd)]))
        };
        [weighted(None, 0)]
            .into_iter()
            .chain(self.pairs.iter().flat_map(pair))
            .chain([weighted(None, 1)])
            .collect()
    }

    /// From the products at the points to consecutive outputs.
    pub fn output<'a>(self, builder: &Builder<'a>, products: &[Value<'a>]) -> Vec<Value<'a>> {
        let halves = ["arith.addf", "arith.subf"].map(|name| {
            let pairs = products[1..].as_chunks::<2>().0.iter();
            pairs.map(|&[a, b]| builder.binary(name, a, b)).collect::<Vec<_>>()
        });
        let output = |index: usize| {
            let ends = [(0, products[0]), (self.outputs() - 1, products[self.points() - 1])];
            let end = ends.into_iter().filter(|end| end.0 == index).map(|end| (1.0, end.1));
            let powers = self.pairs.iter().map(|pair| pair.powi(index as i32));
            combination(builder, end.chain(powers.zip(halves[index % 2].iter().copied())))
        };
        (0..self.outputs()).map(output).collect()
    }
}

fn combination<'a>(
    builder: &Builder<'a>,
    terms: impl IntoIterator<Item = (f64, Value<'a>)>,
) -> Value<'a> {
    let add = |sum: Option<Value<'a>>, (factor, value): (f64, Value<'a>)| {
        let constant = || builder.number(value.ty(), factor);
        Some(match (sum, factor) {
            (None, 1.0) => value,
            (None, _) => builder.binary("arith.mulf", constant(), value),
            (Some(sum), 1.0) => builder.binary("arith.addf", sum, value),
            (Some(sum), -1.0) => builder.binary("arith.subf", sum, value),
            (Some(sum), _) => multiply_add(builder, [constant(), value], sum),
        })
    };
    terms.into_iter().fold(None, add).expect("there is a term")
}
