//! `image`: ops on batches of images in NHWC layout.

mod fold;
mod sampling;

pub use sampling::{Axis, Blend, Geometry, Taps};

use crate::dims::known_entries;
use crate::graph::GraphDialect;
use crate::{Checks, Element, InferShape, known_value};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Program, ScalarType};

ferrolect_framework::include_dialect!("image");

impl Inline for ImageDialect {}

impl MaterializeConstant for ImageDialect {
    fn materialize<'a>(
        builder: &Builder<'a>,
        value: Attr<'a>,
        r#type: Type<'a>,
    ) -> Option<Value<'a>> {
        GraphDialect::materialize(builder, value, r#type)
    }
}

impl ResizeOp<'_> {
    /// How samples are combined. Fails on a pair of element types that the mode does not have.
    pub fn blend(self) -> Result<Blend> {
        use ScalarType::{I8, I16, I32, I48, I64};
        let (input, output) = (self.input().ty().element(), self.output().ty().element());
        let (from, to) =
            Element::of(input).zip(Element::of(output)).expect("ODS has checked the element types");
        let widens = |from_scalar, to_scalars: &[ScalarType]| {
            from.scalar == from_scalar && !to.unsigned && to_scalars.contains(&to.scalar)
        };
        match self.mode() {
            ResizeMode::Nearest if from == to => Ok(Blend::Nearest),
            ResizeMode::Nearest => {
                bail!("nearest keeps the element type, but {input} becomes {output}")
            }
            ResizeMode::Bilinear if from == to && from.is_float() => Ok(Blend::Float(from.scalar)),
            ResizeMode::Bilinear
                if widens(I8, &[I32]) || widens(I16, &[I48, I64]) && !from.unsigned =>
            {
                Ok(Blend::Integer { from, to })
            }
            ResizeMode::Bilinear => {
                bail!(
                    "bilinear takes i8 or ui8 to i32, i16 to i48 or i64, or a float type to itself, not {input} to {output}"
                )
            }
        }
    }

    /// Its geometry, as far as it is known while compiling.
    pub fn known_geometry<'p>(self, checks: &Checks<'p>) -> Result<Geometry<'p>> {
        let input = checks.inputs(&image_shape(self.input(), "input")?);
        let [scale, offset, border] = [self.scale(), self.offset(), self.border()]
            .map(|shape| checks.inputs(&known_entries(shape)));
        Ok(Geometry::new(checks, self.blend()?, &input, &scale, &offset, &border))
    }
}

fn image_shape(image: Value, role: &str) -> Result<Vec<Extent>> {
    let shape = image.ty().shape().unwrap_or(vec![None; 4]);
    ensure!(shape.len() == 4, "{role} must have rank 4 (NHWC), but is {}", image.ty());
    Ok(shape)
}

impl<'a> InferShape<'a> for ResizeOp<'a> {
    fn infer_shape(self) -> Result<Option<Vec<Extent>>> {
        image_shape(self.output(), "result")?;
        let program = Program::new();
        let checks = Checks::new(&program);
        let geometry = self.known_geometry(&checks)?;
        checks.undecided()?;
        Ok(Some(geometry.output.map(known_value).to_vec()))
    }
}

impl<'a> Verify<'a> for ResizeOp<'a> {
    fn verify(self) -> Result {
        self.refined_type().map(drop)
    }
}
