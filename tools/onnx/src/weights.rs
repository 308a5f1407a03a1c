//! Finds the bytes of a stored tensor, in the model's file or beside it, without copying them.

use crate::{element, proto};
use ferrolect_framework::ir::Blob;
use ferrolect_framework::prelude::*;
use prost::bytes::Bytes;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};

/// The files that hold a model's tensors.
pub struct Weights {
    file: Blob,
    /// `None` for a model that came from memory.
    path: Option<PathBuf>,
    external: RefCell<FxHashMap<String, Blob>>,
}

struct Owner(Blob);

impl AsRef<[u8]> for Owner {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Weights {
    pub fn new(file: Blob, path: Option<&Path>) -> Self {
        Self { file, path: path.map(Into::into), external: RefCell::default() }
    }

    /// The model's file, for the decoder to hand out parts of.
    pub fn buffer(&self) -> Bytes {
        Bytes::from_owner(Owner(self.file.clone()))
    }

    /// The little-endian elements of `tensor`, once they are known to fill its shape.
    pub fn bytes_of(&self, tensor: &proto::Tensor) -> Result<Blob> {
        let size = element::size(element::from_number(tensor.data_type)?);
        let times = |length: usize, &extent: &i64| length.checked_mul(extent.try_into().ok()?);
        let needed = (tensor.shape.iter().try_fold(size, times))
            .ok_or_else(|| format!("no tensor has the shape {:?}", tensor.shape))?;
        let blob = if tensor.is_external {
            self.beside(tensor, needed)
        } else {
            self.inside(tensor, size)
        }?;
        let length = blob.bytes().len();
        ensure!(
            length == needed,
            "it holds {length} bytes, but its shape {:?} needs {needed}",
            tensor.shape
        );
        Ok(blob)
    }

    fn inside(&self, tensor: &proto::Tensor, size: usize) -> Result<Blob> {
        let runs: Vec<_> = match &tensor.raw_data {
            Some(raw) => vec![&raw[..]],
            None => {
                tensor.float_runs.iter().chain(&tensor.double_runs).map(|run| &run[..]).collect()
            }
        };
        if let [run] = runs[..]
            && let Some(blob) = self.file.locate(run)
        {
            return Ok(blob);
        }
        let narrow = tensor.int32_data.iter().map(|&number| i64::from(number));
        let unsigned = tensor.uint64_data.iter().map(|&number| number as i64);
        let numbers = narrow.chain(tensor.int64_data.iter().copied()).chain(unsigned);
        let mut bytes = runs.concat();
        bytes.extend(numbers.flat_map(|number| number.to_le_bytes().into_iter().take(size)));
        Ok(Blob::copy_of(&bytes).map_err(|cause| cause.to_string())?)
    }

    fn beside(&self, tensor: &proto::Tensor, needed: usize) -> Result<Blob> {
        let entry = |key| tensor.external_data.iter().find(|entry| entry.key == key);
        let number = |key, default: usize| {
            entry(key).map_or(Ok(default), |entry| {
                (entry.value.parse())
                    .map_err(|_| format!("its {key} '{}' is not a number of bytes", entry.value))
            })
        };
        let location = &entry("location").ok_or("it names no file for its data")?.value;
        let (offset, length) = (number("offset", 0)?, number("length", needed)?);
        let mut files = self.external.borrow_mut();
        if !files.contains_key(location) {
            files.insert(location.clone(), self.open(location)?);
        }
        let file = &files[location];
        let available = file.bytes().len();
        ensure!(
            offset <= available && length <= available - offset,
            "'{location}' is cut short: it ends after {available} bytes"
        );
        Ok(file.slice(offset..offset + length))
    }

    fn open(&self, location: &str) -> Result<Blob> {
        let Some(model) = &self.path else {
            bail!("its data is in '{location}', but a model read from memory has no folder");
        };
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let outside = || format!("'{location}' lies outside the model's folder");
        ensure!(Path::new(location).components().all(descends), "{}", outside());
        let named = model.with_file_name(location);
        let unreadable = |cause| format!("cannot read '{}': {cause}", named.display());
        let path = named.canonicalize().map_err(unreadable)?;
        // Hugging Face's cache links both the model and its data into one other folder.
        let real_model = model.canonicalize().map_err(unreadable)?;
        let holds = |model: &Path| {
            model.with_file_name(".").canonicalize().is_ok_and(|folder| path.starts_with(folder))
        };
        ensure!(holds(model) || holds(&real_model), "{}", outside());
        ensure!(path.is_file(), "'{}' is not a file", named.display());
        Ok(Blob::map(&path).map_err(unreadable)?)
    }
}
