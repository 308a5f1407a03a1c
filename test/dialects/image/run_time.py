# RUN: %python %s %examples/runtime_resize.mlir
"""Parameters that arrive with the call are checked then, and the error shows the numbers."""

import re
import sys
from pathlib import Path

import numpy as np
import resize_oracle
from harness import refusal, run
from resize_oracle import Axis

EXAMPLE = Path(sys.argv[1]).read_text()
IMAGE = np.arange(24, dtype=np.float32).reshape(1, 3, 4, 2)
SAME = Axis(1, 1, 0, 0)


def inputs(y, x, image=IMAGE):
    return [image, *(np.array(entries) for entries in resize_oracle.operands(y, x).values())]


def refuses(message, y, x=SAME, image=IMAGE, module=EXAMPLE):
    error = refusal(module, inputs(y, x, image), "--no-specialize")
    assert message in error, error


refuses("scale n_y must be positive, but is 0", Axis(0, 1, 0, 0))
refuses("scale d_x must be positive, but is -2", SAME, Axis(1, -2, 0, 0))
refuses("y extent ((3 - 1) * 2 - 0 + 0) / 3 + 1 is not a whole number", Axis(2, 3, 0, 0))
refuses("x extent ((4 - 1) * 1 - 9 + 0) / 1 + 1 = -5 is below 1", SAME, Axis(1, 1, 9, 0))
refuses(f"((3 - 1) * {2**62} - 0 + 0) / 1 + 1 overflows", Axis(2**62, 1, 0, 0))
refuses(f"((3 - 1) * 1 - {-(2**63)} + 0) / 1 + 1 overflows", Axis(1, 1, -(2**63), 0))
refuses(f"((3 - 1) * 1 - 0 + {2**63 - 3}) / 1 + 1 overflows", Axis(1, 1, 0, 2**63 - 3))
refuses("cannot sample an input whose y extent is 0", SAME, image=IMAGE[:, :0])

# Results larger than an address space, and sizes that wrap to 0. Constant parameters too.
for message, y, x in [
    (f"memory for a tensor of shape [1, {2**51 + 1}, 4, 2]", Axis(2**50, 1, 0, 0), SAME),
    (f"[1, {2**62}, 4, 2] overflows", Axis(1, 1, 0, 2**62 - 3), SAME),
    (f"[1, {2**32}, {2**32}, 2] overflows", Axis(1, 1, 0, 2**32 - 3), Axis(1, 1, 0, 2**32 - 4)),
]:
    refuses(message, y, x)
    constant = EXAMPLE
    for role, entries in resize_oracle.operands(y, x).items():
        constant = re.sub(f"%{role} = .*", f"%{role} = dims.const {entries}", constant)
    error = refusal(constant, inputs(y, x))
    assert "no memory holds more than 2^48 elements" in error, error

fixed = EXAMPLE.replace("-> tensor<?x?x?x?", "-> tensor<?x5x?x?").replace(
    "%y : tensor<?x?", "%y : tensor<?x5"
)
refuses("gives extent 3 in dimension 1, where its result type has 5", SAME, module=fixed)

integer = EXAMPLE.replace("-> tensor<?x?x?x?xf32", "-> tensor<?x?x?x?xi32")
integer = integer.replace("%y : tensor<?x?x?x?xf32", "%y : tensor<?x?x?x?xi32").replace("f32", "i8")
lowest, largest = np.full((1, 2, 2, 1), -128, np.int8), Axis(4096, 4096, 0, 0)
assert (run(integer, inputs(largest, largest, lowest), "--no-specialize")[0] == -(2**31)).all()
refuses("4096 * 4097 would overflow i32", largest, Axis(4097, 4097, 0, 0), lowest, integer)

for empty in (IMAGE[:0], IMAGE[..., :0]):
    (result,) = run(EXAMPLE, inputs(Axis(2, 1, 0, 0), SAME, empty), "--no-specialize")
    assert result.shape == (len(empty), 5, 4, empty.shape[3])

# Positions at both ends of the 64-bit range clamp to the edges.
for y in (Axis.between(3, 2, 1, 2**62, -(2**63)), Axis.between(3, 3, 1, 2**62 - 1, 1)):
    (result,) = run(EXAMPLE, inputs(y, SAME), "--no-specialize")
    np.testing.assert_array_equal(result, resize_oracle.bilinear(IMAGE, y, SAME))
