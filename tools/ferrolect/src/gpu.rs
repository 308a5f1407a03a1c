//! The GPU that kernels are generated for.

use crate::Error;
use crate::llvm::{self, Machine};
use ferrolect_framework::target::cpu_features;
use ferrolect_passes::gpu::Vendor;

/// NVIDIA's architectures, each with the oldest PTX that has it. LLVM aborts on an older one.
const CUDA_ARCHITECTURES: [(u32, u32); 10] = [
    (80, 78),
    (86, 78),
    (87, 78),
    (89, 78),
    (90, 78),
    (100, 86),
    (103, 88),
    (110, 90),
    (120, 87),
    (121, 88),
];
const DEFAULT_CUDA: u32 = 90;
const DEFAULT_ROCM: &str = "gfx942";

/// A GPU architecture that Ferrolect can compile for.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) vendor: Vendor,
    pub(crate) machine: Machine,
}

impl Gpu {
    /// An NVIDIA architecture from `sm_80` on, by default `sm_90`. Its PTX runs on later ones too.
    pub fn cuda(name: Option<&str>) -> Result<Self, Error> {
        let names = CUDA_ARCHITECTURES.map(|(number, _)| format!("sm_{number}"));
        let name = name.map_or_else(|| format!("sm_{DEFAULT_CUDA}"), String::from);
        let Some(position) = names.iter().position(|known| *known == name) else {
            return Err(Error::Target(format!(
                "the GPU '{name}' is not one of {}",
                names.join(", ")
            )));
        };
        let features = format!("+ptx{}", CUDA_ARCHITECTURES[position].1);
        Ok(Self {
            vendor: Vendor::Nvidia,
            machine: Machine { triple: "nvptx64-nvidia-cuda".into(), name, features },
        })
    }

    /// An architecture whose PTX runs on this machine's NVIDIA GPU.
    pub fn installed() -> Result<Self, Error> {
        let capability = ferrolect_runtime::cuda::compute_capability()?;
        match CUDA_ARCHITECTURES.iter().rfind(|known| known.0 <= capability.min(DEFAULT_CUDA)) {
            Some((number, _)) => Self::cuda(Some(&format!("sm_{number}"))),
            None => Err(Error::Target(format!(
                "this GPU is sm_{capability}, and Ferrolect needs sm_80 or later"
            ))),
        }
    }

    /// An AMD architecture from `gfx900` on, by default `gfx942`.
    pub fn rocm(name: Option<&str>) -> Result<Self, Error> {
        let (triple, name) = ("amdgcn-amd-amdhsa", name.unwrap_or(DEFAULT_ROCM));
        llvm::initialize_gpus();
        if !cpu_features(triple, name)
            .is_some_and(|features| features.iter().any(|own| own == "gfx9-insts"))
        {
            return Err(Error::Target(format!(
                "the GPU '{name}' is not one that LLVM knows from gfx900 on"
            )));
        }
        Ok(Self {
            vendor: Vendor::Amd,
            machine: Machine { triple: triple.into(), name: name.into(), features: String::new() },
        })
    }

    pub(crate) fn check_can_run(&self) -> Result<(), Error> {
        match self.vendor {
            Vendor::Nvidia => Ok(()),
            Vendor::Amd => Err(Error::Request(
                "ROCm is compile-only: use `ferrolect compile` with --emit asm or obj".into(),
            )),
        }
    }
}
