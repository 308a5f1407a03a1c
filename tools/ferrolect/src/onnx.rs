//! ONNX models, which are imported only once their inputs have been narrowed.

use crate::{Error, Input, Model, signature};
use ferrolect_framework::ir::{Blob, Extent};
use ferrolect_framework::melior::{self, ir::operation::*};
use ferrolect_onnx::{FUNCTION, MAX_CONTENTS, Onnx};
use ferrolect_runtime::TensorView;
use std::path::Path;

/// A model that has been decoded but not yet imported.
pub(crate) struct Pending<'c> {
    context: &'c melior::Context,
    name: String,
    onnx: Onnx,
}

fn refusal(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::Request(format!("cannot import '{name}': {cause}"))
}

impl<'c> Pending<'c> {
    pub fn read(
        context: &'c melior::Context,
        name: &str,
        file: Blob,
        path: Option<&Path>,
        function: Option<&str>,
    ) -> Result<Self, Error> {
        if let Some(other) = function.filter(|&function| function != FUNCTION) {
            return Err(refusal(
                name,
                format_args!("it has no function '{other}', only {FUNCTION}"),
            ));
        }
        let onnx = Onnx::read(file, path).map_err(|cause| refusal(name, cause))?;
        Ok(Self { context, name: name.into(), onnx })
    }

    pub fn inputs(&self) -> Vec<Input> {
        let inputs = self.onnx.inputs.iter();
        inputs
            .map(|own| signature::input(Some(&own.name), own.element, own.shape.as_deref()))
            .collect()
    }

    pub fn pin(&mut self, index: usize, shape: Vec<Extent>) {
        self.onnx.inputs[index].shape = Some(shape);
    }
}

impl Model<'_> {
    /// Says what an input will hold. An ONNX model is specialized to that if it decides a rank,
    /// axes or a shape, and calls with other values then fail. Otherwise nothing changes.
    pub fn offer_values(&mut self, index: usize, values: TensorView) -> Result<(), Error> {
        self.check_admits(index, &values.tensor_type())?;
        let is_small = values.bytes().len() <= MAX_CONTENTS * values.element_type().size();
        if let Some(pending) = self.onnx.as_mut().filter(|_| is_small) {
            let shape = values.shape().iter().map(|&extent| extent as i64).collect();
            pending.onnx.inputs[index].values = Some((shape, values.bytes().into()));
        }
        Ok(())
    }

    /// The module as MLIR text, with its locations and weights.
    pub fn into_text(mut self) -> Result<String, Error> {
        self.import()?;
        self.begin("print");
        let flags = OperationPrintingFlags::new().enable_debug_info(true, false);
        let text = self.module.as_operation().to_string_with_flags(flags);
        text.map_err(|cause| Error::Request(cause.to_string()))
    }

    pub(crate) fn import(&mut self) -> Result<(), Error> {
        if let Some(Pending { context, name, onnx }) = &self.onnx {
            self.begin("import");
            self.module = onnx.import(context).map_err(|cause| refusal(name, cause))?;
            self.onnx = None;
        }
        Ok(())
    }
}
