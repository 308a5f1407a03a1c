//! The CPU that code is generated for.

use crate::Error;
use crate::llvm::{self, Machine};
use ferrolect_framework::target::cpu_features;
use ferrolect_passes::Architecture;
use ferrolect_runtime::features::detect;

/// The starts of the names of the x86 features that LLVM may use for our code.
const INSTRUCTION_SETS: [&str; 18] = [
    "avx",
    "bmi",
    "ccmp",
    "cf",
    "egpr",
    "f16c",
    "fma",
    "gfni",
    "lzcnt",
    "movbe",
    "ndd",
    "nf",
    "ppx",
    "push2pop2",
    "sse4a",
    "tbm",
    "xop",
    "zu",
];

/// A target triple and a CPU, known to have the vector instructions that Ferrolect needs.
#[derive(Clone, Debug)]
pub struct Cpu {
    pub(crate) machine: Machine,
    pub(crate) architecture: Architecture,
}

impl Cpu {
    /// The CPU that this process runs on.
    pub fn host() -> Result<Self, Error> {
        Self::new(llvm::host())
    }

    /// The least CPU of the host's kind that Ferrolect supports.
    pub fn baseline() -> Result<Self, Error> {
        Self::named(Some(&llvm::host().triple), None)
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
        if cpu_features(&triple, name).is_none() {
            return Err(Error::Target(format!(
                "'{name}' is not a CPU that LLVM knows for {triple}"
            )));
        }
        Self::new(Machine { triple, name: name.into(), features: String::new() })
    }

    fn new(machine: Machine) -> Result<Self, Error> {
        let features = features(&machine);
        match Architecture::with_features(|feature| features.iter().any(|own| own == feature)) {
            Some(architecture) => Ok(Self { machine, architecture }),
            None => Err(Error::Target(format!(
                "the CPU '{}' is not supported: Ferrolect needs AVX2 with FMA and F16C, or Neon",
                machine.name
            ))),
        }
    }

    /// Whether its code is for the host's instruction set and system, whichever vendor is named.
    pub(crate) fn is_like_host(&self) -> bool {
        let host = llvm::host().triple;
        let parts = self.machine.triple.split('-').zip(host.split('-'));
        parts.enumerate().all(|(position, (own, host))| position == 1 || own == host)
    }

    fn is_x86(&self) -> bool {
        self.machine.triple.starts_with("x86_64")
    }

    /// The features whose instructions its code may hold.
    fn used_features(&self) -> Vec<String> {
        let is_used = |feature: &String| {
            !self.is_x86() || INSTRUCTION_SETS.iter().any(|set| feature.starts_with(set))
        };
        let mut used: Vec<_> = features(&self.machine).into_iter().filter(is_used).collect();
        used.sort_unstable();
        used
    }

    /// The CPU to compile a library for, and the features that the library checks when it opens.
    ///
    /// Instructions that the runtime cannot ask an x86 CPU about are left unused.
    pub(crate) fn for_library(&self) -> (Self, Vec<String>) {
        let (checked, unchecked): (Vec<_>, Vec<_>) =
            self.used_features().into_iter().partition(|feature| detect(feature).is_some());
        let mut cpu = self.clone();
        cpu.machine.features.extend(
            unchecked.iter().filter(|_| self.is_x86()).map(|feature| format!(",-{feature}")),
        );
        (cpu, checked)
    }

    /// Fails if code for this CPU could stop the host with an illegal instruction.
    pub(crate) fn check_runs_here(&self) -> Result<(), Error> {
        let (host, Machine { triple, name, .. }) = (llvm::host(), &self.machine);
        if !self.is_like_host() {
            return Err(Error::Target(format!("cannot run code for {triple} on {}", host.triple)));
        }
        let is_absent = |feature: &String| {
            host.features.split(',').any(|own| own.strip_prefix('-') == Some(feature))
        };
        let missing: Vec<_> = self.used_features().into_iter().filter(is_absent).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::Target(format!(
            "cannot run code for {name} on this CPU, which lacks {}",
            missing.join(", ")
        )))
    }
}

fn features(machine: &Machine) -> Vec<String> {
    if machine.features.is_empty() {
        return cpu_features(&machine.triple, &machine.name).unwrap_or_default();
    }
    machine
        .features
        .split(',')
        .filter_map(|feature| feature.strip_prefix('+'))
        .map(String::from)
        .collect()
}
