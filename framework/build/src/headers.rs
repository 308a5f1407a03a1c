//! Works out the C++ headers that a dialect needs from what its `.td` file includes.

use crate::model::Dialect;
use crate::toolchain::Toolchain;
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};

pub fn needed(
    toolchain: &Toolchain,
    dialect: &Dialect,
    included: &[PathBuf],
) -> Result<Vec<String>> {
    let root = toolchain.prefix.join("include");
    let relative = |path: &Path| Some(toolchain.include_name(path)?.display().to_string());
    // Upstream, like this crate, keeps each interface's header beside its `.td`.
    let beside = included.iter().map(|file| file.with_extension("h")).filter(|file| file.exists());
    let mut headers: Vec<_> = beside.filter_map(|file| relative(&file)).collect();
    for other in &dialect.siblings {
        headers.push(format!("{other}.h"));
    }
    for class in &dialect.upstream_dependencies {
        let name = class.rsplit("::").next().unwrap_or(class);
        let declaration = format!("class {name} : public ::mlir::Dialect");
        let file =
            find_declaration(&root.join("mlir/Dialect"), &declaration).with_context(|| {
                format!("dependent dialect {class} is neither included nor part of MLIR")
            })?;
        headers.extend(relative(&file));
    }
    Ok(headers)
}

fn find_declaration(folder: &Path, declaration: &str) -> Option<PathBuf> {
    fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path()).find_map(|path| {
        if path.is_dir() {
            return find_declaration(&path, declaration);
        }
        let declares = path.to_string_lossy().ends_with("Dialect.h.inc")
            && fs::read_to_string(&path).is_ok_and(|text| text.contains(declaration));
        declares.then_some(path)
    })
}
