//! The oracle for f64.

use astro_float_num::{BigFloat, Consts, RoundingMode};
use ferrolect_scalar::Op;

const PRECISION: usize = 192;
const MODE: RoundingMode = RoundingMode::None;

pub struct Oracle(Consts);

impl Oracle {
    pub fn new() -> Self {
        Self(Consts::new().unwrap())
    }

    /// `op(x, y) - estimate`, in units of `unit`. The exact result must be finite.
    pub fn error(&mut self, op: Op, [x, y]: [f64; 2], estimate: f64, unit: f64) -> f64 {
        let exact = self.exact(op, x, y);
        let error = exact.sub(&big(estimate), PRECISION, MODE).div(&big(unit), 64, MODE);
        error.to_string().parse().unwrap()
    }

    fn exact(&mut self, op: Op, x: f64, y: f64) -> BigFloat {
        let (p, cache, a) = (PRECISION, &mut self.0, big(x));
        let one = big(1.0);
        // So close to zero, these functions differ from x by far less than f64 resolves.
        let tiny = x.abs() < 1e-25;
        match op {
            Op::ExpM1 | Op::Log1p | Op::Sinh | Op::Tanh | Op::Asinh | Op::Atanh if tiny => a,
            Op::Exp => a.exp(p, MODE, cache),
            Op::Exp2 => self.exact(Op::PowF, 2.0, x),
            // These are within e^-100 of their limits.
            Op::ExpM1 | Op::Tanh if x.abs() > 100.0 && (x < 0.0 || op == Op::Tanh) => {
                big(x.signum())
            }
            Op::ExpM1 => a.exp(p, MODE, cache).sub(&one, p, MODE),
            Op::Log => a.ln(p, MODE, cache),
            Op::Log2 => a.log2(p, MODE, cache),
            Op::Log10 => a.log10(p, MODE, cache),
            Op::Log1p => a.add(&one, p, MODE).ln(p, MODE, cache),
            Op::Rsqrt => one.div(&a.sqrt(p, MODE), p, MODE),
            Op::Sin | Op::Cos | Op::Tan => self.trigonometric(op, &a),
            Op::Asin => a.asin(p, MODE, cache),
            Op::Acos => a.acos(p, MODE, cache),
            Op::Atan => a.atan(p, MODE, cache),
            Op::Sinh => a.sinh(p, MODE, cache),
            Op::Cosh => a.cosh(p, MODE, cache),
            Op::Tanh => a.tanh(p, MODE, cache),
            Op::Asinh => a.asinh(p, MODE, cache),
            Op::Acosh => a.acosh(p, MODE, cache),
            Op::Atanh => a.atanh(p, MODE, cache),
            Op::Erf if x.abs() > 7.0 => big(x.signum()),
            Op::Erf => self.erf(&a),
            Op::PowF => {
                let power = a.abs().ln(p, MODE, cache).mul(&big(y), p, MODE).exp(p, MODE, cache);
                if x < 0.0 && y % 2.0 != 0.0 { power.neg() } else { power }
            }
            Op::Atan2 => {
                let half_turns = big(if y < 0.0 { x.signum() } else { 0.0 });
                let offset = cache.pi(p, MODE).mul(&half_turns, p, MODE);
                a.div(&big(y), p, MODE).atan(p, MODE, cache).add(&offset, p, MODE)
            }
            _ => panic!("no oracle for {op}"),
        }
    }

    fn trigonometric(&mut self, op: Op, a: &BigFloat) -> BigFloat {
        let tau = self.0.pi(1024 + 2 * PRECISION, MODE).mul_full_prec(&big(2.0));
        let mut angle = a.rem(&tau);
        angle.set_precision(PRECISION, MODE).unwrap();
        match op {
            Op::Sin => angle.sin(PRECISION, MODE, &mut self.0),
            Op::Cos => angle.cos(PRECISION, MODE, &mut self.0),
            _ => angle.tan(PRECISION, MODE, &mut self.0),
        }
    }

    /// The Maclaurin series, which loses up to 70 bits to cancellation.
    fn erf(&mut self, a: &BigFloat) -> BigFloat {
        let p = PRECISION;
        let minus_square = a.mul(a, p, MODE).neg();
        let (mut term, mut sum) = (a.clone(), a.clone());
        for n in (1..220).map(f64::from) {
            term = term.mul(&minus_square, p, MODE).div(&big(n), p, MODE);
            sum = sum.add(&term.div(&big(2.0 * n + 1.0), p, MODE), p, MODE);
        }
        sum.mul(&big(2.0), p, MODE).div(&self.0.pi(p, MODE).sqrt(p, MODE), p, MODE)
    }
}

fn big(value: f64) -> BigFloat {
    // The library's own conversion halves subnormals.
    const SCALE: f64 = u64::MAX as f64;
    if value.is_subnormal() {
        return big(value * SCALE).mul(&big(1.0 / SCALE), PRECISION, MODE);
    }
    BigFloat::from_f64(value, PRECISION)
}
