# RUN: %python %s
"""The identities that `--canonicalize` applies, and those that would change a value.

In each expression `x` and `y` are vectors, `c` is a vector of `i1`, and numbers are scalars.
The name of a type stands for `astype`.
"""

import ast

import graphs
import harness
import numpy as np
import oracle

APPLIED = {
    "f32": {
        "x": [
            *("add(x, -0.0)", "add(-0.0, x)", "subtract(x, 0.0)", "multiply(1, x)"),
            *("multiply(x, 1)", "divide(x, 1)", "power(x, 1)", "maximum(x, x)", "minimum(x, x)"),
            *("negative(negative(x))", "f32(x)", "f32(f64(x))"),
            *("where(c, x, x)", "where(True, x, 2)", "where(False, 2, x)"),
        ],
        "abs(x)": ["abs(abs(x))"],
        "sign(x)": ["sign(sign(x))"],
        "floor(x)": [f"{op}(floor(x))" for op in ["floor", "ceil", "trunc", "round", "nearbyint"]],
    },
    "i16": {
        "x": [
            *("add(0, x)", "subtract(x, 0)", "multiply(x, 1)", "floor_divide(x, 1)"),
            *("left_shift(x, 0)", "right_shift(x, 0)", "bitwise_not(bitwise_not(x))"),
            *("bitwise_and(-1, x)", "bitwise_and(x, x)", "bitwise_or(x, 0)", "bitwise_or(x, x)"),
            *("bitwise_xor(0, x)", "floor(x)", "round(x)", "i16(ui16(x))", "i16(f32(x))"),
        ],
        "splat(0)": ["multiply(x, 0)", "bitwise_and(0, x)", "subtract(x, x)", "bitwise_xor(x, x)"],
        "splat(False)": ["isnan(x)", "isinf(x)"],
        "splat(True)": ["isfinite(x)"],
    },
    "ui8": {"x": ["abs(x)", "bitwise_and(x, 255)", "ui8(bf16(x))"]},
    "i1": {
        "x": [
            *("logical_and(x, True)", "logical_or(False, x)", "logical_xor(x, False)"),
            *("logical_and(x, x)", "logical_not(logical_not(x))", "i1(f16(x))"),
        ],
        "splat(False)": ["logical_and(x, False)", "logical_xor(x, x)"],
    },
}
KEPT = {
    "f32": [
        *("add(x, 0.0)", "subtract(x, -0.0)", "subtract(0.0, x)", "multiply(x, 0.0)"),
        *("subtract(x, x)", "divide(x, x)", "divide(1, x)", "power(1, x)", "floor_divide(x, 1)"),
        *("equal(x, x)", "isnan(x)", "floor(x)", "f32(f16(x))", "f32(i64(x))", "f16(f64(x))"),
        *("log(exp(x))", "reciprocal(reciprocal(x))", "sqrt(square(x))", "add(add(x, 1), 2)"),
        *("negative(subtract(x, y))", "add(multiply(x, y), x)", "where(c, x, y)"),
    ],
    "f16": ["f16(bf16(x))"],
    "bf16": ["bf16(f16(x))"],
    "i16": ["abs(x)", "left_shift(0, x)", "i16(i8(x))", "i16(f16(x))", "i16(i1(x))"],
    "i32": ["i32(f32(x))", "divide(x, x)", "i64(ui32(x))"],
    "ui8": ["bitwise_and(x, 127)"],
}


def build(expression, element):
    graph = graphs.Graph()
    dtypes = {"x": element, "y": element, "c": "i1"}
    names = {name: graph.input(np.zeros(4, harness.DTYPES[e])) for name, e in dtypes.items()}

    def literal(node, shape=()):
        number = ast.literal_eval(node)
        return np.full(shape, number, bool if isinstance(number, bool) else harness.DTYPES[element])

    def visit(node):
        if isinstance(node, ast.Name):
            return names[node.id]
        if not isinstance(node, ast.Call):
            return graph.constant(literal(node))
        if (op := node.func.id) == "splat":
            return graph.constant(literal(node.args[0], 4))
        operands = [visit(argument) for argument in node.args]
        source = operands[-1].element
        case = oracle.Case("astype", source, op) if op in oracle.TYPES else oracle.case(op, source)
        return graph.apply(case, operands)

    graph.results.append(visit(ast.parse(expression, mode="eval").body))
    return str(graph)


def printed(modules, *flags):
    text = harness.optimize("// -----\n".join(modules), "--split-input-file", *flags)
    return [module.strip() for module in text.split("// -----")]


def op_count(module):
    return module.count("graph.") - module.count("graph.constant")


applied = [
    (element, given, simpler)
    for element, results in APPLIED.items()
    for simpler, expressions in results.items()
    for given in expressions
]
got = printed([build(given, element) for element, given, _ in applied], "--canonicalize")
expected = printed(build(simpler, element) for element, _, simpler in applied)
assert not (wrong := [row for row, a, b in zip(applied, got, expected, strict=True) if a != b]), (
    wrong
)

kept = [
    (expression, element) for element, expressions in KEPT.items() for expression in expressions
]
for row, module in zip(kept, printed([build(*row) for row in kept], "--canonicalize"), strict=True):
    assert op_count(module) == row[0].count("("), f"{row} became {module}"
