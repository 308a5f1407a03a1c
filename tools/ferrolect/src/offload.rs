//! Hands parts of a model to external backends.

use crate::{Error, Model};

impl Model<'_> {
    /// Offloads what the named backends can compute. Call it after pinning the inputs.
    pub fn offload(&mut self, backends: &[String]) -> Result<(), Error> {
        match backends.first() {
            Some(name) => Err(Error::Request(format!("there is no backend named '{name}'"))),
            None => Ok(()),
        }
    }
}
