# RUN: %python %s %examples
"""What cannot be imported is said, all at once, and nothing is written."""

import sys
from pathlib import Path

from onnx import AttributeProto
from onnx_models import FOLDER, command, parse, refusal, save

OUTPUT = Path(FOLDER.name, "kept.mlir")
OUTPUT.write_text("as it was")


def refuses(model, *causes):
    message = refusal("import", model if isinstance(model, Path) else save(model), "-o", OUTPUT)
    assert all(cause in message for cause in causes), message
    assert OUTPUT.read_text() == "as it was"


refuses(
    """g (float[2] x, string[1] words, seq(float[2]) list, bool c) => (float[2] y) {
      [one] a = Frobnicate(x)
      b = Frobnicate(a)
      [two] d = Cast<to = 17>(b)
      [three] e = Pad<mode = "mirror">(x, x)
      [four] f = Relu<steepness = 2>(x)
      y = If(c) <
        then_branch = t () => (float[] z) { [five] z = com.example.Fused(x) },
        else_branch = e () => (float[] z) { z = local.noisy(x) }>
    }
    <domain: "local", opset_import: ["": 21]> noisy (x) => (y) { [six] y = Bernoulli(x) }""",
    "op Frobnicate: node 'one' and 1 more",
    "element type float8e4m3fn: node 'two'",
    "mode 'mirror' of Pad: node 'three'",
    "attribute 'steepness' of Relu: node 'four'",
    "op com.example.Fused: node 'five'",
    "op Bernoulli: node 'six'",
    "element type string: input 'words'",
    "not a tensor: input 'list'",
)
# Nodes that fail to convert are listed too, but not those that depend on them.
refuses(
    """g (float[2] x, float[3] z) => (float[] y) {
      [one] a = Add(x, z)
      [two] b = Softmax<axis = 4>(x)
      [three] c = Neg(nothing)
      [four] d = Elu<alpha = 1>(x)
      y = Add(a, b)
    }""",
    "4 of its parts",
    "node 'one' (Add): cannot broadcast shapes [[2], [3]]",
    "node 'two' (Softmax): there is no axis 4",
    "node 'three' (Neg): nothing before it defines 'nothing'",
    "node 'four' (Elu): its attribute 'alpha' has the wrong type",
)
RELU = "g (float[2] x) => (float[2] y) { y = Relu(x) }"
refuses(parse(RELU, opset=99), "opset 99")
refuses(parse(RELU, opset=5), "Relu of opset 5")
refuses(RELU.replace("(float[2] y)", "(int64[2] y)"), "declared int64, but is float")
refuses(RELU.replace("[2] x", f"[{2**40}, {2**40}] x"), "2^48 elements")
refuses(RELU.replace("[2] x", f"[{', '.join('1' * 65)}] x"), "rank 65")

refuses(
    """g (float[2, 3] x, int64[2] labels, float weight) => (float[] y) {
      y = NegativeLogLikelihoodLoss(x, labels, weight)
    }""",
    "should have rank 1 or more",
)

# No unknown choice gets past its check, behind another type or behind a reference.
SCATTER = "g (float[2] x, int64[2] i) => (float[] y) { y = ScatterElements(x, i, x) }"
model = parse(SCATTER)
model.graph.node[0].attribute.add(name="reduction", type=AttributeProto.STRINGS, s=b"odd")
refuses(model, "'reduction' has the wrong type")
model = parse(
    SCATTER.replace("ScatterElements", "local.f")
    + """<domain: "local", opset_import: ["": 21]> f <how: string = "odd"> (x, i, u) => (y) {
      y = ScatterElements<reduction: string = @how>(x, i, u)
    }"""
)
refuses(model, "reduction 'odd' of ScatterElements")
model.functions[0].attribute_proto[0].ref_attr_name = "other"
refuses(model, "the default of 'how' refers to another attribute")

whole = save(RELU).read_bytes()
broken = Path(FOLDER.name, "broken.onnx")
for contents, cause in [
    (b"", "empty"),
    *((whole[:length], "cut short") for length in [2, 10, len(whole) // 2, len(whole) - 1]),
    (Path(sys.argv[1], "astronaut.jpg").read_bytes(), "not an ONNX model"),
    (Path(sys.argv[1], "demo.mlir").read_bytes(), "not an ONNX model"),
    (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
]:
    broken.write_bytes(contents)
    refuses(broken, "broken.onnx", cause)
# The contents tell, where the name does not.
assert "graph.relu" in command("import", save(RELU).rename(broken.with_suffix(".bin")))


def calls(depth, body):
    """Each function has `body`, in which NEXT is the one after it."""
    header = '<domain: "local", opset_import: ["": 21, "local": 1]>'
    bodies = [body.replace("NEXT", f"local.f{index + 1}") for index in range(depth)]
    functions = [
        f"{header} f{index} (x) => (y) {{ {own} }}"
        for index, own in enumerate([*bodies, "y = Neg(x)"])
    ]
    return RELU.replace("Relu", "local.f0") + "".join(functions)


def branches(depth):
    model = parse("g (float[2] x, bool c) => (float[2] y) { y = Neg(x) }")
    branch = parse("""g (bool c) => (float[2] y) { y = If(c) <
      then_branch = t () => (float[2] y) { y = Neg(x) },
      else_branch = e () => (float[2] y) { y = Abs(x) }> }""").graph.node[0]
    innermost = model.graph.node[0]
    for _ in range(depth):
        innermost.CopyFrom(branch)
        innermost = innermost.attribute[0].g.node[0]
    return model


command("import", save(calls(60, "y = NEXT(x)")))
command("import", save(branches(30)))
refuses(calls(1, "y = local.f0(x)"), "'f0' calls itself")
refuses(calls(5000, "y = NEXT(x)"), "nest more than 64 deep")
refuses(calls(60, "t = NEXT(x) y = NEXT(t)"), "more than 1000000 nodes")
refuses(branches(40), "nest more than")
