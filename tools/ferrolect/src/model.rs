//! Reads a model, and narrows its inputs.

use crate::Error;
use crate::onnx::Pending;
use crate::signature::{self, Input};
use crate::stages::Watcher;
use ferrolect_framework::Source;
use ferrolect_framework::ir::Blob;
use ferrolect_framework::melior::{self, ir::Module};
use ferrolect_framework::prelude::{Op, Rewriter};
use ferrolect_passes::emit::{functions, is_public};
use ferrolect_passes::{DeferredWeights, EXTENSION, pin_argument};
use ferrolect_runtime::TensorType;
use std::path::{Path, PathBuf};

/// An MLIR context with Ferrolect's dialects. What it compiles does not depend on it afterwards.
///
/// It keeps the constants of every model that it has read, so a long-lived program makes one for each.
pub struct Compiler {
    context: melior::Context,
}

/// One function of a parsed and verified module.
pub struct Model<'c> {
    pub(crate) module: Module<'c>,
    source: Source<'c>,
    pub(crate) function: String,
    inputs: Vec<Input>,
    /// Shared libraries that define the functions which the module only declares.
    pub(crate) libraries: Vec<PathBuf>,
    pub(crate) watchers: Vec<Watcher<'c>>,
    /// An ONNX model that the module is still to be made from, once the inputs are pinned.
    pub(crate) onnx: Option<Pending<'c>>,
    /// Set where large weights will only be loaded into this process.
    pub(crate) deferred: Option<DeferredWeights>,
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Compiler {
    /// A new compiler.
    pub fn new() -> Self {
        // The passes run on whole modules, so threads would only cost their start-up.
        let context = melior::Context::new_with_threading(false);
        EXTENSION.register(&context);
        Self { context }
    }

    /// Reads MLIR text, bytecode or ONNX. `function` defaults to `main`, or the only public function.
    ///
    /// Weights are read when they are needed, so the files must not change until it is compiled.
    pub fn open(&self, path: &Path, function: Option<&str>) -> Result<Model<'_>, Error> {
        let file = Blob::map(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
        self.read(&path.display().to_string(), file, Some(path), function)
    }

    /// Like [`Self::open`], from memory. Diagnostics call the source `name`.
    pub fn parse(
        &self,
        name: &str,
        bytes: &[u8],
        function: Option<&str>,
    ) -> Result<Model<'_>, Error> {
        let copy =
            Blob::copy_of(bytes).map_err(|cause| Error::Read { path: name.into(), cause })?;
        self.read(name, copy, None, function)
    }

    fn read(
        &self,
        name: &str,
        file: Blob,
        path: Option<&Path>,
        function: Option<&str>,
    ) -> Result<Model<'_>, Error> {
        if !ferrolect_onnx::is_onnx(name.as_ref(), file.bytes()) {
            return self.read_mlir(name, file, function);
        }
        let pending = Pending::read(&self.context, name, file, path, function)?;
        let empty = Module::new(melior::ir::Location::unknown(&self.context));
        let model = Model::new(empty, Source::new(&self.context), ferrolect_onnx::FUNCTION.into());
        Ok(Model { inputs: pending.inputs(), onnx: Some(pending), ..model })
    }

    fn read_mlir(
        &self,
        name: &str,
        file: Blob,
        function: Option<&str>,
    ) -> Result<Model<'_>, Error> {
        let (source, module) =
            Source::parse_blob(&self.context, name, file).map_err(Error::Diagnostics)?;
        let function = choose_function(Op::from(&module), function)
            .map_err(|problem| Error::Request(format!("'{name}' {problem}")))?;
        let mut model = Model::new(module, source, function);
        if ferrolect_passes::emit::signature(model.entry())
            .0
            .iter()
            .any(|own| own.as_tuple().is_some())
        {
            model.run("graph-flatten-tuples")?;
        }
        model.inputs = signature::inputs(model.entry()).map_err(|error| model.explain(error))?;
        model.edit(|entry, rewriter| {
            // What the entry does not reach is then dropped before it is compiled.
            for function in entry.parent().map_or_default(functions) {
                rewriter.set_attribute(
                    function,
                    "sym_visibility",
                    entry.context().string_attr("private"),
                );
            }
            rewriter.remove_attribute(entry, "sym_visibility");
        })?;
        Ok(model)
    }
}

fn choose_function(module: Op, asked: Option<&str>) -> Result<String, String> {
    let all = functions(module);
    let names = |functions: Vec<Op>| {
        functions.into_iter().filter_map(Op::symbol_name).map(String::from).collect::<Vec<_>>()
    };
    let (public, all) =
        (names(all.iter().copied().filter(|&function| is_public(function)).collect()), names(all));
    let wanted = asked.unwrap_or("main");
    match (asked, &public[..]) {
        _ if all.iter().any(|name| name == wanted) => Ok(wanted.into()),
        (None, [only]) => Ok(only.clone()),
        _ if all.is_empty() => Err("has no function with a body".into()),
        _ => Err(format!(
            "has no function '{wanted}'; choose among {} with --function",
            all.join(", ")
        )),
    }
}

fn find_function<'a>(module: Op<'a>, name: &str) -> Op<'a> {
    functions(module)
        .into_iter()
        .find(|function| function.symbol_name() == Some(name))
        .expect("no pass removes a public function")
}

impl<'c> Model<'c> {
    fn new(module: Module<'c>, source: Source<'c>, function: String) -> Self {
        let (inputs, libraries, watchers) = Default::default();
        Self { module, source, function, inputs, libraries, watchers, onnx: None, deferred: None }
    }

    /// What the function takes.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    pub(crate) fn check_admits(&self, index: usize, pinned: &TensorType) -> Result<(), Error> {
        let input = self
            .inputs
            .get(index)
            .ok_or_else(|| Error::Request(format!("there is no input {index}")))?;
        let expected = input.with_rank(pinned.extents.len()).tensor_type;
        let narrows = |(own, pinned): (&crate::Extent, &crate::Extent)| {
            *own == crate::Extent::Dynamic || own == pinned
        };
        let fits = expected.extents.len() == pinned.extents.len()
            && expected.extents.iter().zip(&pinned.extents).all(narrows);
        if !fits || expected.element_type != pinned.element_type {
            return Err(ferrolect_runtime::Error::InputType {
                index,
                name: input.name.clone(),
                expected,
                given: pinned.clone(),
            }
            .into());
        }
        Ok(())
    }

    /// Narrows an input to a type that it admits, so that the code is specialized to that type.
    pub fn pin(&mut self, index: usize, pinned: &TensorType) -> Result<(), Error> {
        self.check_admits(index, pinned)?;
        self.inputs[index].extents = Some(pinned.extents.clone());
        let shape: Vec<_> = pinned
            .extents
            .iter()
            .map(|extent| {
                if let crate::Extent::Static(extent) = extent {
                    i64::try_from(*extent).ok()
                } else {
                    None
                }
            })
            .collect();
        if let Some(pending) = &mut self.onnx {
            pending.pin(index, shape);
            return Ok(());
        }
        self.edit(|entry, rewriter| {
            let declared = ferrolect_passes::emit::signature(entry).0[index];
            if declared.is_tensor() {
                pin_argument(entry, index, declared.element().tensor(&shape), rewriter);
            }
        })
    }

    pub(crate) fn entry(&self) -> Op<'_> {
        find_function(Op::from(&self.module), &self.function)
    }

    pub(crate) fn edit(
        &mut self,
        change: impl for<'a> FnOnce(Op<'a>, &Rewriter<'a>),
    ) -> Result<(), Error> {
        self.import()?;
        let edited = Rewriter::edit(&mut self.module, |module, rewriter| {
            change(find_function(module, &self.function), rewriter);
            Ok(())
        });
        edited.map_err(|error| self.explain(error))
    }

    pub(crate) fn explain(&self, error: ferrolect_framework::Error) -> Error {
        let diagnostics = self.source.take_diagnostics();
        if diagnostics.is_empty() {
            Error::Request(error.to_string())
        } else {
            Error::Diagnostics(diagnostics)
        }
    }
}
