# RUN: %python %s
"""Symbolic dimensions stay dynamic, shape arithmetic folds, and `run` specializes on values."""

import json
import re

import libraries  # noqa: F401
import numpy as np
from harness import refusal as run_refusal
from onnx_models import agree, command, onnx_runtime, parse, refusal, save

import ferrolect  # isort: skip

random = np.random.default_rng(0)

# As exporters write a split into heads, with a mask that is expanded to suit it.
HEADS = parse("""
g (float[batch, length, 6] x, float[batch, length] mask) => (float[] y)
  <int64 zero = {0}, int64 one = {1}, int64[1] first = {0}, int64[1] ones = {1},
   int64[2] rest = {-1, 3}, int64[2] last = {2, 3}> {
  shape = Shape(x)
  b = Gather(shape, zero)
  l = Gather(shape, one)
  bs = Unsqueeze(b, first)
  ls = Unsqueeze(l, first)
  split = Concat<axis = 0>(bs, ls, rest)
  [heads] heads = Reshape(x, split)
  column = Unsqueeze(mask, last)
  wanted = Concat<axis = 0>(bs, ls, ones, ones)
  spread = Expand(column, wanted)
  masked = Mul(heads, spread)
  count = Mul(bs, ls)
  flat = Concat<axis = 0>(count, rest)
  y = Reshape(masked, flat)
}""")
path = save(HEADS)
text = command("import", path)
assert "-> tensor<?x?x2x3xf32>" in text and 'loc("heads")' in text, text
assert not re.search(r"graph\.(take|concat|constant)|dims\.from_tensor", text), text
pinned = command("import", path, "--shape", "x=2x5x6")
assert "-> (tensor<10x2x3xf32>" in pinned, pinned

command("compile", path, "--emit", "so", "-o", library := path.with_suffix(".so"))
model = ferrolect.Model(library)
for shape in [(1, 1), (3, 5), (2, 17)]:
    x, mask = random.random((*shape, 6), np.float32), random.random(shape, np.float32)
    np.testing.assert_array_equal(model(x, mask), onnx_runtime(HEADS, {"x": x, "mask": mask}))
message = run_refusal(library, [x, mask[:, :4]])
assert re.search(r"'length' is 4 here, but 17", message), message

AXES = """
g (float[2, 3, 4] x, int64[k] axes, float[2, 3, 4] other) => (float[] y) {
  sum = Add(x, other)
  [total] y = ReduceSum<keepdims = 0>(sum, axes)
}"""
x = random.random((2, 3, 4), np.float32)
agree(AXES, [x, [1], x])
agree(AXES, [x, [-1, 0], x], "--no-specialize")
np.save(x_file := path.with_name("x.npy"), x)
np.save(axes_file := path.with_name("axes.npy"), [1])
inputs = ["-i", x_file, "-i", axes_file, "-i", x_file]
assert json.loads(command("bench", save(AXES), *inputs, "--runs=3", "--json"))["runs"] == 3
message = refusal("compile", save(AXES), "--emit", "linalg", "--shape", "axes=1")
assert "'total'" in message and "comes from input 'axes'" in message, message

# A shape that is an input needs no specializing, as long as its length is known.
RESHAPE = "g (float[2, 3, 4] x, int64[2] shape) => (float[] y) { y = Reshape(x, shape) }"
command("compile", save(RESHAPE), "--emit", "so", "-o", library := library.with_stem("reshape"))
for shape, expected in [([0, -1], (2, 12)), ([8, 3], (8, 3))]:
    [actual] = ferrolect.Model(library)(x, np.int64(shape))
    np.testing.assert_array_equal(actual, x.reshape(expected), strict=True)

UNRANKED = "g (float[] x) => (float[] y, float[] y, float[] x) { y = Neg(x) }"
agree(UNRANKED, [x], reference=lambda *_: [-x, -x, x])
assert "--shape" in refusal("import", save(UNRANKED))

# Errors of later passes, and of the call, name the node too.
LOOKUP = "g (float[2, 3, 4] x, int64[1] i) => (float[] y) { [lookup] y = Gather(x, i) }"
assert "node 'lookup'" in run_refusal(save(LOOKUP), [x, np.int64([2])])
