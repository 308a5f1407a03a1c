//! What rules are registered for.

use std::fmt;
use std::str::FromStr;

/// An architecture, a family of them, or all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// Every target.
    Default,
    /// Every CPU. Fused multiply-add, rounding and f16 conversion instructions are assumed.
    Llvm,
    /// NVIDIA GPUs.
    Nvvm,
    /// AMD GPUs.
    Rocdl,
    /// x86-64 with AVX2, FMA and F16C.
    Avx2,
    /// x86-64 with AVX-512 F, CD, BW, DQ and VL.
    Avx512,
    /// 64-bit Arm with Neon.
    AArch64,
}

impl Target {
    /// Every target.
    pub const ALL: [Self; 7] = {
        use Target::*;
        [Default, Llvm, Nvvm, Rocdl, Avx2, Avx512, AArch64]
    };

    /// Where look-up goes when no rule of this target takes an op.
    pub fn parent(self) -> Option<Self> {
        match self {
            Self::Avx2 | Self::Avx512 | Self::AArch64 => Some(Self::Llvm),
            Self::Llvm | Self::Nvvm | Self::Rocdl => Some(Self::Default),
            Self::Default => None,
        }
    }

    /// The name used in options and diagnostics.
    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Llvm => "llvm",
            Self::Nvvm => "nvvm",
            Self::Rocdl => "rocdl",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::AArch64 => "aarch64",
        }
    }
}

impl FromStr for Target {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let found = Self::ALL.into_iter().find(|target| target.name() == name);
        found.ok_or_else(|| format!("expected one of {}", Self::ALL.map(Self::name).join(", ")))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
