//! The files that passes write.

use ferrolect_framework::Result;
use std::io::{self, Write};
use std::path::Path;
use std::{fs, process};

/// Writes all of a file or none of it. `-` is standard error, since the IR goes to standard output.
pub fn write(path: &Path, contents: &[u8]) -> Result {
    let written = if path == Path::new("-") {
        io::stderr().write_all(contents)
    } else if fs::symlink_metadata(path).is_ok_and(|existing| !existing.is_file()) {
        // Renaming would replace the link, the pipe or the device.
        fs::write(path, contents)
    } else {
        let partial = path.with_added_extension(format!("{}.partial", process::id()));
        (fs::write(&partial, contents).and_then(|()| fs::rename(&partial, path)))
            .inspect_err(|_| _ = fs::remove_file(&partial))
    };
    written.map_err(|cause| format!("cannot write '{}': {cause}", path.display()).into())
}
