"""Runs MLIR in upstream dialects with nothing but upstream's `mlir-opt` and `mlir-runner`."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
from harness import DTYPES, RefusedError, tensor

TOSA_TO_LINALG = "func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),cse"
TO_LLVM = [
    "one-shot-bufferize{bufferize-function-boundaries"
    " function-boundary-type-conversion=identity-layout-map}",
    "convert-linalg-to-loops",
    "expand-strided-metadata",
    "lower-affine",
    "arith-expand{include-bf16}",
    "convert-scf-to-cf",
    "convert-to-llvm",
    "convert-math-to-libm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
TENSOR = re.compile(r"(tensor<((?:[\d?]+x)*)(\w+)>)( \{graph.unsigned\})?")


def _pipe(command, text):
    process = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    if process.returncode:
        raise RefusedError((process.stdout[-300:] + process.stderr).decode(errors="replace"))
    return process.stdout


def transform(tool, passes, module):
    """`module` after `mlir-opt` or `ferrolect-opt` has run these passes."""
    return _pipe([tool, f"--pass-pipeline=builtin.module({passes})"], module).decode()


def _dump(name, spelling, rank, item_size):
    """Writes the bytes of a tensor to standard output."""
    buffer = spelling.replace("tensor", "memref")
    lines = [f"{name}.size0 = arith.constant {item_size} : index"]
    for axis in range(rank):
        lines += [
            f"{name}.axis{axis} = arith.constant {axis} : index",
            f"{name}.extent{axis} = tensor.dim {name}, {name}.axis{axis} : {spelling}",
            f"{name}.size{axis + 1} = arith.muli {name}.size{axis}, {name}.extent{axis} : index",
            f"func.call @write_index({name}.extent{axis}) : (index) -> ()",
        ]
    return [
        *lines,
        f"{name}.buffer = bufferization.to_buffer {name} read_only : {spelling} to {buffer}",
        f"{name}.at = memref.extract_aligned_pointer_as_index {name}.buffer : {buffer} -> index",
        f"func.call @write(%stdout, {name}.at, {name}.size{rank}) : (i32, index, index) -> ()",
    ]


HELPERS = """
func.func private @write(i32, index, index)
func.func private @write_index(%value: index) {
  %stdout = arith.constant 1 : i32
  %size = arith.constant 8 : index
  %buffer = memref.alloca() : memref<index>
  memref.store %value, %buffer[] : memref<index>
  %at = memref.extract_aligned_pointer_as_index %buffer : memref<index> -> index
  func.call @write(%stdout, %at, %size) : (i32, index, index) -> ()
  return
}
"""


def _dtype(element, unsigned):
    return np.dtype(DTYPES.get("u" * bool(unsigned) + element, np.int64))


def _driver(arguments, results, inputs):
    lines = ["func.func @driver() {", "%stdout = arith.constant 1 : i32"]
    for index, (array, (spelling, _, element, _)) in enumerate(zip(inputs, arguments, strict=True)):
        data = str(array.tolist()).lower() if element == "i1" else f'"0x{array.tobytes().hex()}"'
        static = tensor(array.shape, element)
        lines += [
            f"%constant{index} = arith.constant dense<{data}> : {static}",
            f"%a{index} = tensor.cast %constant{index} : {static} to {spelling}",
        ]
    names = [
        ", ".join(f"%{p}{i}" for i in range(len(x))) for p, x in (("a", inputs), ("r", results))
    ]
    types = [", ".join(each[0] for each in side) for side in (arguments, results)]
    lines.append(f"{names[1]} = func.call @main({names[0]}) : ({types[0]}) -> ({types[1]})")
    for index, (spelling, extents, element, unsigned) in enumerate(results):
        lines += _dump(
            f"%r{index}", spelling, extents.count("x"), _dtype(element, unsigned).itemsize
        )
    return "\n".join([*lines, "return", "}", HELPERS])


def run(module, inputs):
    """The results of `@main` in a printed module that holds linalg on tensors."""
    signature = re.search(r"func.func @main(.*)", module)[1]
    arguments, results = map(TENSOR.findall, signature.split(") ->"))
    # mlir-runner does not know TOSA's attributes.
    module = re.sub(r"attributes \{tosa.target_env[^}]*\}", "", module)
    whole = module[: module.rindex("}")] + _driver(arguments, results, inputs) + "}"
    lowered = transform("mlir-opt", ",".join(TO_LLVM), whole)
    runner = Path(shutil.which("mlir-runner")).resolve()
    bf16_support = f"--shared-libs={runner.parents[1]}/lib/libmlir_float16_utils.so"
    output = _pipe([runner, "-e", "driver", "--entry-point-result=void", bf16_support], lowered)

    arrays = []
    for _, extents, element, unsigned in results:
        shape = np.frombuffer(output, np.int64, extents.count("x"))
        array = np.frombuffer(output, _dtype(element, unsigned), shape.prod(), shape.nbytes)
        output = output[shape.nbytes + array.nbytes :]
        # An i48 fills only six of its eight bytes.
        arrays.append((array << 16 >> 16 if element == "i48" else array).reshape(shape))
    return arrays
