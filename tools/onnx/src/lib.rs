//! Imports ONNX models into the `dims`, `graph` and `image` dialects.
//!
//! [`Onnx::read`] decodes a file and lists whatever it uses that is not supported. The caller may
//! then narrow the [inputs](Onnx::inputs) before [`Onnx::import`] converts the nodes, since shapes
//! and small values that are known by then fold away.

mod build;
mod element;
mod function;
mod node;
mod ops;
mod proto;
mod scope;
mod survey;
mod weights;

pub use build::MAX_CONTENTS;
use ferrolect_dialects::Element;
use ferrolect_framework::ir::{Blob, Extent};
use ferrolect_framework::{Result, ensure, melior};
use prost::Message;
use std::path::Path;
use weights::Weights;

/// The name of the function that [`Onnx::import`] makes.
pub const FUNCTION: &str = "main";

/// A decoded model, all of whose ops, attributes and types are supported.
pub struct Onnx {
    graph: proto::Graph,
    opsets: Vec<proto::Opset>,
    functions: survey::Functions,
    weights: Weights,
    /// What the model takes. An input that has an initializer is a constant, and is left out.
    pub inputs: Vec<Input>,
}

/// One input of a model.
pub struct Input {
    /// Its name.
    pub name: String,
    /// The type of its elements.
    pub element: Element,
    /// Its extents, which the caller may narrow; `None` while even its rank is open.
    pub shape: Option<Vec<Extent>>,
    /// Its shape and little-endian elements, if the caller knows them. The function is specialized
    /// to them only if they decide a shape, an axis or the like, and then checks them in each call.
    pub values: Option<(Vec<i64>, Vec<u8>)>,
    /// What the model calls each dimension.
    symbols: Vec<String>,
}

/// Whether a file is meant to be an ONNX model, by its name or its first field.
pub fn is_onnx(name: &Path, bytes: &[u8]) -> bool {
    const IR_VERSION_KEY: u8 = 1 << 3;
    name.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx"))
        || bytes.first() == Some(&IR_VERSION_KEY)
}

impl Onnx {
    /// Decodes a model. Its external data is looked for beside `path`.
    pub fn read(file: Blob, path: Option<&Path>) -> Result<Self> {
        ensure!(!file.bytes().is_empty(), "the file is empty");
        ensure!(
            !file.bytes().starts_with(b"version https://git-lfs"),
            "it is a Git LFS pointer; fetch the model with `git lfs pull`"
        );
        let weights = Weights::new(file, path);
        let model = proto::Model::decode(weights.buffer()).map_err(|error| {
            // What comes before is the path through the schema.
            let error = error.to_string();
            match error.rsplit(": ").next().unwrap_or_default() {
                "recursion limit reached" => "its subgraphs nest more than 31 deep".into(),
                cause => format!("it is cut short, or is not an ONNX model ({cause})"),
            }
        })?;
        let (Some(_), Some(graph), [_, ..]) = (model.ir_version, model.graph, &model.opsets[..])
        else {
            return Err("it is cut short, or is not an ONNX model (no graph or no opset)".into());
        };
        let functions = survey::Functions::new(model.functions);
        survey::check(&graph, &model.opsets, &functions)?;
        let constants: rustc_hash::FxHashSet<_> =
            graph.initializers.iter().map(|tensor| &tensor.name).collect();
        let inputs = graph.inputs.iter().filter(|input| !constants.contains(&input.name));
        let inputs = inputs.map(Input::declared).collect::<Result<_>>()?;
        Ok(Self { graph, opsets: model.opsets, functions, weights, inputs })
    }

    /// A module with one function, [`FUNCTION`], in which each op has its node's name as location.
    pub fn import<'c>(&self, context: &'c melior::Context) -> Result<melior::ir::Module<'c>> {
        function::import(self, context)
    }
}

impl Input {
    fn declared(info: &proto::ValueInfo) -> Result<Self> {
        let declared = info.tensor_type().ok_or("an input is not a tensor")?;
        let dimensions = declared.shape.as_ref().map(|shape| shape.dimensions.iter());
        let extent = |dimension: &proto::Dimension| dimension.value.filter(|&extent| extent >= 0);
        Ok(Self {
            name: info.name.clone(),
            element: element::from_number(declared.data_type)?,
            shape: dimensions.clone().map(|dimensions| dimensions.map(extent).collect()),
            values: None,
            symbols: dimensions.into_iter().flatten().map(|own| own.symbol.clone()).collect(),
        })
    }
}

/// Each op that can be imported: its domain, its name, and what is left out of it, if anything.
pub fn supported_ops() -> impl Iterator<Item = [&'static str; 3]> {
    ops::all().map(|operator| [operator.domain, operator.name, operator.restriction])
}
