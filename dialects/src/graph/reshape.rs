//! The ops that keep the elements in their order: `reshape`, `expand_dims` and `squeeze`.

use super::{ReshapeOp, UnitAxesKind, UnitAxesOp, constant};
use crate::dims::arithmetic;
use crate::folding::{Folder, Known};
use crate::{Checks, ShapeRule, Shapes, dimensions};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

/// A product of extents, in a form that shows when two are equal.
#[derive(Clone)]
pub struct Count<'p> {
    /// The product of the static extents.
    pub constant: i64,
    /// The others, in order of their ids.
    pub unknowns: Vec<Expr<'p>>,
}

impl PartialEq for Count<'_> {
    fn eq(&self, other: &Self) -> bool {
        let ids = |count: &Self| count.unknowns.iter().map(|it| it.id()).collect::<Vec<_>>();
        self.constant == other.constant && ids(self) == ids(other)
    }
}

impl<'p> Count<'p> {
    /// The product of `extents`.
    pub fn of(checks: &Checks<'p>, extents: &[Expr<'p>]) -> Result<Self> {
        let mut count = Self { constant: 1, unknowns: Vec::new() };
        for &extent in extents {
            match checks.known(extent) {
                None => count.unknowns.push(checks.simplify(extent)),
                Some(known) => {
                    let product = count.constant.checked_mul(known);
                    count.constant = product.ok_or("has more elements than 64 bits can count")?;
                }
            }
        }
        count.unknowns.sort_by_key(|unknown| unknown.id());
        Ok(count)
    }

    /// Divides both by the factors that they share.
    fn cancel(&mut self, other: &mut Self) {
        let (mut common, mut rest) = (self.constant, other.constant);
        while rest > 0 {
            (common, rest) = (rest, common % rest);
        }
        self.constant /= common.max(1);
        other.constant /= common.max(1);
        self.unknowns.retain(|own| {
            let twin = other.unknowns.iter().position(|it| it.id() == own.id());
            twin.map(|position| other.unknowns.remove(position)).is_none()
        });
    }

    fn value(&self, checks: &Checks<'p>) -> Expr<'p> {
        self.unknowns.iter().fold(checks.constant(self.constant), |product, &next| product * next)
    }
}

impl<'a> ShapeRule<'a> for ReshapeOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let (asked, one) = (shapes.of(self.shape()), checks.constant(1));
        let (mut open, mut given) = (checks.constant(0), Vec::new());
        for &entry in asked {
            checks.require(entry.ge(-1), "cannot make an extent of {}", &[entry]);
            open = checks.simplify(open + entry.eq(-1).select(one, 0));
            given.push(entry.eq(-1).select(one, entry));
        }
        checks.require(open.le(1), "has {} entries of -1 in its shape", &[open]);
        for &extent in shapes.of(self.input()).iter().filter(|_| asked.is_empty()) {
            checks.require(extent.eq(1), "cannot reshape an extent of {} to rank 0", &[extent]);
        }
        let mut have = Count::of(checks, shapes.of(self.input()))?;
        let mut need = Count::of(checks, &given)?;
        let (total, product) = (have.value(checks), need.value(checks));
        let is_open = open.gt(0);
        let is_ambiguous = given.iter().fold(one.eq(0), |any, extent| any | extent.eq(0));
        checks.require(!(is_open & is_ambiguous), "cannot infer an extent beside one of 0", &[]);

        let factors = need.clone();
        have.cancel(&mut need);
        if !need.unknowns.is_empty() {
            factors.unknowns.iter().fold(checks.constant(factors.constant), |so_far, &next| {
                let (product, is_exact) = arithmetic::multiply(so_far, next);
                checks.require(is_exact, "has more elements than 64 bits can count", &[]);
                product
            });
        }
        let (dividend, divisor) = (have.value(checks), need.value(checks).max(1));
        if have != need {
            let message = "cannot divide {} elements into parts of {}";
            checks.require(!is_open | (dividend % divisor).eq(0), message, &[total, product]);
            let message = "cannot reshape {} elements to {}";
            checks.require(is_open | total.eq(product), message, &[total, product]);
        }
        let is_unknown = asked.iter().any(|&entry| checks.known(entry).is_none());
        let [from, to] = [self.input(), self.output()].map(|tensor| tensor.ty().element_count());
        if let Some((from, to)) = from.zip(to).filter(|_| is_unknown) {
            ensure!(from == to, "cannot reshape {from} elements to {to}");
        }
        Ok(asked.iter().map(|&entry| entry.eq(-1).select(dividend / divisor, entry)).collect())
    }
}

impl<'a> ShapeRule<'a> for UnitAxesOp<'a> {
    fn extents<'p>(self, checks: &Checks<'p>, shapes: &Shapes<'a, 'p>) -> Result<Vec<Expr<'p>>> {
        let mut extents = shapes.of(self.input()).to_vec();
        let expands = self.kind() == UnitAxesKind::ExpandDims;
        let rank = extents.len() + if expands { self.axes().len() } else { 0 };
        let mut axes = dimensions(Some(self.axes()), rank)?;
        axes.sort_unstable();
        if expands {
            axes.into_iter().for_each(|axis| extents.insert(axis, checks.constant(1)));
        } else {
            for axis in axes.into_iter().rev() {
                let extent = extents.remove(axis);
                let message = format!("cannot remove dimension {axis}, whose extent is {{}}");
                checks.require(extent.eq(1), message, &[extent]);
            }
        }
        Ok(extents)
    }
}

/// The tensor that `value` is a reshape of, if no check is lost by reading that instead.
fn before_reshape(value: Value<'_>) -> Option<Value<'_>> {
    let op = value.definer()?;
    let reshapes = op.cast::<ReshapeOp>().is_some() || op.cast::<UnitAxesOp>().is_some();
    (reshapes && constant::is_static(op, Known::Defined)).then(|| op.operand(0))
}

fn fold_reshape<'a>(op: Op<'a>, constants: Known<'a>) -> Option<Folded<'a>> {
    let (input, r#type) = (op.operand(0), op.result(0).ty());
    if !constant::is_static(op, constants) {
        return None;
    }
    let mut sources = std::iter::once(input).chain(before_reshape(input));
    if let Some(same) = sources.find(|source| source.ty() == r#type) {
        return Some(same.into());
    }
    let elements = constants.get(input)?.as_elements()?;
    (elements.splat().is_some() || constant::is_worth_folding(op, &[elements]))
        .then(|| constant::folded(r#type, &elements.stored()))
}

impl<'a> Folder<'a> for ReshapeOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        fold_reshape(*self, constants)
    }
}

impl<'a> Folder<'a> for UnitAxesOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        fold_reshape(*self, constants)
    }
}

impl<'a> Canonicalize<'a> for ReshapeOp<'a> {
    fn canonicalize(self, builder: &Builder<'a>) -> Option<Vec<Value<'a>>> {
        let source = before_reshape(self.input())?;
        Some(Self::build(builder, self.output().ty(), source, self.shape()).results())
    }
}
