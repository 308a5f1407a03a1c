"""A graph as an ONNX model."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from bench.graph import Graph, Value
from bench.operators import OPERATORS

OPSET = 20
RESIZE_ATTRIBUTES = {
    "bilinear": {"mode": "linear", "coordinate_transformation_mode": "half_pixel"},
    "nearest": {
        "mode": "nearest",
        "coordinate_transformation_mode": "asymmetric",
        "nearest_mode": "floor",
    },
}


def to_onnx(graph: Graph) -> Any:
    """Raises `NotImplementedError` if ONNX lacks one of the ops."""

    def declare(value: Value) -> Any:
        element_type = helper.np_dtype_to_tensor_dtype(value.dtype)
        return helper.make_tensor_value_info(graph.name(value), element_type, value.shape)

    nodes, initializers = [], []
    for value in graph.values:
        name, operands = graph.name(value), [graph.name(operand) for operand in value.operands]
        if value.op == "constant":
            initializers.append(numpy_helper.from_array(value.data, name))
        if value.resize:
            sizes = np.array(value.shape, np.int64)
            initializers.append(numpy_helper.from_array(sizes, f"{name}_sizes"))
            operands += ["", "", f"{name}_sizes"]
        if operands:
            op, attributes = _counterpart(value)
            nodes.append(helper.make_node(op, operands, [name], **attributes))

    inputs, outputs = [declare(value) for value in graph.inputs], [declare(graph.result)]
    model = helper.make_model_gen_version(
        helper.make_graph(nodes, "main", inputs, outputs, initializers),
        opset_imports=[helper.make_opsetid("", OPSET)],
    )
    return onnx.shape_inference.infer_shapes(model, strict_mode=True)


def _counterpart(value: Value) -> tuple[str, dict[str, Any]]:
    if value.resize:
        return "Resize", RESIZE_ATTRIBUTES[value.resize.mode]
    if value.op == "astype":
        return "Cast", {"to": helper.np_dtype_to_tensor_dtype(value.dtype)}
    operator = OPERATORS[value.op]
    if operator.onnx is None or (operator.onnx == "BitShift" and value.dtype.kind != "u"):
        raise NotImplementedError(f"ONNX has no {value.op} on {value.dtype}")
    return operator.onnx, operator.onnx_attributes
