"""ONNX Runtime's CPU provider, with its inputs and result bound ahead of the calls."""

from functools import partial

import onnxruntime

from bench.graph import Graph
from bench.peers import Program, aligned_inputs, buffer_for
from bench.to_onnx import onnx_source


def load(graph: Graph, threads: int) -> Program:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx_source(graph), options, ["CPUExecutionProvider"])

    buffers = [*aligned_inputs(graph), buffer_for(graph.result)]
    *inputs, result = map(onnxruntime.OrtValue.ortvalue_from_numpy, buffers)
    binding = session.io_binding()
    for value, tensor in zip(graph.inputs, inputs, strict=True):
        binding.bind_ortvalue_input(graph.name(value), tensor)
    binding.bind_ortvalue_output(graph.name(graph.result), result)
    call = partial(session.run_with_iobinding, binding)
    return Program(call, read=lambda _: buffers[-1], borrowed=buffers)
