//! `graph-run-codegen`.

use super::backend::Selection;
use super::symbols::Functions;
use super::{OFFLOADED, output};
use crate::emit::{Emit, Names, functions, signature};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::path::Path;

/// Hands each region to its backend. The regions of other backends stay ordinary functions.
#[derive(Clone, Default)]
pub struct RunCodegen {
    /// The backends to use.
    pub backends: Selection,
    /// The folder that backends export regions to; empty for none.
    pub export: String,
}

impl Pass for RunCodegen {
    const NAME: &str = "graph-run-codegen";
    const SUMMARY: &str = "Have the selected backends compile their regions";
    const DIALECTS: &[&str] = &[
        "arith", "cf", "dims", "func", "graph", "image", "linalg", "llvm", "math", "memref", "scf",
        "tensor", "tosa",
    ];

    fn options(&mut self, options: &mut Options) {
        options.field("backends", "The backends to use", &mut self.backends);
        options.field("export", "A folder for what backends write out", &mut self.export);
    }

    fn run<'a>(&self, root: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
        let backends = self.backends.resolve().map_err(|error| root.location().error(error))?;
        let export = (!self.export.is_empty()).then(|| Path::new(&self.export));
        for symbols in &Functions::of_each_module(root)? {
            let ops = symbols.module.body().into_iter().flat_map(Block::ops);
            let mut offload = Offload {
                function: symbols.module,
                rewriter,
                symbols,
                names: Names::of(symbols.module),
                declared: ops.filter_map(|op| Some((op.symbol_name()?, op))).collect(),
                export,
            };
            for function in functions(symbols.module) {
                let region = symbols.claim_on(function).filter(|claim| claim.pattern.is_none());
                let name = region.map(|region| region.backend);
                if let Some(backend) = backends.iter().find(|backend| Some(backend.name()) == name)
                    && function.attribute(OFFLOADED).is_none()
                {
                    offload.function = function;
                    backend.compile(&mut offload).map_err(|error| match error {
                        Error::Message(why) => function.location().error(format_args!(
                            "backend '{}' cannot compile this region: {why}",
                            backend.name()
                        )),
                        Error::Reported => error,
                    })?;
                    rewriter.set_attribute(function, OFFLOADED, root.context().unit_attr());
                }
            }
        }
        Ok(())
    }
}

/// One region, as its backend gets it.
pub struct Offload<'a, 'r> {
    /// The region's `func.func`: calls of composites, and perhaps tuple ops.
    pub function: Op<'a>,
    /// For changing that function.
    pub rewriter: &'r Rewriter<'a>,
    symbols: &'r Functions<'a>,
    names: Names,
    declared: FxHashMap<&'a str, Op<'a>>,
    export: Option<&'r Path>,
}

/// A call of a composite.
#[derive(Clone, Copy)]
pub struct CompositeCall<'a> {
    /// The `func.call`.
    pub op: Op<'a>,
    /// The name of the pattern, without that of the backend.
    pub pattern: &'a str,
    /// The function that holds the matched ops.
    pub callee: Op<'a>,
}

impl<'a> Offload<'a, '_> {
    /// The region's calls of composites, in order.
    pub fn calls(&self) -> Vec<CompositeCall<'a>> {
        let call = |op| {
            let callee = self.symbols.called_by(op)?;
            Some(CompositeCall { op, pattern: callee.pattern?, callee: callee.function })
        };
        self.function.descendants().into_iter().filter_map(call).collect()
    }

    /// Adds a private function whose name starts with `stem`. Returns the name, and a builder at
    /// the start of the body.
    pub fn add_kernel(&mut self, stem: &str, parameters: &[Type<'a>]) -> (String, Builder<'a>) {
        let (name, module) = (self.names.fresh(stem), self.rewriter.before(self.function));
        let body = module.add_block(module.function(&name, parameters, &[]).region(0), parameters);
        let exit = body.op("func.return").build();
        (name, self.rewriter.before(exit))
    }

    /// Declares a function of one of the backend's libraries.
    pub fn declare(&mut self, name: &'a str, inputs: &[Type<'a>], results: &[Type<'a>]) -> Result {
        let module = self.rewriter.before(self.function);
        let symbol =
            *self.declared.entry(name).or_insert_with(|| module.function(name, inputs, results));
        ensure!(
            symbol.name() == "func.func"
                && symbol.body().is_none()
                && signature(symbol) == (inputs.to_vec(), results.to_vec()),
            "it calls @{name}, which the module uses for something else"
        );
        Ok(())
    }

    /// Writes `REGION.extension` to the export folder, if the user gave one.
    pub fn export(&self, extension: &str, contents: &[u8]) -> Result {
        let Some(folder) = self.export else { return Ok(()) };
        std::fs::create_dir_all(folder)
            .map_err(|cause| format!("cannot create '{}': {cause}", folder.display()))?;
        // A symbol may hold anything, such as a slash.
        let escape = |byte: u8| match byte {
            b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' => char::from(byte).to_string(),
            _ => format!("%{byte:02x}"),
        };
        let stem: String =
            self.function.symbol_name().unwrap_or("region").bytes().map(escape).collect();
        output::write(&folder.join(format!("{stem}.{extension}")), contents)
    }
}
