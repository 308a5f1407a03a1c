//! Compiles a graph and runs it on a photograph.

use anyhow::{Context, Result};
use xshell::cmd;

use crate::workspace::Workspace;

const GRAPH: &str = "examples/demo.mlir";
const PHOTO: &str = "examples/astronaut.jpg";

pub fn run(workspace: &Workspace) -> Result<()> {
    let shell = &workspace.shell;
    let ferrolect = workspace.build()?;
    let picture = workspace.target.join("demo.png");
    cmd!(shell, "{ferrolect} run {GRAPH} -i {PHOTO} -o {picture}").run()?;

    let report = cmd!(shell, "{ferrolect} bench {GRAPH} -i {PHOTO} --json").read()?;
    let report: serde_json::Value = serde_json::from_str(&report)?;
    let figure = |key| report[key].as_f64().with_context(|| format!("no {key} in {report}"));
    let (compile_ms, median_us) = (figure("compile_ms")?, figure("median_us")?);

    println!("\nWrote {}, from NASA's portrait of Eileen Collins.", picture.display());
    println!("Compiled {GRAPH} in {compile_ms:.0} ms; it runs in {median_us:.0} µs.");
    Ok(())
}
