//! Folds resizes that change nothing, and resizes of constants.

use super::{Axis, Blend, Geometry, ResizeOp};
use crate::graph::constant;
use crate::{Checks, Element, evaluate, known_value};
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Program, ScalarType};

impl<'a> Fold<'a> for ResizeOp<'a> {
    fn fold(self, constants: Constants<'a>) -> Option<Folded<'a>> {
        let (program, blend) = (Program::new(), self.blend().ok()?);
        let checks = Checks::new(&program);
        let parameter = |shape| {
            Some(
                constants
                    .get(shape)?
                    .as_integers()?
                    .iter()
                    .map(|&entry| checks.constant(entry))
                    .collect::<Vec<_>>(),
            )
        };
        let (scale, offset, border) =
            (parameter(self.scale())?, parameter(self.offset())?, parameter(self.border())?);
        let geometry = Geometry::new(
            &checks,
            blend,
            &checks.inputs(&self.input().ty().shape()?),
            &scale,
            &offset,
            &border,
        );
        checks.undecided().ok()?;

        let r#type = self.output().ty();
        if r#type == self.input().ty()
            && geometry
                .axes
                .iter()
                .zip(&geometry.output[1..])
                .all(|(&axis, &output)| is_identity(axis, known_value(output), blend))
        {
            return Some(self.input().into());
        }
        let input = constants.get(self.input())?.as_elements()?;
        let shape = r#type.static_shape().filter(|shape| {
            geometry.output.map(known_value).into_iter().eq(shape.iter().copied().map(Some))
        })?;
        match input.splat() {
            // Every output blends the same value, so any one of them stands for all.
            Some(_) => Some(constant::folded(r#type, &resize(input, &geometry, blend, &[1; 4]))),
            None => constant::is_worth_folding(*self, &[input])
                .then(|| constant::folded(r#type, &resize(input, &geometry, blend, &shape))),
        }
    }
}

fn is_identity(axis: Axis, output: Extent, blend: Blend) -> bool {
    let is_single = output == Some(1) && known_value(axis.input) == Some(1);
    let keeps_pitch = axis.n.eq(axis.d) & axis.offset.eq(axis.border);
    let lands_on_own_input = match blend {
        Blend::Nearest => axis.offset.ge(-(axis.n / 2)) & axis.offset.le((axis.n - 1) / 2),
        Blend::Float(_) | Blend::Integer { .. } => axis.offset.eq(0),
    };
    is_single || known_value(keeps_pitch & lands_on_own_input).is_some_and(|holds| holds != 0)
}

/// The first `shape` elements of the result along each dimension.
fn resize(input: Elements, geometry: &Geometry, blend: Blend, shape: &[i64]) -> Vec<u64> {
    let program = geometry.output[0].program();
    let [rows, columns] = [0, 1].map(|axis| {
        let taps = geometry.axes[axis].taps(blend, program.argument(0, ScalarType::I64));
        let indices: Vec<_> = (0..shape[1 + axis] as u64).collect();
        [taps.low, taps.high, taps.weight].map(|tap| evaluate(tap, &[&indices]))
    });
    let (values, extents) =
        (input.stored(), input.ty().static_shape().expect("constants have static shapes"));
    let [_, height, width, channels] = [0, 1, 2, 3].map(|axis| extents[axis] as u64);
    let mut arguments: [Vec<u64>; 6] = Default::default();
    for index in 0..shape.iter().product::<i64>() as usize {
        let [n, y, x, c] = [0, 1, 2, 3].map(|axis| {
            index / shape[axis + 1..].iter().product::<i64>() as usize % shape[axis] as usize
        });
        for (corner, samples) in arguments[..4].iter_mut().enumerate() {
            let offset = || {
                ((n as u64 * height + rows[corner / 2][y]) * width + columns[corner % 2][x])
                    * channels
                    + c as u64
            };
            samples.push(values[if values.len() == 1 { 0 } else { offset() as usize }]);
        }
        arguments[4].push(rows[2][y]);
        arguments[5].push(columns[2][x]);
    }
    let scalar = Element::of(input.ty()).expect("ODS has checked the element type").scalar;
    let samples = [[0, 1], [2, 3]].map(|row| row.map(|corner| program.argument(corner, scalar)));
    let weights = [4, 5].map(|position| program.argument(position, blend.accumulator()));
    evaluate(
        blend.combine(samples, weights, geometry.axes.map(|axis| axis.n)),
        &arguments.each_ref().map(Vec::as_slice),
    )
}
