"""IREE's LLVM CPU backend, at its highest optimization level."""

from functools import cache
from io import BytesIO
from time import perf_counter
from typing import Any

import onnx
from iree import compiler, runtime
from iree.compiler import ir
from iree.compiler.extras import onnx_importer

from bench.graph import Graph
from bench.isa import capped_cpu
from bench.peers import Program
from bench.to_onnx import to_onnx

FLAGS = [
    "--iree-opt-level=O3",
    f"--iree-llvmcpu-target-cpu={capped_cpu() or 'host'}",
    "--iree-llvmcpu-stack-allocation-limit=65536",
]
# Its importer knows some ops only in their newer forms.
OLDEST_OPSET = 17

# IREE's bindings can crash when these are freed, so they never are.
_contexts: list[object] = []


def load(graph: Graph, threads: int) -> Program:
    (name, source), config = _import(graph), _configure(threads)

    # As for Ferrolect, the clock runs from a model in memory to something callable.
    start = perf_counter()
    binary = compiler.compile_str(source, target_backends=["llvm-cpu"], extra_args=FLAGS)
    module = runtime.VmModule.copy_buffer(config.vm_instance, binary)
    context = runtime.VmContext(config.vm_instance, [*config.default_vm_modules, module])
    compile_ms = (perf_counter() - start) * 1e3

    function = module.lookup_function(name)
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
        array = runtime.DeviceArray(config.device, view).to_host().copy()
        # Its integers are signless.
        return array.view(graph.result.dtype) if array.dtype.kind == "i" else array

    return Program(call, read, compile_ms)


def _import(graph: Graph) -> tuple[str, bytes]:
    """The function's name, and the module as bytecode, in which weights take no time to parse."""
    proto = to_onnx(graph)
    if proto.opset_import[0].version < OLDEST_OPSET:
        proto = onnx.version_converter.convert_version(proto, OLDEST_OPSET)
    model = onnx_importer.ModelInfo(proto)
    module = model.create_module(context=ir.Context()).operation
    onnx_importer.NodeImporter.define_function(model.main_graph, module).import_all()
    bytecode = BytesIO()
    module.write_bytecode(bytecode)
    return proto.graph.name, bytecode.getvalue()


@cache
def _configure(threads: int) -> Any:
    runtime.flags.parse_flags(f"--task_topology_max_group_count={threads}")
    driver = runtime.get_driver("local-sync" if threads == 1 else "local-task")
    return runtime.Config(device=driver.create_default_device(allocators=["caching"]))
