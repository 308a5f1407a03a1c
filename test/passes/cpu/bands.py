# RUN: %python %s
"""Attention that is large enough runs in bands, and gives NumPy's values however it is masked."""

import re

import harness
import numpy as np
from harness import DTYPES, tensor

PASSES = "--ferrolect-to-linalg --ferrolect-propagate-layouts --ferrolect-fuse=reductions"
PASSES += " --ferrolect-bufferize --ferrolect-generate-cpu"
random = np.random.default_rng(0)


def expected(query, key, value, bias=0.0, *, is_causal):
    q, k, v = (x.astype(float).swapaxes(1, 2) for x in (query, key, value))
    scores = q @ k.swapaxes(2, 3) / q.shape[3] ** 0.5 + bias
    if is_causal:
        scores = np.where(np.tri(*scores.shape[2:], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(3, keepdims=True))
    return (weights @ v / weights.sum(3, keepdims=True)).swapaxes(1, 2)


# The batch, queries, keys and heads; then the bias's shape, and the causal mask.
for element, tolerance, (batch, queries, keys, heads), bias, is_causal in [
    ("f32", 1e-5, (1, 263, 301, 3), None, True),
    ("f32", 1e-5, (2, 131, 257, 4), (2, 1, 1, 257), False),
    ("f32", 1e-5, (1, 33, 1900, 3), None, False),
    ("f16", 2e-3, (1, 400, 400, 1), (1, 1, 400, 400), True),
    ("f64", 1e-13, (3, 129, 100, 2), None, False),
]:
    shapes = [(batch, queries, heads, 17), (batch, keys, heads, 17), (batch, keys, heads, 20)]
    inputs = [random.normal(size=own).astype(DTYPES[element]) for own in [*shapes, bias] if own]
    types = [tensor(x.shape, element) for x in inputs]
    names = [f"%x{index}" for index in range(len(inputs))]
    result = tensor((batch, queries, heads, 20), element)
    mask = "{causal_mask = #graph.causal<top_left>}" * is_causal
    module = f"""
    func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
      %y = graph.attention {", ".join(names)} {mask} : ({", ".join(types)}) -> {result}
      return %y : {result}
    }}"""
    generated = harness.optimize(module, *PASSES.split())
    assert not re.search(rf"memref.alloc\(.*x{queries}x{keys}xf", generated), module
    [actual] = harness.run(module, inputs, "--threads", "3", results=1)
    np.testing.assert_allclose(actual, expected(*inputs, is_causal=is_causal), 0, tolerance)
