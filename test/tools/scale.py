# RUN: rm -rf %t && mkdir %t && cd %t && %python %s
"""Long chains and large weights compile and run. The costs are printed, and are not checked."""

import argparse
import os
import random
import subprocess
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, save

STEPS = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "bitwise_xor": np.bitwise_xor,
    "negative": np.negative,
    "bitwise_not": np.bitwise_not,
}
WIDTH = 2048


def run(what, model, x):
    np.save("x.npy", x)
    command = ["ferrolect", "run", model, "-i", "x.npy", "-o", "y.npy", "--threads", "1"]
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    assert status == 0
    print(f"{what}: {usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss >> 10} MiB")
    return np.load("y.npy")


def chain(length):
    """Ops on integers, so that every one of them shows in the result."""
    kind = "tensor<8x64xi32>"
    x = value = np.arange(512, dtype=np.int32).reshape(8, 64) * 2 + 1
    lines = [f"!t = {kind}", "func.func @main(%v0: !t) -> !t {"]
    for index, name in enumerate(random.Random(0).choices(list(STEPS), k=length)):
        arity = STEPS[name].nin
        value = STEPS[name](*[value, x][:arity])
        operands, types = ", ".join([f"%v{index}", "%v0"][:arity]), ", ".join(["!t"] * arity)
        lines.append(f"%v{index + 1} = graph.{name} {operands} : ({types}) -> !t")
    Path("chain.mlir").write_text("\n".join([*lines, f"return %v{length} : !t", "}"]))
    np.testing.assert_array_equal(run(f"{length} ops", "chain.mlir", x), value)


def layers(megabytes):
    """Products with matrices that each rotate a row by another distance."""
    count, nodes, weights = megabytes * 2**20 // (4 * WIDTH**2), [], []
    with Path("weights.bin").open("wb") as file:
        for layer in range(count):
            weight = TensorProto(name=f"w{layer}", dims=[WIDTH, WIDTH], data_type=TensorProto.FLOAT)
            weight.data_location = TensorProto.EXTERNAL
            place = {"location": file.name, "offset": file.tell(), "length": 4 * WIDTH**2}
            for key, value in place.items():
                weight.external_data.add(key=key, value=str(value))
            file.write(np.roll(np.eye(WIDTH, dtype=np.float32), layer + 1, axis=1))
            weights.append(weight)
            nodes.append(helper.make_node("MatMul", [f"v{layer}", weight.name], [f"v{layer + 1}"]))
    ends = [[helper.make_tensor_value_info(f"v{n}", 1, [4, WIDTH])] for n in (0, count)]
    save(helper.make_model(helper.make_graph(nodes, "layers", *ends, weights)), "layers.onnx")
    x = np.arange(4 * WIDTH, dtype=np.float32).reshape(4, WIDTH)
    y = run(f"{megabytes} MiB of weights", "layers.onnx", x)
    Path("weights.bin").unlink()
    np.testing.assert_array_equal(y, np.roll(x, count * (count + 1) // 2, axis=1))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--ops", type=int, nargs="*", default=[3000])
parser.add_argument("--megabytes", type=int, nargs="*", default=[48])
options = parser.parse_args()
for length in options.ops:
    chain(length)
for megabytes in options.megabytes:
    layers(megabytes)
