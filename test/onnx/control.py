# RUN: %python %s
"""Functions, branches, loops and sequences agree with ONNX Runtime."""

import numpy as np
from harness import refusal
from onnx_models import agree, command, save

x = np.random.default_rng(0).standard_normal((4, 3), np.float32)

FUNCTIONS = """
g (float[n, 3] x) => (float[] a, float[] b, float[] c) {
  [first] a = local.outer<slope = 0.25>(x)
  b = local.leaky(x)
  low = Constant<value_float = 0.5>()
  c = local.leaky<slope = 2.0>(x, low)
}
<domain: "local", opset_import: ["": 21, "local": 1]>
outer <slope> (x) => (y) {
  [inner] t = local.leaky<slope: float = @slope>(x)
  y = Add(t, x)
}
<domain: "local", opset_import: ["": 21]>
leaky <slope: float = 0.125> (x, low) => (y) {
  [bend] t = LeakyRelu<alpha: float = @slope>(x)
  y = Clip(t, low)
}"""
agree(FUNCTIONS, [x])
assert 'loc("first/inner/bend")' in command("import", save(FUNCTIONS))

# The branches see outer names, nest, and give different extents.
BRANCHES = """
g (float[n, 3] x, bool a, bool[1] b) => (float[] y) {
  y = If(a) <
    then_branch = t () => (float[] z) {
      z = If(b) <
        then_branch = tt () => (float[] w) { w = Concat<axis = 0>(x, x) },
        else_branch = te () => (float[] w) { w = Identity(x) }>
    },
    else_branch = e () => (float[] z) <float[1, 3] k = {1, 2, 3}> { z = Neg(k) }>
}"""
for a, b in [(True, True), (True, False), (False, True)]:
    agree(BRANCHES, [x, a, [b]], *["--no-specialize"] * b)

# A condition on a shape is decided while importing, even between ranks.
ON_SHAPE = """
g (float[n, m] x) => (float[] y) <int64[1] one = {1}, int64[1] zero = {0}> {
  n = Shape<end = 1>(x)
  is_one = Equal(n, one)
  [choice] y = If(is_one) <
    then_branch = t () => (float[] z) { z = Squeeze(x, zero) },
    else_branch = e () => (float[] z) { z = Identity(x) }>
}"""
agree(ON_SHAPE, [x[:1]])
message = refusal(save(ON_SHAPE), [x], "--no-specialize")
assert "'choice'" in message and "known while compiling" in message, message

# It ends at its limit or at its condition, and one of its states grows.
LOOP = """
g (float[n, 3] x, int64 limit, bool starts) => (float[] last, float[] pile, float[] sums) {
  last, pile, sums = Loop(limit, starts, x, x) <body = b (
    int64 i, bool unused, float[] now, float[] so_far
  ) => (bool more, float[] next, float[] longer, float[] sum) <float bound = {40}> {
    step = CastLike(i, now)
    next = Add(now, step)
    longer = Concat<axis = 0>(so_far, next)
    sum = ReduceSum<keepdims = 0>(next)
    more = Less(sum, bound)
  }>
}"""
agree(LOOP, [x, 100, True])
agree(LOOP, [x, 2, True], "--no-specialize")
agree(LOOP, [x, 5, False])

SCAN = """
g (float[n, m] x, float[n] start) => (float[] last, float[] all) {
  last, all = Scan(start, x, x) <
    num_scan_inputs = 2, scan_input_axes = [1, -1], scan_input_directions = [1, 0],
    scan_output_axes = [-1], scan_output_directions = [1],
    body = b (float[] old, float[] u, float[] v) => (float[] new, float[] shown) {
      product = Mul(old, u)
      new = Add(product, v)
      shown = Tanh(new)
    }>
}"""
agree(SCAN, [x, x[:, 0]], "--no-specialize")

SEQUENCES = """
g (float[4, 3] x) => (float[] row, float[] joined, int64[] count) <int64 at = {-2}> {
  rows = SplitToSequence<keepdims = 0>(x)
  row = SequenceAt(rows, at)
  fewer = SequenceErase(rows, at)
  more = SequenceInsert(fewer, row)
  joined = ConcatFromSequence<axis = -1, new_axis = 1>(more)
  count = SequenceLength(fewer)
}"""
agree(SEQUENCES, [x])

MAP = """
g (float[4, 3] x, float[3] bias) => (float[] sums, float[] products) {
  rows = SplitToSequence<keepdims = 0>(x)
  a, b = SequenceMap(rows, bias, rows) <
    body = b (float[3] u, float[3] v, float[3] w) => (float[3] sum, float[3] product) {
      sum = Add(u, v)
      product = Mul(sum, w)
    }>
  sums = ConcatFromSequence<axis = 0>(a)
  products = ConcatFromSequence<axis = 1, new_axis = 1>(b)
}"""
agree(MAP, [x, x[0]])
