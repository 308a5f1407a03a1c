//! `graph`: tensor ops with NumPy's broadcasting and values.

pub mod broadcast;
mod combine;
mod concat;
pub(crate) mod constant;
mod elementwise;
mod functions;
mod indexing;
mod kernel;
mod layers;
mod layout;
mod matmul;
mod pad;
mod permute;
mod rearrange;
mod reduce;
mod reshape;
mod scan;
mod search;
mod simplify;
mod tuple;
mod window;

pub use combine::{Accumulation, Combiner};
pub use elementwise::element_of;
pub use functions::convert;
pub use indexing::{Scatter, Select, Selection};
pub use matmul::{Loop, Product};
pub use pad::Margins;
pub use rearrange::Rearrange;
pub use reshape::Count;
pub use window::Placement;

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
