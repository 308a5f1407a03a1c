//! Arithmetic on `index` values that folds what is known while compiling.

use super::Emit;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;

/// An extent, an offset or a loop bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Index<'a> {
    /// Known while compiling.
    Static(i64),
    /// An `index` value.
    Dynamic(Value<'a>),
}

impl From<i64> for Index<'_> {
    fn from(value: i64) -> Self {
        Self::Static(value)
    }
}

impl<'a> From<Value<'a>> for Index<'a> {
    fn from(value: Value<'a>) -> Self {
        value.constant().and_then(Attr::as_integer).map_or(Self::Dynamic(value), Self::Static)
    }
}

impl<'a> Index<'a> {
    /// Its value, if that is known.
    pub fn as_static(self) -> Extent {
        if let Self::Static(value) = self { Some(value) } else { None }
    }

    /// Its SSA value, if it has one.
    pub fn as_value(self) -> Option<Value<'a>> {
        if let Self::Dynamic(value) = self { Some(value) } else { None }
    }

    /// As ops spell such a list: an attribute with a marker for each dynamic one, and those values.
    pub fn mixed(indices: &[Self], context: Context<'a>) -> (Attr<'a>, Vec<Value<'a>>) {
        let known: Vec<_> = indices.iter().map(|it| it.as_static().unwrap_or(i64::MIN)).collect();
        (context.integers_attr(&known), indices.iter().filter_map(|it| it.as_value()).collect())
    }

    /// What a type can say of these extents.
    pub fn shape(extents: &[Self]) -> Vec<Extent> {
        extents.iter().map(|extent| extent.as_static()).collect()
    }
}

impl<'a> Index<'a> {
    /// The lists that an op spells partly in attributes and partly in its operands from `first` on.
    pub fn lists<const N: usize>(op: Op<'a>, first: usize, names: [&str; N]) -> [Vec<Self>; N] {
        let mut operands = op.operands().into_iter().skip(first);
        names.map(|name| {
            let entry = |&entry: &i64| match entry {
                i64::MIN => operands.next().expect("the op has been verified").into(),
                _ => Self::Static(entry),
            };
            let entries = op.attribute(name).and_then(Attr::as_integers).unwrap_or_default();
            entries.iter().map(entry).collect()
        })
    }
}

/// Builds arithmetic on [`Index`]es. Division takes operands that are not negative.
pub trait IndexOps<'a>: Emit<'a> {
    /// The index as an SSA value.
    fn materialize(&self, index: impl Into<Index<'a>>) -> Value<'a> {
        let r#type = self.builder().context().index();
        match index.into() {
            Index::Static(value) => self
                .builder()
                .op("arith.constant")
                .attribute("value", r#type.integer_attr(value))
                .value(r#type),
            Index::Dynamic(value) => value,
        }
    }

    #[doc(hidden)]
    fn apply(
        &self,
        name: &str,
        lhs: Index<'a>,
        rhs: Index<'a>,
        fold: fn(i64, i64) -> i64,
    ) -> Index<'a> {
        match (lhs, rhs) {
            (Index::Static(lhs), Index::Static(rhs)) => Index::Static(fold(lhs, rhs)),
            _ => Index::Dynamic(self.binary(name, self.materialize(lhs), self.materialize(rhs))),
        }
    }

    /// `lhs + rhs`.
    fn add(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        match (lhs.into(), rhs.into()) {
            (Index::Static(0), other) | (other, Index::Static(0)) => other,
            (lhs, rhs) => self.apply("arith.addi", lhs, rhs, i64::wrapping_add),
        }
    }

    /// `lhs - rhs`.
    fn subtract(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        match (lhs.into(), rhs.into()) {
            (lhs, Index::Static(0)) => lhs,
            (lhs, rhs) => self.apply("arith.subi", lhs, rhs, i64::wrapping_sub),
        }
    }

    /// `lhs * rhs`.
    fn multiply(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        match (lhs.into(), rhs.into()) {
            (Index::Static(0), _) | (_, Index::Static(0)) => Index::Static(0),
            (Index::Static(1), other) | (other, Index::Static(1)) => other,
            (lhs, rhs) => self.apply("arith.muli", lhs, rhs, i64::wrapping_mul),
        }
    }

    /// The product of all `factors`.
    fn product(&self, factors: &[Index<'a>]) -> Index<'a> {
        factors.iter().fold(Index::Static(1), |product, &factor| self.multiply(product, factor))
    }

    /// `lhs / rhs`, rounded down.
    fn divide(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        match (lhs.into(), rhs.into()) {
            (lhs, Index::Static(1)) | (lhs @ Index::Static(0), _) => lhs,
            (lhs, rhs) => {
                self.apply("arith.divui", lhs, rhs, |lhs, rhs| lhs.checked_div(rhs).unwrap_or(0))
            }
        }
    }

    /// `lhs / rhs`, rounded up.
    fn divide_up(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        let rhs = rhs.into();
        self.divide(self.add(lhs, self.subtract(rhs, 1)), rhs)
    }

    /// The smaller of the two.
    fn min(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        self.apply("arith.minsi", lhs.into(), rhs.into(), i64::min)
    }

    /// The larger of the two.
    fn max(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        self.apply("arith.maxsi", lhs.into(), rhs.into(), i64::max)
    }

    /// `start`, a multiple of `size`, moved back if a piece of that size would reach past `extent`.
    fn moved_back(&self, start: Index<'a>, size: i64, extent: Index<'a>) -> Index<'a> {
        let divides = size == 1 || extent.as_static().is_some_and(|extent| extent % size == 0);
        if divides { start } else { self.min(start, self.subtract(extent, size)) }
    }

    /// `lhs & rhs`.
    fn mask(&self, lhs: impl Into<Index<'a>>, rhs: impl Into<Index<'a>>) -> Index<'a> {
        self.apply("arith.andi", lhs.into(), rhs.into(), |lhs, rhs| lhs & rhs)
    }

    /// Compares two indices.
    fn test(
        &self,
        lhs: impl Into<Index<'a>>,
        predicate: IntPredicate,
        rhs: impl Into<Index<'a>>,
    ) -> Value<'a> {
        self.compare(predicate, self.materialize(lhs), self.materialize(rhs))
    }

    /// Builds `if_so` or `if_not`, or a choice between them if that is not known yet.
    fn if_at_least(
        &self,
        lhs: Index<'a>,
        rhs: impl Into<Index<'a>>,
        if_so: impl FnOnce(&Builder<'a>),
        if_not: impl FnOnce(&Builder<'a>),
    ) {
        match (lhs, rhs.into()) {
            (Index::Static(lhs), Index::Static(rhs)) if lhs >= rhs => if_so(self.builder()),
            (Index::Static(_), Index::Static(_)) => if_not(self.builder()),
            (lhs, rhs) => self.either(self.test(lhs, IntPredicate::Sge, rhs), if_so, if_not),
        }
    }

    /// Runs `body` for each index below `count`, with no loop if that is 1.
    fn repeat(&self, count: Index<'a>, body: impl FnOnce(&Builder<'a>, Index<'a>)) {
        match count {
            Index::Static(1) => body(self.builder(), Index::Static(0)),
            _ => self.for_loop([Index::Static(0), count, Index::Static(1)], body),
        }
    }

    /// One of two indices.
    fn choose(
        &self,
        condition: Value<'a>,
        if_true: impl Into<Index<'a>>,
        if_false: impl Into<Index<'a>>,
    ) -> Index<'a> {
        self.select(condition, self.materialize(if_true), self.materialize(if_false)).into()
    }
}

impl<'a> IndexOps<'a> for Builder<'a> {}
