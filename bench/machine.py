"""What the machine is, and the least time in which it could do a workload."""

import json
import platform
import re
import subprocess
from dataclasses import dataclass
from math import prod
from pathlib import Path

from bench.graph import Graph, Value
from bench.isa import capped_cpu
from bench.layers import LAYERS, multiply_adds

EMPTY_MODEL = "func.func @main() { return }"


def processor() -> str:
    """Its name, and the widest vector instructions in use."""
    description = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", description)
    sets = {"avx512f": "AVX-512", "avx2": "AVX2", "asimd": "Neon"}
    widest = next((sets[flag] for flag in sets if flag in description.split()), "")
    return f"{name[1] if name else platform.machine()}, {'AVX2' if capped_cpu() else widest}"


@dataclass(frozen=True)
class Peaks:
    """As `ferrolect bench --profile` measures them."""

    gflops: float
    gb_per_s: list[tuple[int, float]]

    @staticmethod
    def measure(ferrolect: Path, threads: int, scratch: Path) -> "Peaks":
        model = scratch / "empty.mlir"
        model.write_text(EMPTY_MODEL)
        options = ["--threads", str(threads), "--runs", "1", "--profile", "--json"]
        profile = json.loads(subprocess.check_output([ferrolect, "bench", model, *options]))
        return Peaks(profile["profile"]["peak_gflops"], profile["profile"]["peak_gb_per_s"])

    def floor_us(self, graph: Graph) -> float:
        """Counts only the bytes that must move once, and the multiply-adds of direct products."""
        size = _bytes(graph)
        rate = min(rate for footprint, rate in self.gb_per_s if footprint <= max(size, 2**14))
        return max(size / rate, 2 * _multiply_adds(graph) / self.gflops) / 1e3


def _bytes(graph: Graph) -> int:
    def needed(leaf: Value) -> int:
        """A resize or a gather reads no more than a few elements for each that it gives."""
        resize = next((value.resize for value in graph.values if value.resize), None)
        if leaf.op == "input" and resize and not resize.antialias:
            taps = {"nearest": 1, "bilinear": 4, "cubic": 16}[resize.mode]
            return min(leaf.bytes, taps * prod(graph.result.shape) * leaf.dtype.itemsize)
        return min(leaf.bytes, graph.result.bytes) if graph.result.op == "take" else leaf.bytes

    return graph.result.bytes + sum(needed(value) for value in graph.values if not value.operands)


def _multiply_adds(graph: Graph) -> int:
    if graph.network:
        return int(graph.result.attributes["multiply_adds"])
    return sum(
        multiply_adds(LAYERS[value.op].onnx, *(v.shape for v in (value, *value.operands[:2])))
        for value in graph.values
        if value.op in ("matmul", "conv")
    )
