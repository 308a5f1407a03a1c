"""What is timed on a GPU. Where memory sets the pace, the tensors are several times its cache."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench.graph import Graph, Shape, Value, apply, argument, layer
from bench.suites import activations, spelled, weights
from bench.suites.chains import erf_gelu
from bench.suites.resize import Job
from bench.suites.rows import OPS

LARGE = (16384, 4096)


@dataclass(frozen=True)
class Workload:
    name: str
    build: Callable[[], Value]
    tolerance: float = 1e-5
    is_bound_by_memory: bool = True


def _multiply_add(dtype: type) -> Value:
    a, b, c = (argument(activations(LARGE, seed=seed).data.astype(dtype)) for seed in range(3))
    return a * b + c


def _bias_gelu(shape: Shape, varying: Shape = ()) -> Value:
    return erf_gelu(activations(shape, varying) + activations(shape[-1:], seed=1))


def _silu() -> Value:
    x = activations(LARGE)
    return x * apply("sigmoid", x)


def _scale_channels() -> Value:
    scale, shift = (activations((1, 256, 1, 1), seed=seed) for seed in (1, 2))
    return apply("maximum", activations((64, 256, 57, 57)) * scale + shift, 0)


def _transpose(shape: Shape, order: Shape) -> Value:
    return layer("transpose", activations(shape), perm=order)


def _resize(job: Job, planar: bool = False) -> Workload:
    return Workload(job.name + "/planar" * planar, lambda: job.graph(planar).result)


def _reduce(op: str, shape: Shape, varying: Shape = (), tolerance: float = 1e-5) -> Workload:
    name = f"{op}/{spelled(shape)}" + "/dynamic" * bool(varying)
    return Workload(name, lambda: OPS[op](activations(shape, varying)), tolerance)


def _dense(rows: int, depth: int, columns: int) -> Workload:
    def build() -> Value:
        product = layer("matmul", activations((rows, depth)), weights((depth, columns), depth))
        return apply("maximum", product + weights((columns,)), 0)

    return Workload(f"matmul/{rows}x{depth}x{columns}", build, 1e-4, is_bound_by_memory=False)


def _convolution(shape: Shape, filters: int, window: int, stride: int, groups: int = 1) -> Workload:
    def build() -> Value:
        taps = (shape[1] // groups, window, window)
        operands = weights((filters, *taps), int(np.prod(taps))), weights((filters,))
        geometry = {"strides": [stride] * 2, "pads": [window // 2] * 4, "group": groups}
        return apply("maximum", layer("conv", activations(shape), *operands, **geometry), 0)

    kind = "depthwise" if groups > 1 else "conv"
    name = f"{kind}/{window}x{window}s{stride}/{spelled(shape)}-{filters}"
    return Workload(name, build, 1e-4, is_bound_by_memory=False)


def _attention(shape: Shape) -> Value:
    queries, keys, values = (activations(shape, seed=seed) for seed in range(3))
    scores = layer("matmul", queries, layer("transpose", keys, perm=(0, 2, 1))) * shape[-1] ** -0.5
    return layer("matmul", layer("softmax", scores, axis=-1), values)


def is_dynamic(graph: Graph) -> bool:
    return any(value.attributes.get("varying") for value in graph.inputs)


WORKLOADS = [
    Workload("multiply_add/f32", partial(_multiply_add, np.float32)),
    Workload("multiply_add/f16", partial(_multiply_add, np.float16), 1e-2),
    Workload("bias_gelu/16384x4096", partial(_bias_gelu, LARGE)),
    Workload("bias_gelu/16381x4099", partial(_bias_gelu, (16381, 4099))),
    Workload("bias_gelu/16384x4096/dynamic", partial(_bias_gelu, LARGE, (0, 1))),
    Workload("silu/16384x4096", _silu),
    Workload("scale_channels/64x256x57x57", _scale_channels),
    Workload("transpose/16384x4096", partial(_transpose, LARGE, (1, 0))),
    Workload("transpose/64x255x57x57", partial(_transpose, (64, 255, 57, 57), (0, 2, 3, 1))),
    *(
        _resize(Job(mode, n, (4096, 4096 // n), (8192, 4096 // n * 2)))
        for mode in ("nearest", "bilinear")
        for n in (1, 3, 64)
    ),
    _resize(Job("bilinear", 3, (4320, 7680), (2880, 5120))),
    _resize(Job("bilinear", 3, (3000, 4000), (4001, 5333), "normalize")),
    _resize(Job("bilinear", 256, (333, 500), (487, 731)), planar=True),
    _reduce("softmax", (64, 1024, 1024)),
    _reduce("softmax", (64, 1024, 1024), (1, 2)),
    _reduce("softmax", (1536, 197, 197)),
    _reduce("softmax", (2048, 32000)),
    _reduce("layer_norm", (65536, 768)),
    _reduce("rms_norm", LARGE),
    _reduce("instance_norm", (32, 128, 128, 128)),
    _reduce("sum_rows", LARGE, tolerance=1e-3),
    _reduce("sum_columns", LARGE, tolerance=1e-3),
    _reduce("max_all", LARGE),
    _reduce("argmax", (2048, 32000)),
    _reduce("cumsum", LARGE, tolerance=1e-3),
    _reduce("max_pool", (64, 64, 112, 112)),
    _dense(4096, 4096, 4096),
    _dense(1024, 1024, 1024),
    _dense(197, 3072, 768),
    _dense(1, 4096, 4096),
    _convolution((32, 64, 56, 56), 64, 3, 1),
    _convolution((32, 256, 14, 14), 256, 3, 1),
    _convolution((32, 3, 224, 224), 64, 7, 2),
    _convolution((32, 144, 56, 56), 144, 3, 1, groups=144),
    Workload("attention/32x1024x64", partial(_attention, (32, 1024, 64)), 1e-4, False),
]
