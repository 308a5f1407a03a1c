//! What a backend is, and the ones that this process knows.

use super::blas::Blas;
use super::tosa::Tosa;
use super::{Composite, Offload};
use ferrolect_framework::prelude::*;
use std::convert::Infallible;
use std::fmt;
use std::str::FromStr;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

/// Something that computes regions of a graph in place of our own code generator.
pub trait Backend: Send + Sync + 'static {
    /// Its name in `--offload`, and the part before the dot in the names of its patterns.
    fn name(&self) -> &str;

    /// What it can compute. Earlier patterns are tried first.
    fn patterns(&self) -> Vec<Composite>;

    /// Rewrites a region's function into any IR that the rest of the pipeline compiles: typically
    /// `graph.call_kernel` of functions that call a library. Its signature must stay.
    fn compile(&self, region: &mut Offload) -> Result;

    /// The shared libraries that the compiled regions call, by the names that `dlopen` takes.
    fn libraries(&self) -> Vec<String> {
        Vec::new()
    }
}

static BACKENDS: LazyLock<RwLock<Vec<Arc<dyn Backend>>>> =
    LazyLock::new(|| RwLock::new(vec![Arc::new(Blas), Arc::new(Tosa)]));

/// Lets the whole process select a backend by its name, in place of any that had that name.
pub fn register_backend(backend: impl Backend) {
    let mut backends = BACKENDS.write().unwrap_or_else(PoisonError::into_inner);
    backends.retain(|other| other.name() != backend.name());
    backends.push(Arc::new(backend));
}

/// The names of some backends, which an option spells with commas.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection(pub Vec<String>);

impl Selection {
    /// The backends themselves. Fails on a name that is not registered.
    pub fn resolve(&self) -> Result<Vec<Arc<dyn Backend>>> {
        let known = BACKENDS.read().unwrap_or_else(PoisonError::into_inner);
        let find = |name: &String| {
            known.iter().find(|backend| backend.name() == name).cloned().ok_or_else(|| {
                let names: Vec<_> = known.iter().map(|backend| backend.name()).collect();
                format!("there is no backend '{name}'; choose among {}", names.join(", ")).into()
            })
        };
        self.0.iter().map(find).collect()
    }
}

impl FromStr for Selection {
    type Err = Infallible;

    fn from_str(text: &str) -> std::result::Result<Self, Infallible> {
        Ok(Self(text.split(',').filter(|name| !name.is_empty()).map(String::from).collect()))
    }
}

impl fmt::Display for Selection {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.join(","))
    }
}
