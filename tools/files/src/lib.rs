//! Reads and writes tensors as `.npy`, PNG and JPEG files.
//!
//! # Images
//!
//! An image is a tensor of shape HW, HWC or 1HWC, whose one to four channels are grey, grey and
//! alpha, RGB, or RGBA. It is CHW or 1CHW where only that reading gives such a channel count.
//! Values span 0 to 255 in `ui8` and in floats, and 0 to 65535 in `ui16`.

mod error;
mod npy;
mod outputs;
mod picture;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use error::Cause;
pub use error::Error;
use ferrolect_runtime::{Tensor, TensorType};
pub use outputs::Outputs;

/// Enough of a file to recognize its format.
const MAGIC_LENGTH: u64 = 16;

/// Reads a tensor, recognizing the format by the file's contents.
///
/// An image takes its layout, channel count and element type from `expected`, and is never
/// resized. A `.npy` file is returned as stored. So the result may still differ from `expected`,
/// which calling the function reports.
pub fn read(path: &Path, expected: &TensorType) -> Result<Tensor, Error> {
    decode(path, expected).map_err(|cause| Error::reading(path, cause))
}

fn decode(path: &Path, expected: &TensorType) -> Result<Tensor, Cause> {
    let mut file = File::open(path)?;
    let mut contents = Vec::new();
    (&mut file).take(MAGIC_LENGTH).read_to_end(&mut contents)?;

    if contents.is_empty() {
        Err(Cause::Empty)
    } else if contents.starts_with(npy::MAGIC) {
        file.read_to_end(&mut contents)?;
        npy::decode(&contents)
    } else if let Some(format) = picture::Format::from_contents(&contents) {
        file.read_to_end(&mut contents)?;
        picture::decode(&contents, format, expected)
    } else {
        Err(Cause::UnknownFormat)
    }
}
