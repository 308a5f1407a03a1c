"""Calls CUDA libraries on PyTorch's pointers and streams. It needs a GPU with 16 GB."""

import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import libraries
import torch

# isort: split
from ferrolect.interface import CPU, CUDA, Input, Output, Session

#: The square is an intermediate, so a call has two kernels and memory of its own.
CUBE = """
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %square = graph.matmul %x, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %cube = graph.matmul %square, %x : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %cube : tensor<?x?xf32>
}"""
ADD = """
func.func @main(%x: tensor<?x3xi8>, %bias: tensor<3xi8>) -> tensor<?x3xi8> {
  %y = graph.add %x, %bias : (tensor<?x3xi8>, tensor<3xi8>) -> tensor<?x3xi8>
  return %y : tensor<?x3xi8>
}"""
#: About 50 ms.
DELAY_CYCLES = 10**8


@cache
def library(module, *options):
    return libraries.compile_to("so", module, "--target", "cuda", *options)


def call(session, inputs, result):
    def device(tensor):
        return CUDA if tensor.is_cuda else CPU

    pairs = zip(inputs, session.inputs, strict=True)
    given = [Input.at(x.data_ptr(), own.type, x.shape, device(x)) for x, own in pairs]
    outputs = [Output(result.data_ptr(), result.nbytes, device(result))]
    session.call(given, outputs, torch.cuda.current_stream().cuda_stream)
    return result


def signs(side):
    """Their products are exact in any order."""
    return torch.randint(-1, 2, (side, side), device="cuda").float()


def cube(session, x):
    return call(session, [x], torch.full_like(x, torch.nan))


def check(x, result):
    exact = x.cpu().double()
    assert torch.equal(result.cpu().double(), exact @ exact @ exact)


def a_call_only_queues_work_behind_what_the_stream_holds():
    session, x, late = Session(library(CUBE)), signs(300), signs(300)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        result = cube(session, x)
        x.copy_(signs(300))  # PyTorch waits for the device when it first loads a kernel.
        torch.cuda._sleep(DELAY_CYCLES)
        x.copy_(late)
        call(session, [x], result)
        assert not stream.query()
        check(late, result)


def a_session_changes_streams_and_grows_while_work_is_queued():
    session, inputs = Session(library(CUBE)), [signs(side) for side in (64, 64, 257, 31, 700, 700)]
    streams, results = [torch.cuda.Stream(), torch.cuda.default_stream()], []
    torch.cuda.synchronize()
    for x, which in zip(inputs, [0, 1, 1, 0, 0, 1], strict=True):
        with torch.cuda.stream(streams[which]):
            torch.cuda._sleep(DELAY_CYCLES // 10)
            results.append(cube(session, x))
    torch.cuda.synchronize()
    for x, result in zip(inputs, results, strict=True):
        check(x, result)


def threads_have_a_session_and_a_stream_each():
    def work(side):
        with torch.cuda.stream(torch.cuda.Stream()):
            session, inputs = Session(library(CUBE)), [signs(side) for _ in range(20)]
            for x, result in [(x, cube(session, x)) for x in inputs]:
                check(x, result)

    library(CUBE)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [50, 128, 129, 200]))


def tensors_may_be_misaligned_or_on_the_host():
    def shifted(tensor):
        return tensor.new_empty(tensor.numel() + 1)[1:].view_as(tensor).copy_(tensor)

    places = [torch.clone, shifted, torch.Tensor.cpu, lambda tensor: tensor.cpu().pin_memory()]
    session = Session(library(CUBE))
    for source in places:
        for target in places:
            x = signs(100)
            check(x, call(session, [source(x)], target(torch.full_like(x, torch.nan))))


def a_cuda_graph_replays_a_call():
    session, x, graph = Session(library(CUBE)), signs(200), torch.cuda.CUDAGraph()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        result = cube(session, x)
    with torch.cuda.graph(graph, stream=stream):
        call(session, [x], result)
    x.copy_(signs(200))
    graph.replay()
    check(x, result)


def every_element_past_two_to_the_32_is_right():
    rows, bias = 2**32 // 3 + 1001, torch.tensor([1, 20, -50], dtype=torch.int8, device="cuda")
    x = torch.randint(-50, 50, (rows, 3), dtype=torch.int8, device="cuda")
    for options in [[], ["--shape", f"{rows}x3"]]:
        result = call(Session(library(ADD, *options)), [x, bias], torch.full_like(x, 127))
        assert torch.equal(result.sub_(bias), x)


CHECKS = [
    a_call_only_queues_work_behind_what_the_stream_holds,
    a_session_changes_streams_and_grows_while_work_is_queued,
    threads_have_a_session_and_a_stream_each,
    tensors_may_be_misaligned_or_on_the_host,
    a_cuda_graph_replays_a_call,
    every_element_past_two_to_the_32_is_right,
]

if __name__ == "__main__":
    failed = 0
    for own in CHECKS:
        try:
            own()
        except Exception:
            traceback.print_exc()
            failed += 1
    print(f"{len(CHECKS)} checks, {failed} failed")
    sys.exit(failed > 0)
