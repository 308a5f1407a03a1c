# RUN: %python %s
"""In each opset from 11 to the newest, a supported op takes every attribute of ONNX's schema."""

import numpy as np
import onnx
from onnx import helper
from onnx_models import agree, command, parse, refusal, save, specification

OPS = {line.partition("\t")[0] for line in command("import", "--list-ops").splitlines()}
UNSUPPORTED = {"op Marker"} | {
    f"attribute '{name}' of Constant" for name in ["sparse_value", "value_string", "value_strings"]
}
x = np.random.default_rng(0).standard_normal((2, 3, 4), np.float32)


def with_all_attributes(schema):
    """One that has no default refers to a caller's, so that only its name is judged."""
    node = helper.make_node(schema.name, [], [])
    for name, own in schema.attributes.items():
        reference = onnx.AttributeProto(name=name, ref_attr_name=name)
        node.attribute.append(own.default_value if own.default_value.name else reference)
    return node


for opset in range(11, onnx.defs.onnx_opset_version() + 1):
    model = parse("g () => () { y = Marker() }", opset)
    schemas = [onnx.defs.get_schema(op, opset) for op in OPS if onnx.defs.has(op, opset)]
    model.graph.node.extend(map(with_all_attributes, schemas))
    lines = refusal("import", save(model)).splitlines()[1:]
    listed = {line.strip().rpartition(": ")[0] for line in lines}
    assert "op Marker" in listed and listed <= UNSUPPORTED, (opset, listed - UNSUPPORTED)

NEWEST = """g (float[n, 3, 4] x) => (float[] y) <int64[1] axes = {1}> {
  p = Softmax<axis = 1>(x)
  y = ReduceMax(p, axes)
}"""
agree(parse(NEWEST, opset), [x], reference=specification)
assert "too new" in refusal("import", save(parse(NEWEST, opset + 1)))
