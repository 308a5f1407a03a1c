"""Calls a library from `ferrolect compile --emit so` on NumPy arrays."""

import ctypes
import math
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .interface import FerrolectError, Input, Output, Parameter, Session, Status, Type

__all__ = ["FerrolectError", "Model", "Parameter", "Status", "Type"]

_ALIGNMENT = 64
# In the order of `Type`.
_DTYPES = [
    "bool",
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64"),
]


class Model:
    """A compiled model. Calls release the GIL; those on one `Model` take turns."""

    def __init__(self, path: str | Path, threads: int = 0) -> None:
        """`threads` defaults to one for each core."""
        self._session = Session(path, threads)
        self._lock = threading.Lock()
        self.inputs = self._session.inputs
        self.outputs = self._session.outputs

    def __call__(self, /, *positional: ArrayLike, **named: ArrayLike) -> list[NDArray[Any]]:
        """Takes inputs by position or by name, and returns a new array for each output."""
        arrays = [_dense(given) for given in self._arrange(positional, named)]
        inputs = [Input.at(array.ctypes.data, _type_of(array), array.shape) for array in arrays]
        # Results of a static shape are written in place; the others are copied from the session.
        ready = [None if None in own.shape else _aligned(own, own.shape) for own in self.outputs]
        outputs = [Output() if a is None else Output(a.ctypes.data, a.nbytes) for a in ready]
        with self._lock:
            filled = self._session.call(inputs, outputs)
            triples = zip(ready, self.outputs, filled, strict=True)
            return [_copy(own, output) if a is None else a for a, own, output in triples]

    def _arrange(
        self, positional: tuple[ArrayLike, ...], named: dict[str, ArrayLike]
    ) -> list[ArrayLike]:
        names = [own.name for own in self.inputs[len(positional) :]]
        if unexpected := [name for name in named if name not in names]:
            raise TypeError(f"'{unexpected[0]}' is not among the remaining inputs, {names}")
        if named and (missing := [name for name in names if name not in named]):
            raise TypeError(f"the inputs {missing} are missing")
        return [*positional, *(named[name] for name in names if name in named)]


def _dense(given: ArrayLike) -> NDArray[Any]:
    array = np.asarray(given, order="C")
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _type_of(array: NDArray[Any]) -> Type:
    if array.dtype.name not in _DTYPES:
        raise TypeError(f"no model takes an array of {array.dtype}")
    return Type(_DTYPES.index(array.dtype.name) + 1)


def _aligned(parameter: Parameter, shape: Any) -> NDArray[Any]:
    if parameter.type == Type.BF16:
        import ml_dtypes  # noqa: F401 (teaches NumPy the name)
    dtype = np.dtype(_DTYPES[parameter.type - 1])
    size = math.prod(shape) * dtype.itemsize
    memory = np.empty(size + _ALIGNMENT, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _ALIGNMENT)


def _copy(parameter: Parameter, output: Output) -> NDArray[Any]:
    array = _aligned(parameter, output.shape[: len(parameter.shape)])
    ctypes.memmove(array.ctypes.data, output.data, output.size)
    return array
