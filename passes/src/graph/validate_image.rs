//! `image-validate`.

use ferrolect_dialects::image::{Axis, Blend, ResizeOp};
use ferrolect_dialects::{Checks, Element, InferShape};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Program, ScalarType};
use std::fmt;
use std::str::FromStr;

/// One of TOSA's levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// Sized for images up to about 8K.
    #[default]
    EightK,
    /// Only the limits that hold at every level.
    None,
}

impl FromStr for Level {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        [Self::EightK, Self::None]
            .into_iter()
            .find(|level| level.to_string() == text)
            .ok_or("expected 8k or none")
    }
}

impl fmt::Display for Level {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(if *self == Self::EightK { "8k" } else { "none" })
    }
}

impl Level {
    pub(crate) const HELP: &str = "TOSA's level: 8k or none";

    fn max_scale(self) -> i64 {
        if self == Self::EightK { 256 } else { 2048 }
    }

    /// Fails if a tensor is known to be empty, or to have too many dimensions or bytes.
    pub(crate) fn check_size(self, r#type: Type) -> Result {
        let (max_rank, limit) =
            if self == Self::EightK { (6, i32::MAX.into()) } else { (32, i64::MAX) };
        let shape = r#type.shape().unwrap_or_default();
        ensure!(
            shape.len() <= max_rank,
            "breaks a TOSA limit: {type} has more than {max_rank} dimensions at level {self}"
        );
        // A dynamic extent is at least 1, since TOSA has no empty tensors.
        let element = i128::from(r#type.element().bits().unwrap_or(8).div_ceil(8));
        let bytes = (shape.into_iter().flatten())
            .fold(element, |bytes, extent| bytes.saturating_mul(extent.into()));
        ensure!(bytes > 0, "breaks a TOSA limit: {type} is empty");
        ensure!(
            bytes <= limit.into(),
            "breaks a TOSA limit: {type} takes {bytes} bytes, more than {limit} at level {self}"
        );
        Ok(())
    }
}

/// Checks every `image.resize` against TOSA's limits, as far as its parameters are known.
#[derive(Clone, Default)]
pub struct ValidateImage {
    /// The level to check against.
    pub level: Level,
}

impl Pass for ValidateImage {
    const NAME: &str = "image-validate";
    const SUMMARY: &str = "Check image ops against TOSA's types, error conditions and levels";

    fn options(&mut self, options: &mut Options) {
        options.field("level", Level::HELP, &mut self.level);
    }

    fn run<'a>(&self, module: Op<'a>, _: &Rewriter<'a>) -> Result {
        let resizes = module.descendants().into_iter().filter_map(Op::cast::<ResizeOp>);
        // Every op is reported, not only the first.
        let outcomes: Vec<_> = resizes.map(|resize| resize.blame(self.check(resize))).collect();
        outcomes.into_iter().collect()
    }
}

impl ValidateImage {
    /// Fails with the first of TOSA's limits that `resize` is known to break.
    pub fn check(&self, resize: ResizeOp) -> Result {
        check_types(resize)?;
        let program = Program::new();
        let checks = Checks::new(&program);
        let geometry = resize.known_geometry(&checks)?;
        let output = resize.refined_type()?;
        let extents = checks.inputs(&output.shape().unwrap_or_default());
        for (axis, &output) in geometry.axes.into_iter().zip(&extents[1..]) {
            let Axis { name, input, n, d, offset, border } = axis;
            let limit = |holds, rule: &str, numbers: &[_]| {
                checks.require(
                    holds,
                    format!("breaks a TOSA limit: {}", rule.replace('#', &name.to_string())),
                    numbers,
                )
            };
            limit(input.lt(16384), "the input's # extent {} must be below 16384", &[input]);
            limit(output.lt(16384), "the result's # extent {} must be below 16384", &[output]);
            limit(n.le(2048), "n_# = {} must be at most 2048", &[n]);
            limit(d.lt(n * 16), "d_# = {} must be below 16 * n_# = {}", &[d, n * 16]);
            limit(
                offset.ge(-n) & offset.lt(n * 16),
                "offset_# = {} must be in [{}, {})",
                &[offset, -n, n * 16],
            );
            limit(
                border.ge(n * -16) & border.lt(n),
                "border_# = {} must be in [{}, {})",
                &[border, n * -16, n],
            );
            let max_scale = self.level.max_scale();
            limit(
                n.le(d * max_scale),
                &format!(
                    "the # scale {{}}/{{}} must be at most {max_scale} at level {}",
                    self.level
                ),
                &[n, d],
            );
        }
        checks.undecided()?;
        [resize.input().ty(), output]
            .into_iter()
            .try_for_each(|r#type| self.level.check_size(r#type))
    }
}

fn check_types(resize: ResizeOp) -> Result {
    use ScalarType::*;
    let (input, output) = (resize.input().ty().element(), resize.output().ty().element());
    let is_listed = |element: Element| {
        !element.unsigned && matches!(element.scalar, I8 | I16 | F16 | BF16 | F32)
    };
    let widens_too_far = matches!(resize.blend()?, Blend::Integer { to, .. } if to.scalar == I64);
    ensure!(
        Element::of(input).is_some_and(is_listed) && !widens_too_far,
        "breaks a TOSA limit: it has no {} resize from {input} to {output}",
        resize.mode()
    );
    Ok(())
}
