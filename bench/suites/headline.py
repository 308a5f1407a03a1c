"""The two workloads that the README quotes, against every peer."""

from functools import partial

import numpy as np

from bench.case import FERROLECT, FERROLECT_LIBRARY, Case, Form, Setting, Workload
from bench.graph import Graph, Shape, apply, argument, constant
from bench.peers import COMPILERS
from bench.suites import SIZES
from bench.suites.resize import BILINEAR_TOLERANCE, Job

GROUP = "Headline"
TARGET = 2.0


def cases(_: Setting) -> list[Case]:
    gelu = [Case(GROUP, f"bias_gelu/{size}", partial(_bias_gelu, SIZES[size])) for size in SIZES]
    return [*gelu, Case(GROUP, "preprocess", _preprocess)]


def _bias_gelu(shape: Shape) -> Workload:
    normal = np.random.default_rng(0).standard_normal
    x = argument(normal(shape, np.float32)) + constant(normal(shape[-1:], np.float32))
    gelu = x * 0.5 * (apply("tanh", (x + x**3 * 0.044715) * np.sqrt(2 / np.pi)) + 1)
    forms = [
        Form("", Graph(gelu), (FERROLECT, FERROLECT_LIBRARY, *COMPILERS, "numpy")),
        Form("fused Gelu", Graph(apply("gelu", x)), ("onnxruntime",)),
    ]
    return Workload(forms, also_against="fused Gelu")


def _preprocess() -> Workload:
    """The graph of `examples/preprocess.mlir`. Peers may also take the photograph in planes."""
    job = Job("bilinear", 3, (1080, 1920), (224, 224), "normalize")
    peers = (*COMPILERS, "opencv")
    forms = [
        Form("interleaved", job.graph(planar=False), (FERROLECT, FERROLECT_LIBRARY, *peers)),
        Form("planar", job.graph(planar=True), peers),
    ]
    return Workload(forms, BILINEAR_TOLERANCE)
