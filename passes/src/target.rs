//! The CPU architectures that code is generated for.

use ferrolect_scalar::Target;
use std::fmt;
use std::str::FromStr;

/// A set of vector instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// x86-64 with AVX2, FMA and F16C.
    Avx2,
    /// x86-64 with AVX-512 F, CD, BW, DQ and VL.
    Avx512,
    /// 64-bit Arm with Neon.
    AArch64,
}

impl Architecture {
    pub(crate) const HELP: &str =
        "The vector instructions to use: avx2, avx512 or aarch64; by default the host's";

    /// The best that a CPU with these LLVM features has.
    pub fn with_features(has: impl Fn(&str) -> bool) -> Option<Self> {
        let needs: [(_, &[_]); 3] = [
            (Self::Avx512, &["avx512f", "avx512cd", "avx512bw", "avx512dq", "avx512vl"]),
            (Self::Avx2, &["avx2", "fma", "f16c"]),
            (Self::AArch64, &["neon"]),
        ];
        needs
            .into_iter()
            .find(|(_, features)| features.iter().all(|feature| has(feature)))
            .map(|found| found.0)
    }

    /// Where its intrinsic rules are registered.
    pub fn rules(self) -> Target {
        match self {
            Self::Avx2 => Target::Avx2,
            Self::Avx512 => Target::Avx512,
            Self::AArch64 => Target::AArch64,
        }
    }

    pub(crate) fn vector_bytes(self) -> usize {
        match self {
            Self::Avx2 => 32,
            Self::Avx512 => 64,
            Self::AArch64 => 16,
        }
    }

    pub(crate) fn vector_registers(self) -> usize {
        if self == Self::Avx2 { 16 } else { 32 }
    }

    /// Whether it has masked loads and stores of elements of this size.
    pub(crate) fn masks(self, element_bytes: usize) -> bool {
        self == Self::Avx512 || self == Self::Avx2 && element_bytes >= 4
    }

    /// Arm's cores notice whole lines being written, and stop reading them in first.
    pub(crate) fn has_streaming_stores(self) -> bool {
        self != Self::AArch64
    }
}

impl Default for Architecture {
    /// The host's.
    fn default() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx512vl") && is_x86_feature_detected!("avx512bw") {
            return Self::Avx512;
        }
        if cfg!(target_arch = "aarch64") { Self::AArch64 } else { Self::Avx2 }
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.rules().fmt(formatter)
    }
}

impl FromStr for Architecture {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        [Self::Avx2, Self::Avx512, Self::AArch64]
            .into_iter()
            .find(|known| known.rules().name() == name)
            .ok_or("expected avx2, avx512 or aarch64")
    }
}
