# RUN: %python %s
"""Small networks give NumPy's values, and copy only where a layout really changes."""

import re

import harness
import numpy as np
from differential import ways
from differential.nodes import apply, apply_all, leaf
from differential.text import Module

RANDOM = np.random.default_rng(0)
PASSES = [
    "ferrolect-to-linalg",
    "ferrolect-check-bounds",
    "ferrolect-propagate-layouts",
    "ferrolect-fuse{reductions=true}",
    "ferrolect-bufferize",
    "ferrolect-elide-copies",
]


def data(*shape, op="input", scale=1.0):
    return leaf(RANDOM.normal(0, scale, shape).astype(np.float32), op)


def weights(*shape, fan_in=1):
    return data(*shape, op="constant", scale=0.5 * fan_in**-0.5)


def permute(x, *axes):
    return apply("permute_dims", x, axes=list(axes))


def conv(x, filters, size=3, stride=1):
    weight = weights(filters, x.shape[1], size, size, fan_in=x.shape[1] * size**2)
    sums = apply("conv2d", x, weight, strides=[stride] * 2, padding=[size // 2] * 4)
    return apply("add", sums, weights(filters, 1, 1))


def relu(x):
    return apply("relu", x)


def linear(x, features):
    product = apply("matmul", x, weights(x.shape[-1], features, fan_in=x.shape[-1]))
    return apply("add", product, weights(features))


def residual(batch):
    x = relu(conv(data(batch, 3, 18, 14), 16))
    x = apply("max_pool2d", x, pool_size=[3, 3], strides=[2, 2], padding=[1] * 4)
    x = relu(apply("add", conv(relu(conv(x, 16)), 16), x))
    x = relu(apply("add", conv(x, 24, stride=2), conv(x, 24, size=1, stride=2)))
    return linear(apply("mean", x, axes=[2, 3]), 5)


def u_net(batch):
    skip = relu(conv(data(batch, 3, 8, 12), 16))
    x = relu(conv(apply("avg_pool2d", skip, pool_size=[2, 2], strides=[2, 2]), 32))
    x = apply("resize", permute(x, 0, 2, 3, 1), (4, 2, 4, 2), (-1, -1), (1, 1), mode="bilinear")
    return permute(conv(apply("concat", skip, permute(x, 0, 3, 1, 2), axis=1), 4), 0, 2, 3, 1)


def attention(batch):
    x = data(batch, 7, 32)
    q, k, v = (
        permute(apply("reshape", linear(x, 32), (batch, 7, 2, 16)), 0, 2, 1, 3) for _ in "qkv"
    )
    scores = apply("matmul", q, apply("multiply", permute(k, 0, 1, 3, 2), weights()))
    mixed = permute(apply("matmul", apply("softmax", scores), v), 0, 2, 1, 3)
    return linear(apply("reshape", mixed, (batch, 7, 32)), 32)


def joint_projection(batch):
    """Slices of one product are the operands of the next."""
    halves = apply_all("split", linear(data(batch, 7, 32), 64), (32, 32), axis=2)
    q, k = (apply("reshape", half, (batch, 7, 2, 16)) for half in halves)
    return apply("matmul", permute(q, 0, 2, 1, 3), permute(k, 0, 2, 3, 1))


def patches(batch):
    x = conv(permute(data(batch, 6, 4, 3), 0, 3, 1, 2), 16, size=1)
    x = apply("group_norm", x, weights(16), weights(16), num_groups=4)
    return linear(permute(apply("reshape", x, (batch, 16, 24)), 0, 2, 1), 8)


def copies(module):
    text = harness.optimize(module, f"--pass-pipeline=builtin.module({','.join(PASSES)})")
    return len(re.findall(r"%out: f32\):\s+linalg.yield %in |load .*\s+linalg.yield", text))


# The one copy of a convolutional network makes its input channels-last.
COPIES = {residual: 1, u_net: 1, attention: 0, joint_projection: 0, patches: 0}
graphs = {}
for network, expected in COPIES.items():
    for batch in (1, 2):
        name, result = f"{network.__name__} of {batch}", network(batch)
        module = str(Module([[result]], "static"))
        assert copies(module) == expected, (name, copies(module))
        if network in (residual, u_net):
            assert copies(module.replace("tensor<2x", "tensor<?x")) == expected, name
        graphs[name] = [result]
ways.check(graphs, ["static:threads", "dynamic:host"])
