"""TVM's Relax, with operator fusion and without tuning."""

import os
from functools import partial

import tvm
from tvm import relax
from tvm.relax.frontend.onnx import from_onnx

from bench.graph import Graph
from bench.isa import capped_cpu
from bench.peers import Program
from bench.to_onnx import to_onnx


def load(graph: Graph, threads: int) -> Program:
    os.environ["TVM_NUM_THREADS"] = str(threads)
    cpu = capped_cpu() or tvm.target.codegen.llvm_get_system_cpu()
    target = tvm.target.Target({"kind": "llvm", "mcpu": cpu, "num-cores": threads})
    # `compile` fuses nothing unless it is given the target's pipeline.
    pipeline = relax.get_default_pipeline(target)
    executable = tvm.compile(from_onnx(to_onnx(graph)), target, relax_pipeline=pipeline)
    function = relax.VirtualMachine(executable, tvm.cpu())["main"]
    inputs = [tvm.runtime.tensor(value.data) for value in graph.inputs]
    return Program(partial(function, *inputs), read=lambda result: result.numpy())
