# RUN: %python %s
"""A library for CUDA on device pointers and streams: what it asks of the driver, and huge sizes."""

import ctypes
import os

import libraries
import mock_cuda
import numpy as np

# isort: split
from ferrolect.interface import CUDA, FerrolectError, Input, Output, Session, Status, Type

driver = mock_cuda.install()
driver.cuCtxPushCurrent_v2(None)


def allocate(size):
    address = ctypes.c_uint64()
    assert driver.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(size)) == 0
    return address.value


def upload(address, array):
    arguments = ctypes.c_uint64(address), array.ctypes, ctypes.c_size_t(array.nbytes)
    driver.cuMemcpyHtoDAsync_v2(*arguments, None)
    return address


def download(address, shape, dtype):
    array = np.empty(shape, dtype)
    arguments = array.ctypes, ctypes.c_uint64(address), ctypes.c_size_t(array.nbytes)
    driver.cuMemcpyDtoHAsync_v2(*arguments, None)
    return array


def calls_of(work):
    driver.mock_take_calls()
    work()
    calls = driver.mock_take_calls().decode().split()
    return [call for call in calls if "Current" not in call]


def open_for_cuda(module, *options):
    return Session(libraries.compile_to("so", module, "--target", "cuda", *options))


session = open_for_cuda("""
func.func @main(%x: tensor<1x?x?x2xf32>) -> tensor<1x?x?x2xf32> {
  %scale = dims.const [2, 1, 2, 1]
  %zero = dims.const [0, 0]
  %large = image.resize nearest %x, %scale, %zero, %zero
    : tensor<1x?x?x2xf32> -> tensor<1x?x?x2xf32>
  %bias = graph.constant dense<[10.0, 20.0]> : tensor<2xf32>
  %y = graph.add %large, %bias : (tensor<1x?x?x2xf32>, tensor<2xf32>) -> tensor<1x?x?x2xf32>
  return %y : tensor<1x?x?x2xf32>
}""")
assert session.device == CUDA


def enlarge(side, stream, shift=0):
    """Checks one call, and returns what it asked of the driver."""
    x = np.arange(2 * side * side, dtype=np.float32).reshape(1, side, side, 2)
    nearest = (np.arange(2 * side - 1) + 1) // 2
    expected = x[:, nearest][:, :, nearest] + np.float32([10, 20])
    source, target = (
        upload(allocate(x.nbytes + shift) + shift, x),
        allocate(expected.nbytes + shift),
    )
    inputs = [Input.at(source, Type.F32, x.shape, CUDA)]
    outputs = [Output(target + shift, expected.nbytes, CUDA)]
    calls = calls_of(lambda: session.call(inputs, outputs, stream))
    np.testing.assert_array_equal(download(target + shift, expected.shape, np.float32), expected)
    return calls


# Tables and weights are made once. After that a call is one launch on the caller's stream.
assert "cuMemAlloc_v2" in enlarge(9, stream=7)
assert enlarge(9, stream=7) == ["cuLaunchKernel@7"]
assert enlarge(5, stream=7) == ["cuLaunchKernel@7"] * 3
assert enlarge(5, stream=8) == ["cuCtxSynchronize", "cuLaunchKernel@8"]
assert enlarge(5, stream=8, shift=4).count("cuMemcpyDtoDAsync_v2@8") == 2

# A failed launch must not leave its table marked as up to date.
os.environ["MOCK_CUDA_FAIL"] = "cuLaunchKernel:719"
try:
    enlarge(6, stream=8)
    raise AssertionError("the launch did not fail")
except FerrolectError as error:
    assert error.status == Status.DEVICE_ERROR and "launch a kernel" in str(error), error
del os.environ["MOCK_CUDA_FAIL"]
enlarge(6, stream=8)

# Past 2^32 elements only the end of the grid runs, and only those pages are touched.
os.environ["MOCK_CUDA_LAST_BLOCKS"] = "2"
HUGE = """
func.func @main(%x: tensor<?x3xi8>, %bias: tensor<3xi8>) -> tensor<?x3xi8> {
  %y = graph.add %x, %bias : (tensor<?x3xi8>, tensor<3xi8>) -> tensor<?x3xi8>
  return %y : tensor<?x3xi8>
}"""
rows, bias = 2**32 // 3 + 1001, np.int8([1, 20, -50])
end = np.random.default_rng(0).integers(-50, 50, (1000, 3), np.int8)
for options in [[], ["--shape", f"{rows}x3"]]:
    x, start = allocate(3 * rows), 3 * rows - end.size
    upload(x + start, end)
    inputs = [Input.at(x, Type.I8, [rows, 3], CUDA), Input.at(bias.ctypes.data, Type.I8, [3])]
    y = allocate(3 * rows)
    open_for_cuda(HUGE, *options).call(inputs, [Output(y, 3 * rows, CUDA)])
    np.testing.assert_array_equal(download(y + start, end.shape, np.int8), end + bias)
