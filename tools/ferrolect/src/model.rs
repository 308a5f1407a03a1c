//! Reads a model, and narrows its inputs.

use crate::Error;
use crate::signature::{self, Input};
use crate::stages::Watcher;
use ferrolect_framework::Source;
use ferrolect_framework::melior::{self, ir::Module};
use ferrolect_framework::prelude::{Op, Rewriter};
use ferrolect_passes::emit::{functions, is_public};
use ferrolect_passes::{EXTENSION, pin_argument};
use ferrolect_runtime::TensorType;
use std::path::{Path, PathBuf};

/// An MLIR context with Ferrolect's dialects. What it compiles does not depend on it afterwards.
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

    /// Reads MLIR text or bytecode. `function` defaults to `main`, or the only public function.
    pub fn open(&self, path: &Path, function: Option<&str>) -> Result<Model<'_>, Error> {
        let bytes =
            std::fs::read(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
        self.parse(&path.display().to_string(), &bytes, function)
    }

    /// Like [`Self::open`], from memory. Diagnostics call the source `name`.
    pub fn parse(
        &self,
        name: &str,
        bytes: &[u8],
        function: Option<&str>,
    ) -> Result<Model<'_>, Error> {
        let (source, module) =
            Source::parse(&self.context, name, bytes).map_err(Error::Diagnostics)?;
        let function = choose_function(Op::from(&module), function)
            .map_err(|problem| Error::Request(format!("'{name}' {problem}")))?;
        let mut model = Model {
            module,
            source,
            function,
            inputs: Vec::new(),
            libraries: Vec::new(),
            watchers: Vec::new(),
        };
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
            for function in entry.parent().map(functions).unwrap_or_default() {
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

impl Model<'_> {
    /// What the function takes.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Narrows an input to a type that it admits, so that the code is specialized to that type.
    pub fn pin(&mut self, index: usize, pinned: &TensorType) -> Result<(), Error> {
        let input = self
            .inputs
            .get_mut(index)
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
        input.extents = Some(pinned.extents.clone());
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
