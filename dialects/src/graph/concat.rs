//! `graph.concat` and `graph.split`.

use super::{ConcatOp, SplitOp, constant};
use crate::dims::ArithmeticKind;
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimension};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

impl<'a> ShapeRule<'a> for ConcatOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let inputs = self.inputs();
        let (&first, rest) = inputs.split_first().ok_or("needs at least one operand")?;
        let mut extents = shapes.of(first).to_vec();
        let joined = dimension(self.axis(), extents.len())?;
        for &input in rest {
            let own = shapes.of(input);
            ensure!(own.len() == extents.len(), "cannot join {} and {}", first.ty(), input.ty());
            for (axis, (extent, &own)) in extents.iter_mut().zip(own).enumerate() {
                *extent = if axis == joined {
                    checks.simplify(ArithmeticKind::Add.apply(checks, *extent, own))
                } else {
                    let message = format!("joins extents {{}} and {{}} in dimension {axis}");
                    checks.require_equal(*extent, own, message)
                };
            }
        }
        Ok(extents)
    }
}

impl<'a> Folder<'a> for ConcatOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let (inputs, r#type) = (self.inputs(), self.output().ty());
        if inputs.len() == 1 && inputs[0].ty() == r#type {
            return Some(inputs[0].into());
        }
        let shape = r#type.static_shape().filter(|_| constant::is_static(*self, constants))?;
        // An operand as large as the result has only empty ones beside it.
        if let Some(&whole) = inputs.iter().find(|input| input.ty() == r#type) {
            return Some(whole.into());
        }
        let parts = inputs.iter().map(|&input| constants.get(input)?.as_elements());
        let parts = parts.collect::<Option<Vec<_>>>()?;
        let is_shared = |&value: &u64| parts.iter().all(|part| part.splat() == Some(value));
        if let Some(value) = parts[0].splat().filter(is_shared) {
            return Some(constant::folded(r#type, &[value]));
        }
        if !constant::is_worth_folding(*self, &parts) || r#type.element_count()? == 0 {
            return None;
        }
        let rows = shape[..dimension(self.axis(), shape.len()).ok()?].iter().product::<i64>();
        let parts: Vec<_> = parts.into_iter().map(constant::values).collect();
        let row = |row: usize| {
            parts.iter().flat_map(move |part| {
                let length = part.len() / rows as usize;
                part[row * length..][..length].iter().copied()
            })
        };
        Some(constant::folded(r#type, &(0..rows as usize).flat_map(row).collect::<Vec<_>>()))
    }
}

impl<'a> ShapeRule<'a> for SplitOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        Ok(self.all_extents(checks, shapes)?.swap_remove(0))
    }

    fn all_extents<'p>(
        self,
        checks: &Checks<'p>,
        shapes: &Shapes<'a, 'p>,
    ) -> Result<Vec<Vec<Expr<'p>>>> {
        let (input, sizes) = (shapes.of(self.input()), shapes.of(self.sizes()));
        let (axis, count) = (dimension(self.axis(), input.len())?, self.result_count());
        ensure!(count > 0 && sizes.len() == count, "has {} sizes for {count} parts", sizes.len());
        let mut total = checks.constant(0);
        for &size in sizes {
            checks.require_extent(size);
            total = checks.simplify(ArithmeticKind::Add.apply(checks, total, size));
        }
        checks.require_equal(
            total,
            input[axis],
            "has sizes that add up to {}, for an extent of {}",
        );
        Ok(sizes
            .iter()
            .map(|&size| [&input[..axis], &[size], &input[axis + 1..]].concat())
            .collect())
    }
}
