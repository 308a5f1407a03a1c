//! The functions in f64, and estimates of them that cost about a nanosecond.

pub struct Function {
    pub name: &'static str,
    pub exact: fn(f64) -> f64,
    /// In ULP.
    pub bound: f64,
}

const fn function(name: &'static str, exact: fn(f64) -> f64) -> Function {
    Function { name, exact, bound: 2.0 }
}

pub const FUNCTIONS: [Function; 25] = [
    function("exp", f64::exp),
    function("exp2", f64::exp2),
    function("exp10", |x| 10f64.powf(x)),
    function("expm1", f64::exp_m1),
    function("log", f64::ln),
    function("log2", f64::log2),
    function("log10", f64::log10),
    function("log1p", f64::ln_1p),
    function("sin", f64::sin),
    function("cos", f64::cos),
    function("tan", f64::tan),
    function("asin", f64::asin),
    function("acos", f64::acos),
    function("atan", f64::atan),
    function("sinh", f64::sinh),
    function("cosh", f64::cosh),
    function("tanh", f64::tanh),
    function("asinh", libm::asinh),
    function("acosh", |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    function("atanh", libm::atanh),
    function("erf", libm::erf),
    Function { bound: 3.0, ..function("sigmoid", |x| 1.0 / (1.0 + (-x).exp())) },
    function("rsqrt", |x| 1.0 / x.sqrt()),
    Function { bound: 0.5, ..function("sqrt", f64::sqrt) },
    Function { bound: 0.5, ..function("reciprocal", f64::recip) },
];

/// The spacing of f32 around `value`.
pub fn ulp(value: f64) -> f64 {
    let power = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
    let least = f64::from(f32::MIN_POSITIVE);
    f64::from(f32::EPSILON) * if power > least { power } else { least }
}

/// Estimates one function on runs of consecutive floats that lie in one binade.
pub struct Reference<'f> {
    function: &'f Function,
    /// The spacing of the last run that was rotated, and the sine and cosine of its multiples.
    spacing: f64,
    turns: Vec<(f64, f64)>,
}

impl<'f> Reference<'f> {
    pub fn new(function: &'f Function) -> Self {
        Self { function, spacing: 0.0, turns: Vec::new() }
    }

    pub fn estimate(&mut self, inputs: &[f32], estimates: &mut [f64]) {
        let is_large = (1.0..f32::INFINITY).contains(&inputs[0].abs());
        match self.function.name {
            "sin" if is_large => self.rotate(inputs, estimates, |sine, _| sine),
            "cos" if is_large => self.rotate(inputs, estimates, |_, cosine| cosine),
            "tan" if is_large => self.rotate(inputs, estimates, |sine, cosine| sine / cosine),
            _ => self.interpolate(inputs, estimates),
        }
    }

    fn exact(&self, input: f32) -> f64 {
        (self.function.exact)(input.into())
    }

    /// A parabola through three points, if it passes close to two more; otherwise each half apart.
    fn interpolate(&self, inputs: &[f32], estimates: &mut [f64]) {
        let length = inputs.len();
        if length <= 8 {
            return estimates.iter_mut().zip(inputs).for_each(|(y, &x)| *y = self.exact(x));
        }
        let places = [0, length / 2, length - 1, length / 4, 3 * length / 4];
        let values = places.map(|place| self.exact(inputs[place]));
        let [first, middle, last, ..] = values;
        let is_flat = |value: &f64| match first as f32 {
            nearest if nearest.is_finite() => value.to_bits() == first.to_bits(),
            nearest => is_same_special(nearest, *value as f32),
        };
        if values.iter().all(is_flat) {
            return estimates.fill(first);
        }
        let (half, end) = (places[1] as f64, places[2] as f64);
        let slope = (middle - first) / half;
        let bend = ((last - middle) / (end - half) - slope) / end;
        let parabola = |at: f64| first + at * (slope + (at - half) * bend);
        let tolerance = ulp(first).min(ulp(last)) / 4096.0;
        let fits = |(place, value): (&usize, &f64)| {
            (parabola(*place as f64) - value).abs() <= tolerance && value * first > 0.0
        };
        if places.iter().zip(&values).all(fits) {
            return estimates.iter_mut().zip(0..).for_each(|(y, at)| *y = parabola(f64::from(at)));
        }
        for (inputs, estimates) in inputs.chunks(length / 2).zip(estimates.chunks_mut(length / 2)) {
            self.interpolate(inputs, estimates);
        }
    }

    /// Large neighbours are too far apart to interpolate, so their angles are added instead.
    fn rotate(&mut self, inputs: &[f32], estimates: &mut [f64], of: impl Fn(f64, f64) -> f64) {
        /// Nearer a zero or a pole, the rounding of the sums would show.
        const SMALLEST: f64 = 1e-4;
        let spacing = f64::from(inputs[1] - inputs[0]);
        if spacing != self.spacing {
            self.spacing = spacing;
            self.turns = (0..inputs.len()).map(|step| (step as f64 * spacing).sin_cos()).collect();
        }
        let (sine, cosine) = f64::from(inputs[0]).sin_cos();
        for (estimate, &(turn_sine, turn_cosine)) in estimates.iter_mut().zip(&self.turns) {
            *estimate = of(
                sine * turn_cosine + cosine * turn_sine,
                cosine * turn_cosine - sine * turn_sine,
            );
        }
        for (estimate, &input) in estimates.iter_mut().zip(inputs) {
            if !(SMALLEST..1.0 / SMALLEST).contains(&estimate.abs()) {
                *estimate = self.exact(input);
            }
        }
    }
}

fn is_same_special(a: f32, b: f32) -> bool {
    a == b || a.is_nan() && b.is_nan()
}
