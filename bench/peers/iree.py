"""IREE's LLVM CPU backend, at its highest optimization level."""

from functools import cache
from time import perf_counter
from typing import Any

from iree import compiler, runtime
from iree.compiler import ir
from iree.compiler.extras import onnx_importer

from bench.graph import Graph
from bench.peers import Program
from bench.to_onnx import to_onnx

FLAGS = [
    "--iree-opt-level=O3",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-llvmcpu-stack-allocation-limit=65536",
]

# IREE's bindings can crash when these are freed, so they never are.
_contexts: list[object] = []


def load(graph: Graph, threads: int) -> Program:
    source, config = _import(graph), _configure(threads)

    # As for Ferrolect, the clock runs from MLIR text to something callable.
    start = perf_counter()
    binary = compiler.compile_str(source, target_backends=["llvm-cpu"], extra_args=FLAGS)
    module = runtime.VmModule.copy_buffer(config.vm_instance, binary)
    context = runtime.VmContext(config.vm_instance, [*config.default_vm_modules, module])
    compile_ms = (perf_counter() - start) * 1e3

    function = module.lookup_function("main")
    arguments = runtime.VmVariantList(len(graph.inputs))
    for value in graph.inputs:
        arguments.push_ref(runtime.asdevicearray(config.device, value.data)._buffer_view)
    _contexts.append((context, arguments))

    def call() -> Any:
        results = runtime.VmVariantList(1)
        context.invoke(function, arguments, results)
        return results

    def read(results: Any) -> Any:
        view = results.get_as_object(0, runtime.HalBufferView)
        return runtime.DeviceArray(config.device, view).to_host().copy()

    return Program(call, read, compile_ms)


def _import(graph: Graph) -> str:
    model = onnx_importer.ModelInfo(to_onnx(graph))
    module = model.create_module(context=ir.Context()).operation
    onnx_importer.NodeImporter.define_function(model.main_graph, module).import_all()
    return str(module.get_asm(assume_verified=True))


@cache
def _configure(threads: int) -> Any:
    runtime.flags.parse_flags(f"--task_topology_max_group_count={threads}")
    driver = runtime.get_driver("local-sync" if threads == 1 else "local-task")
    return runtime.Config(device=driver.create_default_device(allocators=["caching"]))
