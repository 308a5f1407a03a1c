//! Writing files so that a failure leaves the existing ones as they were.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use ferrolect_runtime::TensorView;
use tempfile::{NamedTempFile, TempPath};

use crate::error::{Cause, Error};
use crate::{npy, picture};

/// Files that are written together or, if this is dropped before [`commit`](Self::commit), not at
/// all.
///
/// A regular file, also one behind a link, is written beside its destination and renamed into
/// place. That would destroy a pipe or a device, so those are written through, on commit.
#[derive(Default)]
#[must_use = "nothing is written until `commit`"]
pub struct Outputs {
    to_write_through: Vec<(PathBuf, Vec<u8>)>,
    to_rename: Vec<(PathBuf, TempPath)>,
}

impl Outputs {
    /// Stages a tensor: as an image if the extension is PNG's or JPEG's, and otherwise as `.npy`.
    pub fn stage_tensor(&mut self, path: &Path, tensor: TensorView<'_>) -> Result<(), Error> {
        self.stage(path, |output| match picture::Format::from_extension(path) {
            Some(format) => picture::encode(tensor, format, output),
            None => Ok(npy::encode(tensor, output)?),
        })
        .map_err(|cause| Error::writing(path, cause))
    }

    /// Stages a file with the given contents.
    pub fn stage_bytes(&mut self, path: &Path, contents: &[u8]) -> Result<(), Error> {
        self.stage(path, |output| Ok(output.write_all(contents)?))
            .map_err(|cause| Error::writing(path, cause))
    }

    /// Puts every staged file in its place.
    pub fn commit(self) -> Result<(), Error> {
        // These go first because they can still fail in ordinary ways, unlike a rename.
        for (path, contents) in self.to_write_through {
            fs::write(&path, contents).map_err(|error| Error::writing(&path, error))?;
        }
        for (path, temporary) in self.to_rename {
            temporary.persist(&path).map_err(|failure| Error::writing(&path, failure.error))?;
        }
        Ok(())
    }

    fn stage(
        &mut self,
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let target = behind_links(path);
        let existing = fs::symlink_metadata(&target).ok();
        if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
            let mut contents = Vec::new();
            write(&mut contents)?;
            self.to_write_through.push((path.to_owned(), contents));
            return Ok(());
        }

        let (file, temporary) = temporary_beside(&target)?.into_parts();
        if let Some(metadata) = existing {
            // A rename would get around a file's being read-only.
            File::options().write(true).open(&target)?;
            file.set_permissions(metadata.permissions())?;
        }
        let mut output = BufWriter::new(file);
        write(&mut output)?;
        output.flush()?;
        self.to_rename.push((target, temporary));
        Ok(())
    }
}

/// A link such as `/dev/stdout` is left alone, since it stands for a file that is already open.
fn behind_links(path: &Path) -> PathBuf {
    let is_open = path.starts_with("/dev") || path.starts_with("/proc");
    fs::canonicalize(path).ok().filter(|_| !is_open).unwrap_or_else(|| path.to_owned())
}

/// Creating the file ourselves gives it ordinary permissions, and errors without its random name.
fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let directory = path.with_file_name("");
    tempfile::Builder::new().prefix(".ferrolect-").make_in(directory, |path| File::create_new(path))
}
