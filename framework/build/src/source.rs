//! Finds where records are defined, which TableGen's Rust bindings do not say.

use anyhow::{Result, anyhow};
use std::fs;
use std::path::{Path, PathBuf};
use tblgen::record::Record;

/// A `.td` file, followed by the user's files that it includes.
pub struct Sources(Vec<(PathBuf, String)>);

impl Sources {
    pub fn read(file: &Path, included: &[PathBuf]) -> Result<Self> {
        let paths = [file].into_iter().chain(included.iter().map(PathBuf::as_path));
        let files = paths.map(|path| Ok((path.to_owned(), fs::read_to_string(path)?)));
        files.collect::<Result<_>>().map(Self)
    }

    /// The file and line of the record's `def`; `None` if it comes with MLIR.
    pub fn place(&self, record: Record) -> Option<(&Path, usize)> {
        let name = record.name().ok()?;
        let defines = |line: &str| {
            let mut words = line
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty());
            !line.trim_start().starts_with("//")
                && words.next() == Some("def")
                && words.next() == Some(name)
        };
        self.0.iter().find_map(|(path, text)| Some((&**path, text.lines().position(defines)? + 1)))
    }

    /// Puts the record's place in front of an error.
    pub fn locate<T>(&self, record: Record, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            let place = self.place(record).map_or_else(
                || self.0[0].0.display().to_string(),
                |(path, line)| format!("{}:{line}", path.display()),
            );
            anyhow!("{place}: error: in {}: {error:#}", record.name().unwrap_or_default())
        })
    }
}
