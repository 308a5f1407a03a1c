"""Graphs whose sizes reach each of the GPU's schedules. Random graphs are too small for most."""

import numpy as np
from differential.nodes import Node, apply, leaf
from differential.reference import RULES
from harness import DTYPES


def exact(op, *operands, **attributes):
    """For small whole numbers, whose sums are exact in any order. No lost term can then hide."""
    result = RULES[op](*operands, **attributes)
    return Node(result.value, np.zeros(result.shape), op, operands, attributes, (result,))


def graphs():
    generator = np.random.default_rng(0)

    def whole(*shape, element="f32", op="input"):
        return leaf(generator.choice([-2, -1, 1, 2], shape).astype(DTYPES[element]), op)

    def normal(*shape, element="f32"):
        return leaf(generator.normal(size=shape).astype(DTYPES[element]))

    def weight(*shape):
        return whole(*shape, op="constant")

    def turned(x, *axes):
        return apply("permute_dims", x, axes=list(axes))

    def conv(x, filters, **placement):
        return exact("relu", exact("conv2d", x, filters, **placement))

    padded = {"padding": [1, 1, 1, 1]}
    products = [
        exact("add", exact("matmul", whole(67, 35), whole(35, 45)), whole(45)),
        exact("matmul", whole(32, 512), weight(512, 36)),
        exact("matmul", turned(whole(2, 20, 24), 0, 2, 1), turned(whole(2, 18, 20), 0, 2, 1)),
        exact("matmul", whole(9, 0), whole(0, 9)),
        *(
            exact("matmul", whole(20, 24, element=own), whole(24, 18, element=own))
            for own in ["f16", "f64", "i32", "i64"]
        ),
        conv(conv(whole(1, 3, 9, 9), weight(16, 3, 3, 3), **padded), weight(8, 16, 3, 3), **padded),
        conv(whole(2, 128, 6, 6), weight(16, 64, 3, 3), strides=[2, 1], groups=2),
    ]
    rows = [
        *(apply("softmax", normal(*shape)) for shape in [(5, 17), (3, 768), (2, 1030), (1, 16900)]),
        apply("softmax", normal(3, 200, element="bf16")),
        apply("layer_norm", normal(3, 300, element="f64"), normal(300, element="f64")),
        apply("layer_norm", normal(2, 5, 12), normal(5, 1), axes=[1, 2]),
    ]
    reductions = [
        exact("sum", whole(40_003)),
        apply("max", normal(2, 33_000), axes=[1]),
        exact("sum", whole(1100, 36), axes=[0]),
        exact("mean", whole(6, 5, 40), axes=[0, 2]),
        exact("matmul", whole(1, 256), weight(256, 44)),
        apply("argmax", normal(3, 500)),
        *(exact("sum", whole(3, 200, element=own), axes=[1]) for own in ["i8", "i64", "f16"]),
    ]
    stacks = [
        turned(whole(37, 70), 1, 0),
        turned(whole(2, 72, 13, element="f16"), 0, 2, 1),
        exact("add", whole(9, 132), whole(132)),
    ]
    return [[result] for result in products + rows + reductions + stacks]
