//! `ferrolect-check-bounds`: makes errors of what upstream's ops leave undefined.
//!
//! Our own lowerings give equal extents one SSA value, so they get next to no checks from this.

use crate::checks::ShapeCode;
use crate::emit::Index;
use crate::extents::Extents;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// Checks the extents of a generic's operands, and the indices of reads outside generics.
#[derive(Clone, Default)]
pub struct CheckBounds;

impl Pass for CheckBounds {
    const NAME: &str = "ferrolect-check-bounds";
    const SUMMARY: &str =
        "Assert that linalg operands agree on their extents and that scalar reads are in bounds";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "memref", "tensor"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let extents = Extents::new(rewriter);
        extents.resolve_all(module);
        let is_in_kernel = |op: Op| {
            std::iter::successors(op.parent(), |op| op.parent()).any(|op| op.dialect() == "linalg")
        };
        for op in module.descendants() {
            let require = match op.name() {
                "linalg.generic" if op.result_count() > 0 => agreeing_operands,
                "tensor.extract" if !is_in_kernel(op) => indices_inside,
                "tensor.dim" if !is_in_kernel(op) => existing_dimension,
                _ => continue,
            };
            let program = Program::new();
            let code = ShapeCode::new(&program, &rewriter.before(op));
            require(op, &code, &extents);
            op.blame(code.assert_all(op, rewriter))?;
        }
        Ok(())
    }
}

fn agreeing_operands<'a>(op: Op<'a>, code: &ShapeCode<'a, '_>, extents: &Extents<'a, '_>) {
    let maps = op.attribute("indexing_maps").and_then(Attr::as_array).unwrap_or_default();
    let mut loops = rustc_hash::FxHashMap::default();
    for (operand, map) in op.operands().into_iter().zip(maps) {
        let Some((_, axes)) = map.as_projection() else { continue };
        for (axis, extent) in axes.into_iter().zip(extents.of(operand)) {
            match axis.map(|axis| *loops.entry(axis).or_insert(extent)) {
                Some(first) if first != extent => {
                    let [first, extent] = [first, extent].map(|extent| code.input(extent));
                    code.checks.require(
                        first.eq(extent),
                        "has operands of extents {} and {} along one loop",
                        &[first, extent],
                    );
                }
                None if extent.as_static().is_none() => {
                    code.checks.require(
                        code.input(extent).gt(0),
                        "reads element 0 of an empty dimension",
                        &[],
                    );
                }
                _ => {}
            }
        }
    }
}

fn indices_inside<'a>(op: Op<'a>, code: &ShapeCode<'a, '_>, extents: &Extents<'a, '_>) {
    for (&index, extent) in op.operands()[1..].iter().zip(extents.of(op.operand(0))) {
        let [index, extent] = [index.into(), extent].map(|value: Index| code.input(value));
        code.checks.require(
            index.ult(extent),
            "reads index {} of a dimension of extent {}",
            &[index, extent],
        );
    }
}

fn existing_dimension<'a>(op: Op<'a>, code: &ShapeCode<'a, '_>, _: &Extents<'a, '_>) {
    if let Some(rank) = op.operand(0).ty().rank() {
        let axis = code.input(op.operand(1));
        code.checks.require(
            axis.ult(rank as i64),
            format!("asks for dimension {{}} of a tensor of rank {rank}"),
            &[axis],
        );
    }
}
