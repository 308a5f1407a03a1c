//! Whether this CPU has the instructions that a library was compiled to use.

use crate::Error;

macro_rules! detectable {
    ($detect:ident: [$($same:tt)*] $($llvm:literal => $rust:tt)*) => {
        /// Whether this CPU has a feature, by LLVM's name. `None` if the runtime cannot tell.
        pub fn detect(feature: &str) -> Option<bool> {
            match feature {
                $($same => Some(std::arch::$detect!($same)),)*
                $($llvm => Some(std::arch::$detect!($rust)),)*
                _ => None,
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
detectable! {
    is_x86_feature_detected:
    ["avx" "avx2" "avx512bf16" "avx512bitalg" "avx512bw" "avx512cd" "avx512dq" "avx512f"
    "avx512fp16" "avx512ifma" "avx512vbmi" "avx512vbmi2" "avx512vl" "avx512vnni"
    "avx512vp2intersect" "avx512vpopcntdq" "avxifma" "avxneconvert" "avxvnni" "avxvnniint16"
    "avxvnniint8" "bmi2" "f16c" "fma" "gfni" "lzcnt" "movbe" "sse4a" "tbm"]
    "bmi" => "bmi1"
}

#[cfg(target_arch = "aarch64")]
detectable! {
    is_aarch64_feature_detected:
    ["bf16" "dotprod" "i8mm" "neon" "rdm" "sha3" "sve" "sve2"]
    "complxnum" => "fcma" "fp16fml" => "fhm" "fullfp16" => "fp16"
}

/// Fails unless this CPU has all `features`, which are separated by spaces.
pub(crate) fn require(features: &str) -> Result<(), Error> {
    let is_missing = |feature: &&str| detect(feature) != Some(true);
    let missing: Vec<_> =
        features.split_whitespace().filter(is_missing).map(String::from).collect();
    missing.is_empty().ok_or(Error::UnsupportedCpu { missing })
}
