//! Small changes to a case, biased towards the values at which arithmetic goes wrong.

use crate::case::{Case, Kind};
use fastrand::Rng;
use ferrolect_framework::prelude::Extent;

pub const EXTREMES: [i64; 12] = [
    i64::MIN,
    i64::MIN + 1,
    -(1 << 48),
    0x7f80_0000 << 32,
    1 << 62,
    i64::MAX - 1,
    i64::MAX,
    64,
    65,
    1 << 16,
    (1 << 31) - 1,
    1 << 32,
];
/// How many of the extremes no machine could take for a size. The rest make slow but valid calls.
pub const UNAFFORDABLE: usize = 7;
const ELEMENTS: [&str; 16] = [
    "i1",
    "i8",
    "i16",
    "i32",
    "i48",
    "i64",
    "ui8",
    "ui64",
    "f16",
    "bf16",
    "f32",
    "f64",
    "i4",
    "index",
    "f80",
    "complex<f32>",
];

pub struct Mutator<'s> {
    pub random: Rng,
    /// Cases to borrow names, attributes and operands from.
    pub seeds: &'s [Case],
    pub extremes: &'s [i64],
}

impl<'s> Mutator<'s> {
    fn pick<'i, T>(&mut self, items: &'i mut [T]) -> Option<&'i mut T> {
        self.random.choice(items)
    }

    pub fn seed(&mut self) -> &'s Case {
        &self.seeds[self.random.usize(..self.seeds.len())]
    }

    pub fn number(&mut self) -> i64 {
        if self.random.u8(..3) == 0 {
            self.extremes[self.random.usize(..self.extremes.len())]
        } else {
            self.random.i64(-3..9)
        }
    }

    fn extent(&mut self) -> Extent {
        Some(self.number()).filter(|&extent| extent >= 0)
    }

    /// Replaces, inserts or removes one item.
    fn edit<T>(&mut self, items: &mut Vec<T>, new: T) {
        let place = self.random.usize(..=items.len());
        match self.random.u8(..5) {
            _ if place == items.len() => items.push(new),
            0 => items.insert(place, new),
            1 => drop(items.remove(place)),
            _ => items[place] = new,
        }
    }

    /// `None` where the case has nothing of the kind that was to be changed.
    pub fn mutate(&mut self, case: &mut Case) -> Option<()> {
        let other = self.seed();
        match self.random.u8(..20) {
            0 => case.name = other.name.clone(),
            1 => {
                let attribute = self.random.choice(&other.attributes)?.clone();
                case.attributes.retain(|(name, _)| *name != attribute.0);
                self.edit(&mut case.attributes, attribute);
            }
            2 => {
                let operand = self.random.choice(&other.operands)?.clone();
                self.edit(&mut case.operands, operand);
            }
            3..=5 => {
                let (_, value) = self.pick(&mut case.attributes)?;
                *value = self.attribute(value)?;
            }
            6 | 7 => {
                let (values, new) = (&mut self.pick(&mut case.operands)?.values, self.number());
                *self.pick(values)? = new;
            }
            8 => self.pick(&mut case.operands)?.is_constant ^= true,
            9 | 10 => {
                let mut all = kinds(case);
                let kind = self.pick(&mut all)?;
                self.kind(kind);
            }
            // Changes to every type at once tend to keep the op valid.
            11 => {
                let new = ELEMENTS[self.random.usize(..ELEMENTS.len())];
                let old = self.random.choice(tensors(case))?.1.clone();
                let same = tensors(case).into_iter().filter(|(_, element)| **element == old);
                same.for_each(|(_, element)| *element = new.into());
            }
            12..=14 => {
                let shapes = tensors(case).into_iter().filter_map(|(shape, _)| shape.as_mut());
                let mut extents: Vec<_> = shapes.flatten().collect();
                let (old, new) = (**self.pick(&mut extents)?, self.extent());
                extents.into_iter().filter(|extent| **extent == old).for_each(|own| *own = new);
            }
            15 | 16 => case.operands.iter_mut().for_each(|operand| operand.is_constant = true),
            _ => forget_results(case),
        }
        Some(())
    }

    fn kind(&mut self, kind: &mut Kind) {
        match kind {
            Kind::Tensor { shape, .. } if self.random.u8(..8) == 0 => *shape = None,
            Kind::Tensor { shape, .. } => {
                let extent = self.extent();
                self.edit(shape.get_or_insert_default(), extent);
            }
            Kind::Shape(length) => *length = self.random.usize(..8),
            Kind::Other(_) => *kind = Kind::Shape(1),
        }
    }

    fn attribute(&mut self, text: &str) -> Option<String> {
        let number = self.number().to_string();
        if let Some(rest) = text.strip_prefix("array<i64") {
            let entries = rest.split([':', ',', '>', ' ']).filter(|entry| !entry.is_empty());
            let mut entries: Vec<_> = entries.collect();
            self.edit(&mut entries, &number);
            let colon = if entries.is_empty() { "" } else { ": " };
            return Some(format!("array<i64{colon}{}>", entries.join(", ")));
        }
        Some(match text.split_once(" : ") {
            Some((_, kind)) if kind.starts_with('f') => format!("{number}.0 : {kind}"),
            Some((_, kind)) if kind.starts_with(['i', 's', 'u']) => format!("{number} : {kind}"),
            _ => (!text.parse::<bool>().ok()?).to_string(),
        })
    }
}

/// Leaves the results' shapes to inference, so that any valid operands make a valid op.
fn forget_results(case: &mut Case) {
    for result in &mut case.results {
        if let Kind::Tensor { shape, .. } = result {
            *shape = None;
        }
    }
}

fn kinds(case: &mut Case) -> Vec<&mut Kind> {
    case.operands.iter_mut().map(|operand| &mut operand.kind).chain(&mut case.results).collect()
}

fn tensors(case: &mut Case) -> Vec<(&mut Option<Vec<Extent>>, &mut String)> {
    let parts = |kind| match kind {
        &mut Kind::Tensor { ref mut shape, ref mut element } => Some((shape, element)),
        _ => None,
    };
    kinds(case).into_iter().filter_map(parts).collect()
}
