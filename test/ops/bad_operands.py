# RUN: %python %s
"""What an op cannot take is refused in the same words by the verifier and at run time.

An operand here is an array, a list for the extents of an f32 tensor, or a tuple for a shape.
"""

import subprocess

import graphs
import harness
import numpy as np
from harness import ELEMENTS, tensor

BIG = (1 << 63) - 1
IMAGE, ONE = [1, 4, 5, 5], (1,)


def indices(*values):
    return np.array(values, np.int64)


#: The op, its operands, its attributes, the rank of its result, and the message.
BY_SHAPE = [
    ("reshape", [[2, 3], (4, 2)], "", 2, "cannot reshape 6 elements to 8"),
    ("reshape", [[2, 3], (4, -1)], "", 2, "cannot divide 6 elements into parts of 4"),
    ("reshape", [[2, 3], (-1, -1)], "", 2, "has 2 entries of -1"),
    ("reshape", [[2, 3], (-2, -3)], "", 2, "cannot make an extent of -2"),
    ("reshape", [[0, 3], (0, -1)], "", 2, "cannot infer an extent beside one of 0"),
    ("reshape", [[0], (1 << 32, 1 << 32)], "", 2, "more elements than 64 bits can count"),
    ("squeeze", [[2, 1]], "axes = array<i64: 0>", 1, "dimension 0, whose extent is 2"),
    ("concat", [[2, 3], [2, 4]], "", 2, "joins extents 3 and 4 in dimension 1"),
    ("split", [[5], (4,)], "", 1, "add up to 4, for an extent of 5"),
    ("strided_slice", [[5], ONE, ONE, (0,)], "", 1, "has a stride of 0"),
    ("pad constant", [[2], (-2,), (-1,)], "", 1, "crops more than an extent of 2"),
    ("pad constant", [[2], (BIG,), ONE], "", 1, "overflows"),
    ("pad reflect", [[0], ONE, ONE], "", 1, "nothing to repeat in the empty dimension 0"),
    ("tile", [[2], (-1,)], "", 1, "cannot repeat -1 times"),
    ("tile", [[2], (BIG,)], "", 1, "overflows"),
    ("arange", [(-3,)], "", 1, "cannot make an extent of -3"),
    ("gather_elements", [[1, 3], indices([0], [0])], "axis = 1", 2, "has 2 indices in dimension 0"),
    ("scatter_elements add", [[3], indices(0), [2]], "", 1, "has 2 updates in dimension 0"),
    ("conv2d", [IMAGE, [2, 3, 1, 1]], "", 4, "input with 4 channels, but a weight for 3"),
    ("conv2d", [IMAGE, [3, 2, 1, 1]], "groups = 2", 4, "first extent, 3, into 2 groups"),
    ("conv2d", [IMAGE, [2, 4, 1, 6]], "", 4, "window of 6 in a padded extent of 5"),
    ("conv1d", [[1, 1, 0], [1, 1, 1]], "", 3, "has a spatial extent of 0"),
    ("conv1d_transpose", [[1, 1, 1]] * 2, "padding = array<i64: 1, 1>", 3, "an extent of -1"),
    ("max_pool1d", [[1, 1, 2]], "pool_size = array<i64: 3>", 3, "cannot fit a window of 3"),
    ("layer_norm", [[2, 1], [3]], "", 2, "cannot broadcast extent 3 to 1"),
    ("instance_norm", [IMAGE, [1], [4]], "", 4, "has 4 channels, but parameters for 1"),
    ("group_norm", [IMAGE, [4], [4]], "num_groups = 3", 4, "divide 4 channels into 3 groups"),
    ("attention", [IMAGE, IMAGE, [1, 3, 5, 5]], "", 4, "has 4 keys for 3 values"),
    ("attention", [IMAGE, *[[1, 4, 2, 5]] * 2], "", 4, "share 2 heads of keys among 5"),
]
#: Only the run finds these, but with constant indices the compiler does.
BY_VALUE = [
    ("take", [[3], indices(0, 3)], "", 1, "index 3 is out of range for an extent of 3"),
    ("take", [[3], indices(-4, 2)], "", 1, "index -4 is out of range"),
    ("take", [[3], indices(~BIG)], "", 1, f"index {~BIG} is out of range"),
    ("take", [[0], indices(0)], "", 1, "index 0 is out of range for an extent of 0"),
    ("take", [[3], np.int32([*range(-3, 3)] * 20 + [1 << 30])], "", 1, f"index {1 << 30} is out"),
    ("gather_elements", [[3], indices(1 << 32)], "", 1, f"index {1 << 32} is out of range"),
    (
        "gather_nd",
        [[9, 2], indices([8, 1], [0, 2])],
        "",
        1,
        "index 2 is out of range for an extent of 2",
    ),
    ("scatter_elements update", [[3], indices(BIG), [1]], "", 1, f"index {BIG} is out of range"),
    ("scatter_nd add", [[3], indices([-4]), [1]], "", 1, "index -4 is out of range"),
]
#: No run can mend these.
BY_ATTRIBUTE = [
    ("sum", [[2]], "axes = array<i64: 1>", 0, "axis 1 is out of range for rank 1"),
    ("flip", [[2, 2]], "axes = array<i64: 0, -2>", 2, "name dimension 0 twice"),
    ("softmax", [[]], "", 0, "axis -1 is out of range for rank 0"),
    ("concat", [[2], [2, 1]], "", 1, "cannot join"),
    ("tile", [[2, 2], ONE], "", 2, "has 1 repeats for rank 2"),
    ("pad edge", [[2], ONE, ONE, []], "", 1, "takes a value only in the mode `constant`"),
    ("conv2d", [IMAGE, IMAGE], "strides = array<i64: 1, 0>", 4, "strides needs 2 entries from 1"),
    ("conv2d", [IMAGE, IMAGE], "groups = 0", 4, "groups, not 0"),
    ("conv1d", [IMAGE, IMAGE], "", 3, "takes tensors of rank 3"),
    ("gather_nd", [[2], indices([0, 0])], "", 1, "has tuples of 2 indices"),
    ("batch_norm", [IMAGE, [4, 1], [4], [4], [4]], "", 4, "takes parameters of rank 1"),
]


def module_of(op, operands, attributes, rank, is_static):
    """The module and its inputs."""
    inputs, arguments, lines, types = [], [], [], []
    for index, operand in enumerate(operands):
        array = np.zeros(operand, np.float32) if isinstance(operand, list) else np.array(operand)
        is_known = is_static or (array.dtype.kind == "i" and "_nd" in op)
        types.append(
            tensor(array.shape if is_known else [None] * array.ndim, ELEMENTS[array.dtype])
        )
        if isinstance(operand, tuple):
            types[-1] = f"!dims.shape<{len(operand)}>"
        if is_static and isinstance(operand, tuple):
            lines.append(f"%{index} = dims.const {list(operand)}")
        elif is_static and array.dtype.kind == "i":
            lines.append(f"%{index} = graph.constant dense<{array.tolist()}> : {types[-1]}")
        else:
            inputs.append(array)
            arguments.append(f"%{index}: {types[-1]}")
    names, result = ", ".join(f"%{i}" for i in range(len(operands))), tensor([None] * rank, "f32")
    lines.append(f"%y = graph.{op} {names} {{{attributes}}} : ({', '.join(types)}) -> {result}")
    head = f"func.func @main({', '.join(arguments)}) -> {result} {{"
    return "\n".join([head, *lines, f"return %y : {result}", "}"]), inputs


def expect(case, complaint):
    assert f"'graph.{case[0].split()[0]}' op" in complaint and case[4] in complaint, (
        f"{case}: {complaint}"
    )


def by_compiler(case, *flags):
    module, _ = module_of(*case[:4], is_static=True)
    process = subprocess.run(
        ["ferrolect-opt", *flags], input=module, capture_output=True, text=True
    )
    assert process.returncode == 1, f"{case} ends with {process.returncode}"
    expect(case, process.stderr)


def at_run_time(case):
    expect(case, harness.refusal(*module_of(*case[:4], is_static=False), "--no-specialize"))


def reshape_that_no_call_suits(entries):
    source, x = tensor([None, 8], "f32"), np.zeros((1, 8), np.float32)
    shape, result = f"!dims.shape<{len(entries)}>", tensor([None] * len(entries), "f32")
    module = f"""func.func @main(%x: {source}) -> {result} {{
      %shape = dims.const {entries}
      %y = graph.reshape %x, %shape : ({source}, {shape}) -> {result}
      return %y : {result}
    }}"""
    assert "cannot reshape 8 elements to 1" in harness.refusal(module, [x], "--no-specialize")


graphs.check_all(
    [(by_compiler, case) for case in BY_SHAPE + BY_ATTRIBUTE]
    + [(by_compiler, case, "--ferrolect-to-linalg") for case in BY_VALUE]
    + [(at_run_time, case) for case in BY_SHAPE + BY_VALUE]
    + [(reshape_that_no_call_suits, entries) for entries in ([1], [1, 1])]
)
