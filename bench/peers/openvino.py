"""OpenVINO's CPU plugin, tuned for latency."""

from functools import partial

import openvino

from bench.graph import Graph
from bench.peers import Program, aligned_inputs
from bench.to_onnx import onnx_source


def load(graph: Graph, threads: int) -> Program:
    core = openvino.Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        # It would otherwise compute in bf16 where the processor can.
        "INFERENCE_PRECISION_HINT": "f32",
        "ENABLE_CPU_PINNING": False,
    }
    model = core.read_model(onnx_source(graph))
    model.reshape({graph.name(value): list(value.shape) for value in graph.inputs})
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    inputs = aligned_inputs(graph)
    for index, array in enumerate(inputs):
        request.set_input_tensor(index, openvino.Tensor(array, shared_memory=True))
    call = partial(request.infer, share_inputs=True, share_outputs=True)
    return Program(call, read=lambda results: results[0], borrowed=inputs)
