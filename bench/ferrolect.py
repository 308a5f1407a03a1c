"""Ferrolect as a contender, driven through its command line.

`ferrolect run` gives the values, and `ferrolect bench` times the Rust API's `Session::call`, on
code that it compiles or on a library.
"""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np

from bench import memory
from bench.case import FERROLECT_DYNAMIC, FERROLECT_LIBRARY
from bench.contender import ContenderError
from bench.graph import Array, Graph
from bench.isa import capped_cpu
from bench.layers import LAYERS
from bench.to_mlir import to_mlir
from bench.to_onnx import to_onnx

FEWEST_RUNS = 5


class Ferrolect:
    def __init__(self, name: str, binary: Path, threads: int, scratch: Path) -> None:
        self.call_overhead_us = 0.0
        self.compile_ms: float | None = None
        self.run_ms: float | None = None
        self._name, self._binary, self._threads = name, binary, threads
        self._folder = TemporaryDirectory(dir=scratch)
        self._arguments: list[str | Path] = []
        self._inputs: list[Path] = []
        self._estimate_us: float | None = None

    def load(self, graph: Graph) -> Array:
        folder = Path(self._folder.name)
        model, inputs = self._write_model(graph, folder)
        cpu = capped_cpu()
        self._arguments = [model, *(["--cpu", cpu] if cpu else [])]
        if self._name == FERROLECT_DYNAMIC:
            self._arguments.append("--no-specialize")
        if self._name == FERROLECT_LIBRARY:
            shapes = [f"--shape={'x'.join(map(str, array.shape))}" for array in inputs]
            self._invoke("compile", *shapes, "--emit", "so", "-o", folder / "model.so")
            self._arguments = [folder / "model.so"]
        self._arguments += ["--threads", str(self._threads)]
        self._inputs = [folder / f"input{index}.npy" for index in range(len(inputs))]
        for path, array in zip(self._inputs, inputs, strict=True):
            np.save(path, array)
            self._arguments += ["-i", path]

        start = perf_counter()
        self._invoke("run", "-o", folder / "result.npy")
        self.run_ms = (perf_counter() - start) * 1e3
        self.compile_ms = self._estimate_us = None
        result: Array = np.load(folder / "result.npy")
        # NumPy reads bfloat16 back as raw bytes.
        typed = result.view(graph.result.dtype) if result.dtype.kind == "V" else result
        return typed.reshape(graph.result.shape)

    def time(self, seconds: float) -> float:
        self._estimate_us = self._estimate_us or self._bench(FEWEST_RUNS)
        runs = round(seconds * 1e6 / self._estimate_us)
        return self._bench(max(FEWEST_RUNS, runs))

    def peak_mb(self) -> float:
        if self._name == FERROLECT_LIBRARY:
            library = Path(self._folder.name) / "model.so"
            return memory.library_peak_mb(library, self._inputs, self._threads)
        return memory.peak_mb([self._binary.absolute(), "run", *self._arguments])

    def close(self) -> None:
        self._folder.cleanup()

    def _write_model(self, graph: Graph, folder: Path) -> tuple[Path, list[Array]]:
        dynamic, inputs = self._name == FERROLECT_DYNAMIC, [value.data for value in graph.inputs]
        if graph.network:
            return graph.network, inputs
        if any(v.op in LAYERS or (v.resize and v.resize.needs_onnx) for v in graph.values):
            (folder / "model.onnx").write_bytes(to_onnx(graph, dynamic).SerializeToString())
            return folder / "model.onnx", inputs
        module, inputs = to_mlir(graph, dynamic)
        (folder / "model.mlir").write_text(module)
        return folder / "model.mlir", inputs

    def _bench(self, runs: int) -> float:
        report = json.loads(self._invoke("bench", "--runs", str(runs), "--json"))
        # Peers compile once, so this keeps the first figure rather than the best.
        self.compile_ms = self.compile_ms or report["compile_ms"]
        return float(report["median_us"])

    def _invoke(self, command: str, *options: str | Path) -> str:
        line = [self._binary, command, *self._arguments, *options]
        process = subprocess.run(line, capture_output=True, text=True, check=False)
        if process.returncode != 0:
            raise ContenderError(f"exit status {process.returncode}: {process.stderr}")
        return process.stdout
