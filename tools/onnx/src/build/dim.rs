//! Integers that may be known only at run time, in a normal form that makes equal ones identical.
//!
//! An integer is a polynomial in atoms. So `batch * length * 384 / (batch * 384)` is `length`, and
//! no op is built for it until something needs its value.

use ferrolect_dialects::dims::ArithmeticKind;
use ferrolect_framework::prelude::Value;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::hash::Hash;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

/// Past this many terms or factors, a result is an atom, so that no expression grows without bound.
const MAX_TERMS: usize = 16;

/// An extent, or an entry of a shape. Division rounds down, and known integers saturate.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Dim<'a> {
    Known(i64),
    Symbolic(Symbol<'a>),
}

#[derive(Clone, Copy)]
pub struct Symbol<'a> {
    table: &'a Symbols<'a>,
    polynomial: usize,
}

impl PartialEq for Symbol<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.polynomial == other.polynomial
    }
}

impl Eq for Symbol<'_> {}

impl Hash for Symbol<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.polynomial.hash(state);
    }
}

/// What a polynomial cannot look into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Atom<'a> {
    /// A tensor's extent along an axis.
    Extent(Value<'a>, usize),
    /// One entry of a `!dims.shape`.
    Entry(Value<'a>, usize),
    Arithmetic(ArithmeticKind, Dim<'a>, Dim<'a>),
}

/// The coefficient of each sorted product of atoms. None is 0.
type Polynomial = BTreeMap<Vec<usize>, i64>;

struct Interner<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

/// Owns the symbolic integers of one function.
#[derive(Default)]
pub struct Symbols<'a> {
    /// Each with whether it is never negative.
    atoms: RefCell<Interner<(Atom<'a>, bool)>>,
    polynomials: RefCell<Interner<Polynomial>>,
}

impl<'a> Symbols<'a> {
    pub fn atom(&'a self, atom: Atom<'a>) -> Dim<'a> {
        use ArithmeticKind::*;
        let is_natural = match atom {
            Atom::Extent(..) => true,
            Atom::Entry(..) | Atom::Arithmetic(Subtract, ..) => false,
            Atom::Arithmetic(Maximum, a, b) => a.at_least(0) || b.at_least(0),
            Atom::Arithmetic(FloorMod, _, b) => b.at_least(0),
            Atom::Arithmetic(_, a, b) => a.at_least(0) && b.at_least(0),
        };
        let number = self.atoms.borrow_mut().number((atom, is_natural));
        self.dim([(vec![number], 1)].into())
    }

    /// Marks this moment, for [`Dim::predates`].
    pub fn epoch(&self) -> usize {
        self.atoms.borrow().items.len()
    }

    fn dim(&'a self, mut polynomial: Polynomial) -> Dim<'a> {
        polynomial.retain(|_, coefficient| *coefficient != 0);
        if polynomial.keys().all(Vec::is_empty) {
            return Dim::Known(polynomial.into_values().sum());
        }
        let polynomial = self.polynomials.borrow_mut().number(polynomial);
        Dim::Symbolic(Symbol { table: self, polynomial })
    }
}

/// The sum of `terms`; `None` if it overflows or grows too large.
fn collect(terms: impl IntoIterator<Item = (Vec<usize>, Option<i64>)>) -> Option<Polynomial> {
    let mut sum = Polynomial::new();
    for (mut factors, coefficient) in terms {
        factors.sort_unstable();
        let total = sum.entry(factors).or_default();
        *total = total.checked_add(coefficient?)?;
    }
    (sum.len() <= MAX_TERMS && sum.keys().all(|factors| factors.len() <= MAX_TERMS)).then_some(sum)
}

/// `dividend / divisor`, if the divisor is one term that goes into every term of the dividend.
fn divide_terms(dividend: &Polynomial, divisor: &Polynomial) -> Option<Polynomial> {
    let (below, &denominator) = divisor.first_key_value().filter(|_| divisor.len() == 1)?;
    let divide = |(above, numerator): (&Vec<usize>, &i64)| {
        let mut left = above.clone();
        for factor in below {
            left.remove(left.iter().position(|own| own == factor)?);
        }
        (numerator.checked_rem(denominator)? == 0).then(|| (left, numerator / denominator))
    };
    dividend.iter().map(divide).collect()
}

fn floor_divide(a: i64, b: i64) -> i64 {
    a.checked_div(b).map_or(0, |quotient| quotient - i64::from(a % b != 0 && (a < 0) != (b < 0)))
}

impl<'a> Dim<'a> {
    pub fn known(self) -> Option<i64> {
        if let Self::Known(value) = self { Some(value) } else { None }
    }

    fn polynomial(self) -> Polynomial {
        match self {
            Self::Known(0) => Polynomial::new(),
            Self::Known(value) => [(Vec::new(), value)].into(),
            Self::Symbolic(own) => own.table.polynomials.borrow().items[own.polynomial].clone(),
        }
    }

    /// Whether all that it is made of was there at this [`Symbols::epoch`].
    pub fn predates(self, epoch: usize) -> bool {
        self.polynomial().into_keys().flatten().all(|atom| atom < epoch)
    }

    /// One step towards computing a symbolic integer.
    pub fn definition(symbol: Symbol<'a>) -> Atom<'a> {
        let (table, mut rest) = (symbol.table, Self::Symbolic(symbol).polynomial());
        let (mut factors, coefficient) = rest.pop_last().expect("a symbol has a term");
        let term = |factors, coefficient| table.dim([(factors, coefficient)].into());
        if !rest.is_empty() {
            let last = term(factors, coefficient);
            return Atom::Arithmetic(ArithmeticKind::Add, last, table.dim(rest));
        }
        let last = factors.pop().expect("a symbol has a factor");
        match term(factors, coefficient) {
            Self::Known(1) => table.atoms.borrow().items[last].0,
            others => Atom::Arithmetic(ArithmeticKind::Multiply, term(vec![last], 1), others),
        }
    }

    /// Whether it is sure to be no less than `other`.
    pub fn at_least(self, other: impl Into<Self>) -> bool {
        let other = other.into();
        let table = match (self, other) {
            (Self::Known(a), Self::Known(b)) => return a >= b,
            (Self::Known(i64::MAX), _) | (_, Self::Known(i64::MIN)) => return true,
            (Self::Symbolic(symbol), _) | (_, Self::Symbolic(symbol)) => symbol.table,
        };
        let is_natural = |(factors, &coefficient): (&Vec<usize>, &i64)| {
            let atoms = &table.atoms.borrow().items;
            coefficient == 0 || coefficient > 0 && factors.iter().all(|&atom| atoms[atom].1)
        };
        self.sum_with(other, -1).is_some_and(|difference| difference.iter().all(is_natural))
    }

    fn sum_with(self, other: Self, sign: i64) -> Option<Polynomial> {
        let terms = |dim: Self, sign: i64| {
            dim.polynomial().into_iter().map(move |(factors, own)| (factors, own.checked_mul(sign)))
        };
        collect(terms(self, 1).chain(terms(other, sign)))
    }

    fn combine(
        self,
        kind: ArithmeticKind,
        other: Self,
        known: fn(i64, i64) -> i64,
        simplified: impl FnOnce() -> Option<Polynomial>,
    ) -> Self {
        let table = match (self, other) {
            (Self::Known(a), Self::Known(b)) => return Self::Known(known(a, b)),
            (Self::Symbolic(symbol), _) | (_, Self::Symbolic(symbol)) => symbol.table,
        };
        match simplified() {
            Some(polynomial) => table.dim(polynomial),
            None => table.atom(Atom::Arithmetic(kind, self, other)),
        }
    }

    pub fn min(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.combine(ArithmeticKind::Minimum, other, i64::min, || {
            let pairs = [(self, other), (other, self)];
            pairs.into_iter().find(|(a, b)| b.at_least(*a)).map(|(a, _)| a.polynomial())
        })
    }

    pub fn max(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        self.combine(ArithmeticKind::Maximum, other, i64::max, || {
            let pairs = [(self, other), (other, self)];
            pairs.into_iter().find(|(a, b)| a.at_least(*b)).map(|(a, _)| a.polynomial())
        })
    }

    /// The quotient rounded up, for a positive divisor.
    pub fn div_ceil(self, divisor: i64) -> Self {
        (self + (divisor - 1)) / divisor
    }

    /// Whether it is `min(other, k)` for some `k` above 1, and so is 1 only if `other` is.
    pub fn caps(self, other: Self) -> bool {
        let Self::Symbolic(symbol) = self else { return false };
        matches!(Self::definition(symbol), Atom::Arithmetic(ArithmeticKind::Minimum, a, b)
            if a == other && b.at_least(2) || b == other && a.at_least(2))
    }

    /// 1 if it is negative, else 0.
    pub fn is_negative(self) -> Self {
        if self.at_least(0) { 0.into() } else { -self.min(0).max(-1) }
    }

    /// 1 if it is 0, else 0.
    pub fn is_zero(self) -> Self {
        Self::Known(1) - self.is_negative() - self.max(0).min(1)
    }
}

pub fn product<'a>(dims: &[Dim<'a>]) -> Dim<'a> {
    dims.iter().fold(Dim::Known(1), |product, &dim| product * dim)
}

pub fn known<'a>(values: &[i64]) -> Vec<Dim<'a>> {
    values.iter().map(|&value| value.into()).collect()
}

pub fn all_known(dims: &[Dim]) -> Option<Vec<i64>> {
    dims.iter().map(|dim| dim.known()).collect()
}

impl From<i64> for Dim<'_> {
    fn from(value: i64) -> Self {
        Self::Known(value)
    }
}

impl PartialEq<i64> for Dim<'_> {
    fn eq(&self, other: &i64) -> bool {
        self.known() == Some(*other)
    }
}

impl fmt::Debug for Dim<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Known(value) => write!(formatter, "{value}"),
            Self::Symbolic(_) => formatter.write_str("?"),
        }
    }
}

impl<'a, T: Into<Dim<'a>>> Add<T> for Dim<'a> {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other = other.into();
        self.combine(ArithmeticKind::Add, other, i64::saturating_add, || self.sum_with(other, 1))
    }
}

impl<'a, T: Into<Dim<'a>>> Sub<T> for Dim<'a> {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        let other = other.into();
        let difference = || self.sum_with(other, -1);
        self.combine(ArithmeticKind::Subtract, other, i64::saturating_sub, difference)
    }
}

impl Neg for Dim<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::Known(0) - self
    }
}

impl<'a, T: Into<Dim<'a>>> Mul<T> for Dim<'a> {
    type Output = Self;

    fn mul(self, other: T) -> Self {
        let other = other.into();
        self.combine(ArithmeticKind::Multiply, other, i64::saturating_mul, || {
            let (left, right) = (self.polynomial(), other.polynomial());
            collect(left.iter().flat_map(|(a, m)| {
                right.iter().map(move |(b, &n)| ([&a[..], b].concat(), m.checked_mul(n)))
            }))
        })
    }
}

impl<'a, T: Into<Dim<'a>>> Div<T> for Dim<'a> {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other = other.into();
        self.combine(ArithmeticKind::FloorDivide, other, floor_divide, || {
            if self == other {
                return Some(Self::Known(1).polynomial());
            }
            divide_terms(&self.polynomial(), &other.polynomial())
        })
    }
}

impl<'a, T: Into<Dim<'a>>> Rem<T> for Dim<'a> {
    type Output = Self;

    fn rem(self, other: T) -> Self {
        let other = other.into();
        let known = |a: i64, b| a.wrapping_sub(floor_divide(a, b).wrapping_mul(b));
        self.combine(ArithmeticKind::FloorMod, other, known, || {
            divide_terms(&self.polynomial(), &other.polynomial()).map(|_| Polynomial::new())
        })
    }
}
