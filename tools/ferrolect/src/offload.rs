//! Hands parts of a model to external backends.

use crate::{Error, Model};
use ferrolect_framework::prelude::{Op, Pass, Rewriter};
use ferrolect_passes::partition::{
    CODEGEN, FuseByPattern, MergeComposites, OFFLOADED, ReportPartition, RunCodegen, Selection,
};
use std::path::PathBuf;

/// Patterns see shapes that are as static as they can be, and folded constants. Nothing is inlined,
/// since the model may come with composites of its own.
const SIMPLIFY: &str =
    "symbol-dce,convert-from-tosa,canonicalize,graph-infer-shapes,canonicalize,cse";

/// What to offload, and what to show of it.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct OffloadOptions {
    /// Hand what these backends can compute to them: blas, tosa. The first has first choice
    #[arg(long = "offload", value_name = "BACKEND,...", value_delimiter = ',')]
    pub backends: Vec<String>,
    /// Write what went where, and why an op stayed on the host; - for standard error
    #[arg(long = "offload-summary", value_name = "FILE")]
    pub summary: Option<String>,
    /// Write a Graphviz picture of the graph, coloured by region
    #[arg(long = "offload-dot", value_name = "FILE")]
    pub dot: Option<String>,
    /// Write the regions of the tosa backend to this folder, as modules of their own
    #[arg(long = "offload-export", value_name = "FOLDER", requires = "backends")]
    pub export: Option<String>,
}

impl Model<'_> {
    /// Offloads what the named backends can compute. Call it after pinning the inputs.
    pub fn offload(&mut self, backends: &[String]) -> Result<(), Error> {
        self.offload_with(&OffloadOptions { backends: backends.into(), ..Default::default() })
    }

    /// Like [`Self::offload`], and writes the files that `options` ask for.
    pub fn offload_with(&mut self, options: &OffloadOptions) -> Result<(), Error> {
        let explain = options.summary.is_some();
        if options.backends.is_empty() && !explain && options.dot.is_none() {
            return Ok(());
        }
        let backends = Selection(options.backends.clone());
        let selected = backends.resolve().map_err(|error| Error::Request(error.to_string()))?;
        let [summary, dot, export] = [&options.summary, &options.dot, &options.export]
            .map(|path| path.clone().unwrap_or_default());
        self.run(SIMPLIFY)?;
        self.apply(FuseByPattern { backends: backends.clone(), explain, ..Default::default() })?;
        self.apply(MergeComposites)?;
        self.apply(ReportPartition { summary, dot, backends: backends.clone() })?;
        self.apply(RunCodegen { backends, export })?;

        let compiled = Op::from(&self.module).descendants().into_iter();
        let used: Vec<_> = (compiled.filter(|op| op.attribute(OFFLOADED).is_some()))
            .filter_map(|region| region.attribute(CODEGEN)?.as_str())
            .collect();
        let needed = selected.iter().filter(|backend| used.contains(&backend.name()));
        let libraries: Vec<_> =
            needed.flat_map(|backend| backend.libraries()).map(PathBuf::from).collect();
        self.libraries.extend(libraries);
        Ok(())
    }

    /// Runs a pass whose options hold paths, which a textual pipeline would have to quote.
    fn apply<P: Pass>(&mut self, pass: P) -> Result<(), Error> {
        let applied = Rewriter::edit(&mut self.module, |module, rewriter| {
            P::DIALECTS.iter().for_each(|dialect| _ = module.context().load_dialect(dialect));
            pass.run(module, rewriter)
        });
        applied.and_then(|()| Op::from(&self.module).verify()).map_err(|error| self.explain(error))
    }
}
