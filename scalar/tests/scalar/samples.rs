//! Seeded inputs that crowd where formulas go wrong.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2};

use ferrolect_scalar::ScalarType::{self, BF16, F16, F32, F64};

pub const FLOAT_TYPES: [ScalarType; 4] = [F16, BF16, F32, F64];

/// SplitMix64.
#[derive(Default)]
pub struct Random(u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.bits() as f64 / u64::MAX as f64)
    }

    pub fn float(&mut self, ty: ScalarType) -> u64 {
        let magnitude = match self.bits() % 8 {
            0 | 1 => return self.bits() & ty.mask(),
            2 => 1.0 + self.between(-1.0, 1.0) * self.between(-50.0, 0.0).exp2(),
            3 => self.between(-60.0, 60.0).exp2(),
            4 => self.between(0.0, 45.0).exp2().round() * FRAC_PI_2,
            5 => self.between(0.0, 1.2 * f64::from(ty.exponent_bias())),
            _ => self.between(-4.0, 3.0).exp2(),
        };
        ty.encode(if self.bits().is_multiple_of(2) { magnitude } else { -magnitude })
    }

    /// An integer of any bit length and either sign.
    pub fn integer(&mut self, ty: ScalarType) -> u64 {
        (self.bits() as i64 >> (self.bits() % 64)) as u64 & ty.mask()
    }
}

/// Zeros, infinities, NaNs and the borders of ranges, with their neighbours and in both signs.
pub fn float_edges(ty: ScalarType) -> Vec<u64> {
    let (bias, places) = (f64::from(ty.exponent_bias()), f64::from(ty.fraction_bits()));
    let mut centres =
        vec![0.0, 0.5, FRAC_1_SQRT_2, 0.75, 0.875, 1.0, 1.5, 2.0, 2.5, 3.0, f64::INFINITY];
    centres.extend([1.0 - bias, 17.0, 40.0, places, places + 1.0, bias - 7.0].map(f64::exp2));
    for exponent in [bias - 2.0, bias + 1.0, bias + 2.0, bias + places - 1.0, bias + places] {
        centres.extend([exponent, exponent * LN_2]);
    }
    // The f32 and the f64 that come closest to a multiple of pi/2.
    centres.extend([16_367_173.0 * 72f64.exp2(), 6_381_956_970_095_103.0 * 797f64.exp2()]);
    let around = |bits: u64| [bits.wrapping_sub(1) & ty.mask(), bits, bits + 1];
    let positive = centres.into_iter().flat_map(|centre| around(ty.encode(centre)));
    positive.flat_map(|bits| [bits, bits ^ ty.encode(-0.0)]).collect()
}

/// Every value of a 16-bit type; for a wider one, its edges and `count` random values.
pub fn floats(ty: ScalarType, count: usize) -> Vec<u64> {
    if ty.width() == 16 {
        return (0..=ty.mask()).collect();
    }
    let mut random = Random::default();
    float_edges(ty).into_iter().chain((0..count).map(|_| random.float(ty))).collect()
}

/// Every pair of `edges`, then `count` pairs from `draw`, as two columns.
fn pairs(edges: &[u64], count: usize, draw: impl Fn(&mut Random) -> u64) -> (Vec<u64>, Vec<u64>) {
    let mut random = Random::default();
    let crossed = edges.iter().flat_map(|&a| edges.iter().map(move |&b| (a, b)));
    crossed.chain((0..count).map(|_| (draw(&mut random), draw(&mut random)))).unzip()
}

pub fn float_pairs(ty: ScalarType, count: usize) -> (Vec<u64>, Vec<u64>) {
    pairs(&float_edges(ty), count, |random| random.float(ty))
}

/// Every power of two with its neighbours, in both signs.
pub fn integer_edges(ty: ScalarType) -> Vec<u64> {
    let positive = (0..ty.width()).flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1u64 << bit) + 1]);
    positive.flat_map(|value| [value, value.wrapping_neg()]).map(|bits| bits & ty.mask()).collect()
}

pub fn integer_pairs(ty: ScalarType, count: usize) -> (Vec<u64>, Vec<u64>) {
    let edges = if ty.width() <= 8 { (0..=ty.mask()).collect() } else { integer_edges(ty) };
    pairs(&edges, count, |random| random.integer(ty))
}
