//! `graph`: tensor ops with NumPy's broadcasting and values.

pub mod broadcast;
pub(crate) mod constant;
mod elementwise;
mod functions;
mod kernel;
mod matmul;
mod permute;
mod simplify;
mod tuple;

pub use functions::convert;
pub use matmul::{Loop, Product};

use ferrolect_framework::prelude::*;

ferrolect_framework::include_dialect!("graph");

impl Inline for GraphDialect {}

impl MaterializeConstant for GraphDialect {
    fn materialize<'a>(
        builder: &Builder<'a>,
        value: Attr<'a>,
        r#type: Type<'a>,
    ) -> Option<Value<'a>> {
        let fits = r#type.is_tensor() && value.value_type() == Some(r#type);
        fits.then(|| ConstantOp::build(builder, r#type, value).output())
    }
}
