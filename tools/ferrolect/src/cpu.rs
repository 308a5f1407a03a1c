//! The CPU that code is generated for.

use crate::{Error, llvm};
use ferrolect_framework::target::cpu_features;
use ferrolect_passes::Architecture;

/// The starts of the names of the x86 features that LLVM may use for our code.
const INSTRUCTION_SETS: [&str; 11] =
    ["avx", "bmi", "egpr", "f16c", "fma", "gfni", "lzcnt", "movbe", "sse4a", "tbm", "xop"];

/// A target triple and a CPU, known to have the vector instructions that Ferrolect needs.
#[derive(Clone, Debug)]
pub struct Cpu {
    pub(crate) triple: String,
    pub(crate) name: String,
    /// LLVM's feature string; empty for all that the named CPU has.
    pub(crate) features: String,
    pub(crate) architecture: Architecture,
}

impl Cpu {
    /// The CPU that this process runs on.
    pub fn host() -> Result<Self, Error> {
        let llvm::Host { triple, name, features } = llvm::host();
        let architecture = Architecture::with_features(|feature| {
            features.split(',').any(|own| own.strip_prefix('+') == Some(feature))
        });
        Ok(Self {
            architecture: architecture.ok_or_else(|| unsupported(&name))?,
            triple,
            name,
            features,
        })
    }

    /// A CPU by LLVM's names. The triple defaults to the host's, and the name to the host's CPU or,
    /// with a triple, to the least that Ferrolect supports.
    pub fn named(triple: Option<&str>, name: Option<&str>) -> Result<Self, Error> {
        let name = name.filter(|&name| name != "native");
        if triple.is_none() && name.is_none() {
            return Self::host();
        }
        let triple = triple.map_or_else(|| llvm::host().triple, llvm::normalize_triple);
        let least = match triple.split('-').next() {
            Some("x86_64") => "x86-64-v3",
            Some("aarch64" | "arm64") => "generic",
            _ => {
                return Err(Error::Target(format!(
                    "cannot compile for '{triple}': the triple must start with x86_64 or aarch64"
                )));
            }
        };
        let name = name.unwrap_or(least);
        llvm::initialize();
        let features = cpu_features(&triple, name).ok_or_else(|| {
            Error::Target(format!("'{name}' is not a CPU that LLVM knows for {triple}"))
        })?;
        let architecture =
            Architecture::with_features(|feature| features.iter().any(|own| own == feature));
        Ok(Self {
            architecture: architecture.ok_or_else(|| unsupported(name))?,
            triple,
            name: name.into(),
            features: String::new(),
        })
    }

    /// Fails if code for this CPU could stop the host with an illegal instruction.
    pub(crate) fn check_runs_here(&self) -> Result<(), Error> {
        let host = llvm::host();
        if self.triple != host.triple {
            return Err(Error::Target(format!(
                "cannot run code for {} on {}",
                self.triple, host.triple
            )));
        }
        let needed = cpu_features(&self.triple, &self.name)
            .filter(|_| self.features.is_empty())
            .unwrap_or_default();
        let is_used = |feature: &&str| {
            !self.triple.starts_with("x86_64")
                || INSTRUCTION_SETS.iter().any(|set| feature.starts_with(set))
        };
        let absent = host.features.split(',').filter_map(|feature| feature.strip_prefix('-'));
        let mut missing: Vec<_> = absent
            .filter(is_used)
            .filter(|feature| needed.iter().any(|own| own == feature))
            .collect();
        missing.sort_unstable();
        if missing.is_empty() {
            Ok(())
        } else {
            Err(Error::Target(format!(
                "cannot run code for {} on this CPU, which lacks {}",
                self.name,
                missing.join(", ")
            )))
        }
    }
}

fn unsupported(name: &str) -> Error {
    Error::Target(format!(
        "the CPU '{name}' is not supported: Ferrolect needs AVX2 with FMA and F16C, or Neon"
    ))
}
