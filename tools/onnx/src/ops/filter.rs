//! How resizing and sampling weight neighbouring pixels.

use super::prelude::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Filter {
    Nearest,
    Linear,
    /// Keys's cubic convolution, with its slope at distance 1.
    Cubic(f64),
}

impl Filter {
    pub fn named(mode: &str, slope: f64) -> Self {
        match mode {
            "nearest" => Self::Nearest,
            "linear" | "bilinear" => Self::Linear,
            _ => Self::Cubic(slope),
        }
    }

    /// The distance from which weights are 0.
    pub fn reach(self) -> i64 {
        if let Self::Cubic(_) = self { 2 } else { 1 }
    }

    /// The weights of pixels at these signed distances.
    pub fn weights(self, offsets: Tensor<'_>) -> Result<Tensor<'_>> {
        let t = offsets.map(Kind::Abs)?;
        let Self::Cubic(a) = self else { return t.taken_from(1.0)?.max(0.0) };
        let near = t.mul(a + 2.0)?.sub(a + 3.0)?.mul(t)?.mul(t)?.add(1.0)?;
        let far = t.sub(5.0)?.mul(t)?.add(8.0)?.mul(t)?.sub(4.0)?.mul(a)?;
        t.le(1.0)?.select(near, far.masked(t.ge(2.0)?, 0.0)?)
    }
}
