"""The loops that upstream's `tosa-to-linalg` makes, fused and optimized by Clang, on one thread."""

import ctypes
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.graph import Graph, Shape, Value
from bench.peers import Program, aligned_inputs, buffer_for
from bench.to_mlir import resize_parameters

TOOLS = Path(os.environ.get("MLIR_SYS_220_PREFIX", "/usr/lib/llvm-22")) / "bin"
PASSES = [
    "func.func(tosa-to-linalg,tosa-to-arith,tosa-to-tensor)",
    "canonicalize",
    "linalg-fuse-elementwise-ops",
    "cse",
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map}",
    "buffer-results-to-out-params{hoist-static-allocs modify-public-functions}",
    "buffer-deallocation-pipeline",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "loop-invariant-code-motion",
    "convert-scf-to-cf",
    "convert-func-to-llvm{use-bare-ptr-memref-call-conv}",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
# TOSA has no unsigned arithmetic, so bytes travel as i8.
ELEMENTS = {"uint8": "i8", "float32": "f32"}
MODES = {"bilinear": "BILINEAR", "nearest": "NEAREST_NEIGHBOR"}


def load(graph: Graph, threads: int) -> Program:
    text = _Function(graph).module().encode()
    with TemporaryDirectory() as folder:
        library = f"{folder}/model.so"
        for tool, *options in (
            ["mlir-opt", f"--pass-pipeline=builtin.module({','.join(PASSES)})"],
            ["mlir-translate", "--mlir-to-llvmir"],
            ["clang", "-O3", "-march=native", "-w", "-shared", "-fPIC", "-xir", "-", "-o", library],
        ):
            text = subprocess.check_output([TOOLS / tool, *options], input=text)
        function = ctypes.CDLL(library).model

    buffers = [*aligned_inputs(graph), buffer_for(graph.result)]
    pointers = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]
    return Program(lambda: function(*pointers), lambda _: buffers[-1], borrowed=buffers)


@dataclass(frozen=True)
class _Name:
    name: str
    type: str


@dataclass
class _Function:
    graph: Graph
    lines: list[str] = field(default_factory=list)

    def module(self) -> str:
        inputs = [_Name(f"%{self.graph.name(x)}", self.type(x)) for x in self.graph.inputs]
        result = self.graph.evaluate(inputs, self.compute)
        parameters = ", ".join(f"{each.name}: {each.type}" for each in inputs)
        head = f"func.func @model({parameters}) -> {result.type} {{"
        return "\n".join([head, *self.lines, f"return {result.name} : {result.type}", "}"])

    def compute(self, value: Value, operands: list[_Name]) -> _Name:
        result = self.type(value)
        if value.op == "constant":
            return self.constant(f'"0x{value.data.tobytes().hex()}"', result)
        if value.resize and (value.resize.mode == "nearest" or value.dtype == np.float32):
            for entries in resize_parameters(value.operands[0].shape, value.resize).values():
                values = f"values = dense<{entries}> : tensor<{len(entries)}xindex>"
                operands.append(self.op("const_shape", [], f"!tosa.shape<{len(entries)}>", values))
            mode = f"mode = #tosa.resize_mode<{MODES[value.resize.mode]}>"
            return self.op("resize", operands, result, mode)
        if value.op == "astype":
            wide = self.op("cast", operands, self.type(value, "i32"))
            if value.operands[0].dtype == np.uint8:
                mask = self.constant("255", "tensor<1x1x1x1xi32>")
                wide = self.op("bitwise_and", [wide, mask], wide.type)
            return self.op("cast", [wide], result)
        if value.op == "round" and self.graph.result.operands == (value,):
            # The cast that follows rounds to nearest.
            return operands[0]
        if value.op == "divide":
            reciprocal = self.op("reciprocal", operands[1:], operands[1].type)
            shift = self.constant("0", "tensor<1xi8>")
            return self.op("mul", [operands[0], reciprocal, shift], result)
        if value.op in ("add", "subtract"):
            return self.op(value.op[:3], operands, result)
        raise NotImplementedError(value.op)

    def op(self, name: str, operands: list[_Name], result: str, attributes: str = "") -> _Name:
        names, types = ", ".join(x.name for x in operands), ", ".join(x.type for x in operands)
        text = f'"tosa.{name}"({names}) {{{attributes}}} : ({types}) -> {result}'
        self.lines.append(f"%{len(self.lines)} = {text}")
        return _Name(f"%{len(self.lines) - 1}", result)

    def constant(self, literal: str, result: str) -> _Name:
        return self.op("const", [], result, f"values = dense<{literal}> : {result}")

    def type(self, value: Value, element: str = "") -> str:
        """Ranks are made equal, and planar 1CHW data becomes CHW1: the same bytes."""
        shape: Shape = (1,) * (len(self.graph.result.shape) - len(value.shape)) + value.shape
        if any(other.resize and other.resize.planar for other in self.graph.values):
            shape = (*shape[1:], 1)
        return f"tensor<{'x'.join([*map(str, shape), element or ELEMENTS[value.dtype.name]])}>"
