"""`ferrolect.h` for ctypes. It needs nothing but Python."""

import weakref
from collections.abc import Sequence
from ctypes import (
    CDLL,
    CFUNCTYPE,
    POINTER,
    Structure,
    byref,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

VERSION = 1
CPU, CUDA = 0, 1
Type = IntEnum("Type", "BOOL I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64")


class Status(IntEnum):
    OK = 0
    INVALID_ARGUMENT = 1
    CHECK_FAILED = 2
    OUT_OF_MEMORY = 3
    OUTPUT_TOO_SMALL = 4
    UNSUPPORTED_CPU = 5
    DEVICE_ERROR = 6
    SYSTEM_ERROR = 7


class FerrolectError(Exception):
    """A library refused to open or to run."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Parameter:
    """An input or an output. An extent of None is dynamic."""

    name: str | None
    type: Type
    shape: tuple[int | None, ...]


class _Parameter(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
    )

    def read(self) -> Parameter:
        name = None if self.name is None else self.name.decode()
        shape = tuple(None if extent < 0 else extent for extent in self.shape[: self.rank])
        return Parameter(name, Type(self.type), shape)


class Input(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("type", c_int32),
        ("rank", c_size_t),
        ("shape", POINTER(c_int64)),
        ("device", c_int32),
    )

    @staticmethod
    def at(address: int, element: Type, shape: Sequence[int], device: int = CPU) -> "Input":
        return Input(address, element, len(shape), (c_int64 * len(shape))(*shape), device)


class Output(Structure):
    _fields_ = (
        ("buffer", c_void_p),
        ("capacity", c_size_t),
        ("device", c_int32),
        ("data", c_void_p),
        ("size", c_size_t),
        ("shape", POINTER(c_int64)),
    )


_CALL = (c_void_p, POINTER(Input), c_size_t, POINTER(Output), c_size_t, c_void_p)


class _Model(Structure):
    _fields_ = (
        ("version", c_uint32),
        ("device", c_int32),
        ("input_count", c_size_t),
        ("inputs", POINTER(_Parameter)),
        ("output_count", c_size_t),
        ("outputs", POINTER(_Parameter)),
        ("open", CFUNCTYPE(c_int32, c_void_p, c_size_t, POINTER(c_void_p))),
        ("call", CFUNCTYPE(c_int32, *_CALL)),
        ("close", CFUNCTYPE(None, c_void_p)),
        ("error", CFUNCTYPE(c_char_p)),
    )


class Session:
    """A session of a library, on raw memory. It closes when it is collected."""

    def __init__(self, path: str | Path, threads: int = 0) -> None:
        get_model = CDLL(str(Path(path).absolute())).ferrolect_get_model
        get_model.restype = POINTER(_Model)
        self._model = model = get_model().contents
        if not 1 <= model.version <= VERSION:
            message = f"'{path}' has interface version {model.version}; update this module"
            raise FerrolectError(Status.SYSTEM_ERROR, message)
        self.device: int = model.device
        self.inputs: list[Parameter] = [own.read() for own in model.inputs[: model.input_count]]
        self.outputs: list[Parameter] = [own.read() for own in model.outputs[: model.output_count]]
        self._handle = c_void_p()
        self._check(model.open(byref(model), threads, byref(self._handle)))
        # At exit another thread may still be calling, and the system frees everything anyway.
        weakref.finalize(self, model.close, self._handle).atexit = False

    def call(
        self, inputs: Sequence[Input], outputs: Sequence[Output], stream: int | None = None
    ) -> list[Output]:
        """Returns `outputs` as the call has filled them in."""
        given, filled = (Input * len(inputs))(*inputs), (Output * len(outputs))(*outputs)
        self._check(self._model.call(self._handle, given, len(given), filled, len(filled), stream))
        return list(filled)

    def _check(self, status: int) -> None:
        if status != Status.OK:
            raise FerrolectError(Status(status), self._model.error().decode())
