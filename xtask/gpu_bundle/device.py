"""The little of NVIDIA's driver that timing needs, through ctypes."""

import statistics
from collections.abc import Callable
from ctypes import CDLL, byref, c_float, c_int, c_size_t, c_uint64, c_void_p, create_string_buffer


class Device:
    """The first GPU. Work goes to its default stream."""

    def __init__(self) -> None:
        self._driver = CDLL("libcuda.so.1")
        device, context, name = c_int(), c_void_p(), create_string_buffer(256)
        self._call("cuInit", 0)
        self._call("cuDeviceGet", byref(device), 0)
        self._call("cuDeviceGetName", name, len(name), device)
        self._call("cuDevicePrimaryCtxRetain", byref(context), device)
        self._call("cuCtxPushCurrent_v2", context)
        self.name = name.value.decode()
        self._events = c_void_p(), c_void_p()
        for event in self._events:
            self._call("cuEventCreate", byref(event), 0)

    def _call(self, function: str, *arguments: object) -> None:
        if status := getattr(self._driver, function)(*arguments):
            raise OSError(f"{function} failed with CUDA error {status}")

    def allocate(self, size: int, pattern: bytes = b"") -> int:
        """Memory that repeats `pattern`, if there is one."""
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_size_t(size))
        if pattern:
            data = pattern * (size // len(pattern) + 1)
            self._call("cuMemcpyHtoDAsync_v2", address, data, c_size_t(size), None)
        return address.value

    def free(self, address: int) -> None:
        self._call("cuCtxSynchronize")
        self._call("cuMemFree_v2", c_uint64(address))

    def copy(self, target: int, source: int, size: int) -> None:
        self._call("cuMemcpyDtoDAsync_v2", c_uint64(target), c_uint64(source), c_size_t(size), None)

    def microseconds(self, work: Callable[[], object], runs: int) -> float:
        """The median of five batches. Within one, launches overlap with the kernels before them."""
        start, end = self._events
        times = []
        for _ in range(5):
            work()
            self._call("cuEventRecord", start, None)
            for _ in range(runs):
                work()
            self._call("cuEventRecord", end, None)
            self._call("cuStreamSynchronize", None)
            self._call("cuEventElapsedTime", byref(milliseconds := c_float()), start, end)
            times.append(milliseconds.value * 1e3 / runs)
        return statistics.median(times)
