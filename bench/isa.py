"""Holds the contenders to AVX2 on a machine that has more."""

import os

AVX2_CPU = "x86-64-v3"
_VARIABLE = "FERROLECT_BENCH_CPU"
# ONNX Runtime has no such switch.
_PEERS_VARIABLES = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}


def cap_at_avx2() -> None:
    """For the processes that start from now on."""
    os.environ.update(_PEERS_VARIABLES | {_VARIABLE: AVX2_CPU})


def capped_cpu() -> str | None:
    """LLVM's name for the CPU to compile for, unless that is the host's."""
    return os.environ.get(_VARIABLE)
