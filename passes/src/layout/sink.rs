//! Moves transpositions down past the ops that work in any order, until they meet and cancel.
//!
//! Such an op is built again in the order in which its operand lies in memory, and a transposition
//! of the new result replaces it. That one is dead once all of its users have moved as well.

use super::reads::{Reads, movable};
use super::rebuild::{Loops, Sources};
use super::view::{View, Views};
use super::{long_axes, pick, shape};
use crate::emit::{Emit, Index};
use crate::extents::Extents;
use crate::kernel::{Generic, is_same_elements, kept_dimensions};
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;

/// The ops other than generics that can work in any order. All of their tensors lie alike.
const PASSIVE: [&str; 5] =
    ["tensor.cast", "tensor.collapse_shape", "tensor.concat", "tensor.expand_shape", "tensor.pad"];

pub fn run<'a>(module: Op<'a>, rewriter: &Rewriter<'a>, extents: &Extents<'a, '_>) {
    let mut ops = module.descendants();
    ops.retain(|op| op.name() == "linalg.generic" || PASSIVE.contains(&op.name()));
    let absorbed = absorbed(&ops);
    let mut this = Sinker {
        rewriter,
        extents,
        absorbed,
        views: Views::default(),
        from_products: <_>::default(),
    };
    for op in ops {
        match movable(op) {
            Some(generic) => this.generic(&generic),
            None if op.name() != "linalg.generic" => _ = this.passive(op),
            None => {}
        }
    }
}

/// The tensors from which a transposition would get to another, which may cancel it, or to a
/// reduction, which shrinks it.
fn absorbed<'a>(ops: &[Op<'a>]) -> FxHashSet<Value<'a>> {
    let mut absorbed = FxHashSet::default();
    for &op in ops.iter().rev() {
        let passes_on = op.results().iter().any(|result| absorbed.contains(result));
        if let Some(generic) = movable(op) {
            let reads = Reads::of(&generic);
            let transposes = View::of_copy(&generic).is_some_and(|view| view.is_transposed());
            if !reads.is_product && (passes_on || transposes || generic.initial.is_some()) {
                absorbed.extend(reads.covers.iter().map(|cover| cover.tensor));
            }
        } else if passes_on && op.name() != "linalg.generic" {
            absorbed.extend(op.operands());
        }
    }
    absorbed
}

struct Sinker<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    extents: &'r Extents<'a, 'r>,
    absorbed: FxHashSet<Value<'a>>,
    /// The tensors that are transpositions of others. No source is one itself.
    views: Views<'a>,
    /// The tensors that lie in the order of a product. What follows one should stay in that order,
    /// to be fused with it.
    from_products: FxHashSet<Value<'a>>,
}

impl<'a> Sinker<'a, '_> {
    fn view(&self, tensor: Value<'a>) -> View<'a> {
        self.views.get(&tensor).cloned().unwrap_or_else(|| View::identity(tensor))
    }

    fn is_from_product(&self, tensor: Value<'a>) -> bool {
        self.from_products.contains(&self.views.get(&tensor).map_or(tensor, |view| view.source))
    }

    /// Whether a transposition should move past an op that may grow it or keep it from fusing.
    fn is_worth_moving(&self, view: &View<'a>, op: Op<'a>) -> bool {
        view.is_transposed()
            && self.absorbed.contains(&op.result(0))
            && (view.is_strided() || self.from_products.contains(&view.source))
    }

    fn replace(&mut self, op: Op<'a>, view: View<'a>, is_from_product: bool) {
        let result = view.build(op.result(0).ty(), &self.rewriter.before(op), self.extents);
        self.rewriter.replace(op, &[result]);
        self.from_products.extend(is_from_product.then_some(view.source));
        if result != view.source {
            self.views.insert(result, view);
        }
    }

    /// Replaces `op` by `new`, whose dimensions are those of its result in this order.
    fn replace_reordered(&mut self, op: Op<'a>, new: Value<'a>, order: &[usize], like: &View<'a>) {
        let places = (0..order.len()).map(|axis| order.iter().position(|&own| own == axis));
        let is_from_product = self.from_products.contains(&like.source);
        self.replace(op, View::identity(new).select(places), is_from_product);
    }

    fn generic(&mut self, generic: &Generic<'a>) {
        let op = generic.op;
        if let Some(copy) = View::of_copy(generic) {
            if let Some(earlier) = self.views.get(&copy.source) {
                self.replace(op, earlier.select(copy.axes), false);
            } else if copy.is_transposed() {
                self.views.insert(op.result(0), copy);
            } else if self.from_products.contains(&copy.source) {
                self.from_products.insert(op.result(0));
            }
            return;
        }
        let reads = Reads::of(generic);
        let Some(view) = self.choose(generic, &reads) else {
            if reads.is_product || reads.covers.iter().any(|it| self.is_from_product(it.tensor)) {
                self.from_products.insert(op.result(0));
            }
            return;
        };
        let order = view.order();
        let loops = Loops::reordered(&self.extents.of(op.result(0)), &order);
        let sources = Sources { views: &self.views, rebuilt: &Mapping::default() };
        let new = loops.rebuild(generic, &sources, &self.rewriter.before(op), self.extents);
        self.replace_reordered(op, new, &order, &view);
    }

    /// The operand whose order a generic should take, as a view with the result's dimensions.
    fn choose(&self, generic: &Generic<'a>, reads: &Reads<'a>) -> Option<View<'a>> {
        if reads.is_product || !reads.covers.iter().any(|it| self.views.contains_key(&it.tensor)) {
            return None;
        }
        let views = reads.covers.iter().map(|it| self.view(it.tensor).select(it.axes.clone()));
        let views: Vec<_> = views.collect();
        let (view, cover) = (views.iter().zip(&reads.covers))
            .filter(|(view, _)| view.is_transposed())
            .max_by_key(|(view, _)| self.from_products.contains(&view.source))?;
        let (order, result) = (view.order(), generic.op.result(0));
        let agrees = |other: &&View| !other.select(order.iter().copied().map(Some)).is_transposed();
        let others = views.len() - views.iter().filter(agrees).count();
        let is_epilogue = self.from_products.contains(&view.source) && cover.is_elementwise(result);
        let is_reduction = generic.initial.is_some() && view.is_strided();
        (others == 0 && (is_epilogue || is_reduction)
            || 2 * others <= views.len() && self.is_worth_moving(view, generic.op))
        .then(|| view.clone())
    }

    fn passive(&mut self, op: Op<'a>) -> Option<()> {
        let (source, result, builder) = (op.operand(0), op.result(0), self.rewriter.before(op));
        let is_from_product = op.operands().into_iter().any(|own| self.is_from_product(own));
        self.from_products.extend(is_from_product.then_some(result));
        if op.name() == "tensor.concat" {
            return self.concat(op, &builder);
        }
        let view = self.views.get(&source)?.clone();
        if is_same_elements(op) {
            let kept = kept_dimensions(op)?;
            let own = |axis| kept.iter().position(|&kept| kept == Some(axis));
            self.views.insert(result, view.select((0..shape(result).len()).map(own)));
            return Some(());
        }
        match self.is_worth_moving(&view, op).then(|| op.name())? {
            "tensor.pad" => self.pad(op, &view, &builder)?,
            "tensor.collapse_shape" => {
                self.replace(op, view.collapsed(op, &builder)?, is_from_product);
            }
            "tensor.expand_shape" => {
                self.replace(op, view.expanded(op, &builder, self.extents), is_from_product);
            }
            _ => {}
        }
        Some(())
    }

    /// `tensor` with its dimensions in this order.
    fn reorder(&self, tensor: Value<'a>, order: &[usize], builder: &Builder<'a>) -> Value<'a> {
        let view = self.view(tensor).select(order.iter().copied().map(Some));
        view.build(reordered_type(tensor, order), builder, self.extents)
    }

    fn pad(&mut self, op: Op<'a>, view: &View<'a>, builder: &Builder<'a>) -> Option<()> {
        let (order, border) = (view.order(), op.body()?);
        let fill = border.terminator()?.operand(0);
        if border.arguments().into_iter().any(Value::is_used) || !op.is_effect_free() {
            return None;
        }
        let fill = match fill.block() == Some(border) {
            true => builder.inline(border, &border.arguments())[0],
            false => fill,
        };
        let [low, high] = Index::lists(op, 1, ["static_low", "static_high"]);
        let source = self.reorder(op.operand(0), &order, builder);
        let added = [&pick(&low, &order)[..], &pick(&high, &order)];
        let new = builder.pad(source, added, fill, reordered_type(op.result(0), &order));
        self.replace_reordered(op, new, &order, view);
        Some(())
    }

    /// Takes the order of the largest operand, if that is transposed.
    fn concat(&mut self, op: Op<'a>, builder: &Builder<'a>) -> Option<()> {
        let size = |part: &Value| {
            (long_axes(*part).len(), part.ty().element_count(), self.views.contains_key(part))
        };
        let largest = op.operands().into_iter().max_by_key(size)?;
        let view = self.views.get(&largest).filter(|view| self.is_worth_moving(view, op))?.clone();
        let (order, axis) = (view.order(), op.attribute("dim")?.as_integer()?);
        let axis = order.iter().position(|&own| own as i64 == axis)?;
        let parts = op.operands().into_iter().map(|part| self.reorder(part, &order, builder));
        let new = (builder.op("tensor.concat").operands(parts))
            .attribute("dim", op.context().integer(64).integer_attr(axis as i64))
            .value(reordered_type(op.result(0), &order));
        self.replace_reordered(op, new, &order, &view);
        Some(())
    }
}

fn reordered_type<'a>(tensor: Value<'a>, order: &[usize]) -> Type<'a> {
    tensor.ty().element().tensor(&pick(&shape(tensor), order))
}
