//! `graph-decompose`: the definitions of the composite ops, in terms of simpler ones.

mod attention;
mod builder;
mod statistics;

use crate::checks::ShapeCode;
use crate::emit::{Emit, Index};
use crate::extents::Extents;
use builder::Graph;
use ferrolect_dialects::dims::{self, ToTensorOp, known_entries};
use ferrolect_dialects::graph::{SplitOp, StridedSliceOp, VarianceOp};
use ferrolect_dialects::{ShapeRule, Shapes, dimension};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// Replaces each composite op whose operands are ranked by the ops that define it.
#[derive(Clone, Default)]
pub struct Decompose {
    /// The names of composite ops to leave, such as those with a legalization of their own.
    pub keep: Vec<&'static str>,
}

impl Pass for Decompose {
    const NAME: &str = "graph-decompose";
    const SUMMARY: &str = "Define softmax, the norms, attention, variance and split by simpler ops";
    const DIALECTS: &[&str] = &["arith", "cf", "func", "tensor"];

    fn run<'a>(&self, module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        self.decompose_all(module, rewriter).map(drop)
    }
}

impl Decompose {
    /// Says whether there was anything to decompose.
    pub(crate) fn decompose_all<'a>(
        &self,
        module: Op<'a>,
        rewriter: &Rewriter<'a>,
    ) -> Result<bool> {
        let mut found = false;
        for op in module.descendants() {
            let replaced = (op.cast().map(|op| self.replace(op, rewriter, attention::attention)))
                .or_else(|| op.cast().map(|op| self.replace(op, rewriter, statistics::softmax)))
                .or_else(|| op.cast().map(|op| self.replace(op, rewriter, statistics::row_norm)))
                .or_else(|| op.cast().map(|op| self.replace(op, rewriter, statistics::batch_norm)))
                .or_else(|| op.cast().map(|op| self.replace(op, rewriter, statistics::group_norm)))
                .or_else(|| {
                    op.cast().map(|op| self.replace(op, rewriter, statistics::instance_norm))
                })
                .or_else(|| op.cast().map(|op| self.replace(op, rewriter, split)))
                .or_else(|| {
                    let variance = op.cast::<VarianceOp>().and(op.cast());
                    variance.map(|op| self.replace(op, rewriter, statistics::variance))
                });
            found |= op.blame(replaced.transpose())?.unwrap_or(false);
        }
        Ok(found)
    }

    fn replace<'a, View: ShapeRule<'a>>(
        &self,
        op: View,
        rewriter: &Rewriter<'a>,
        define: fn(View, &Graph<'a, '_>) -> Result<Vec<Value<'a>>>,
    ) -> Result<bool> {
        if self.keep.contains(&op.name()) {
            return Ok(false);
        }
        let is_unranked = |value: &Value| value.ty().is_tensor() && value.ty().rank().is_none();
        if op.operands().iter().any(is_unranked) {
            return Ok(false);
        }
        assert_rule(op, rewriter)?;
        let graph = Graph::before(*op, rewriter);
        let results = define(op, &graph)?.into_iter().zip(op.results());
        let results = results.map(|(value, old)| graph.as_declared(value, old.ty()));
        rewriter.replace(*op, &results.collect::<Vec<_>>());
        Ok(true)
    }
}

/// The simpler ops broadcast where the composite one may not, so its own checks stay.
fn assert_rule<'a>(op: impl ShapeRule<'a>, rewriter: &Rewriter<'a>) -> Result {
    let (program, builder) = (Program::new(), rewriter.before(*op));
    let (code, extents) = (ShapeCode::new(&program, &builder), Extents::new(rewriter));
    let shapes = Shapes::new(*op, |operand| {
        if operand.ty().is_tensor() {
            return Ok(code.extents(&extents.of(operand)));
        }
        let r#type = op.context().integer(64).tensor(&[Some(dims::length(operand)? as i64)]);
        let tensor = ToTensorOp::build(&builder, r#type, operand).tensor();
        let entry = |(index, known): (i64, Extent)| {
            known.map_or_else(|| builder.read(tensor, &[index.into()]).into(), Index::Static)
        };
        Ok(code.inputs(&(0..).zip(known_entries(operand)).map(entry).collect::<Vec<_>>()))
    })?;
    op.all_extents(&code.checks, &shapes)?;
    code.assert_all(*op, rewriter)
}

fn split<'a>(op: SplitOp<'a>, graph: &Graph<'a, '_>) -> Result<Vec<Value<'a>>> {
    let axis = [dimension(op.axis(), graph.rank(op.input()))? as i64];
    let (mut end, step) = (graph.shape(&[0]), graph.shape(&[1]));
    let part = |index: i64| {
        let (begin, size) =
            (end, dims::SliceOp::build(graph, op.sizes(), index, index + 1).shape());
        let size = known_entries(size)[0].map_or(size, |size| graph.shape(&[size]));
        end = match known_entries(begin)[0].zip(known_entries(size)[0]) {
            Some((begin, size)) => graph.shape(&[begin + size]),
            None => dims::AddOp::build(graph, begin, size).shape(),
        };
        let r#type = op.result(index as usize).ty();
        StridedSliceOp::build(graph, r#type, op.input(), begin, end, step, Some(&axis)).output()
    };
    Ok((0..op.result_count() as i64).map(part).collect())
}
