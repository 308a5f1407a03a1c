"""Ferrolect as a contender, driven through its command line."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.contender import ContenderError
from bench.graph import Array, Graph
from bench.to_mlir import to_mlir

FEWEST_RUNS = 5


class Ferrolect:
    def __init__(self, binary: Path, threads: int, dynamic: bool, scratch: Path) -> None:
        self.call_overhead_us = 0.0
        self.compile_ms: float | None = None
        self._binary = binary
        self._options = ["--threads", str(threads), *(["--no-specialize"] if dynamic else [])]
        self._dynamic = dynamic
        self._folder = TemporaryDirectory(dir=scratch)
        self._arguments: list[str | Path] = []
        self._estimate_us = 0.0

    def load(self, graph: Graph) -> Array:
        folder = Path(self._folder.name)
        module, inputs = to_mlir(graph, self._dynamic)
        (folder / "model.mlir").write_text(module)
        self._arguments = [folder / "model.mlir", *self._options]
        for index, array in enumerate(inputs):
            np.save(folder / f"input{index}.npy", array)
            self._arguments += ["-i", folder / f"input{index}.npy"]

        self._invoke("run", "-o", folder / "result.npy")
        self.compile_ms = None
        self._estimate_us = self._bench(FEWEST_RUNS)
        result: Array = np.load(folder / "result.npy")
        return result.reshape(graph.result.shape)

    def time(self, seconds: float) -> float:
        return self._bench(max(FEWEST_RUNS, round(seconds * 1e6 / self._estimate_us)))

    def close(self) -> None:
        self._folder.cleanup()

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
