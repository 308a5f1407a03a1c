# RUN: %python %s
"""Names that are not identifiers stay text: in IR, a library and its header, and Graphviz."""

import re
import subprocess
from pathlib import Path

import harness
import libraries  # noqa: F401
import numpy as np
from onnx import helper, numpy_helper
from onnx_models import FOLDER, command, parse, refusal, save

import ferrolect  # isort: skip

NAMES = [
    "/model/layers.0/Add_output_0:0",
    'a "quoted" \\ name',
    "*/ #error escaped ??/",
    "two\nlines\x1b[2J",
    "höhe=高さ",
    "{} %s &amp; <b>",
    "0",
]
weight = np.arange(5000, dtype=np.float32)
arrays = [weight + index for index in range(len(NAMES))]


def declared(name):
    return helper.make_tensor_value_info(name, 1, [f"extent {name}"])


model = parse("g () => () {}")
for name, array in zip(NAMES, arrays, strict=True):
    model.graph.input.append(declared(name))
    model.graph.output.append(declared(f"{name}'"))
    model.graph.initializer.append(numpy_helper.from_array(array, f"{name}w"))
    model.graph.node.append(helper.make_node("Add", [name, f"{name}w"], [f"{name}'"], name))
path, folder = save(model), Path(FOLDER.name)
expected = [array * 2 for array in arrays]

# The text reads back, and still takes its inputs by name.
command("import", path, "-o", text := path.with_suffix(".mlir"))
assert r'loc("a \22quoted\22 \\ name")' in text.read_text()
by_name = []
for index, (name, array) in enumerate(zip(NAMES, arrays, strict=True)):
    np.save(folder / f"{index}.npy", array)
    by_name[:0] = ["-i", f"{name}={folder}/{index}.npy"]
for program in [path, text]:
    np.testing.assert_array_equal(harness.run(program, [], *by_name, results=len(NAMES)), expected)

library, picture = folder / "7 odd-name.so", folder / "picture.dot"
command("compile", path, "--emit", "so", "-o", library, "--offload-dot", picture)
loaded = ferrolect.Model(library)
assert [own.name for own in loaded.inputs] == NAMES
assert [own.name for own in loaded.outputs] == [f"{name}'" for name in NAMES]
np.testing.assert_array_equal(loaded(**dict(zip(NAMES, arrays, strict=True))), expected)
for language in ["c", "c++"]:
    flags = ["-fsyntax-only", "-Wall", "-Werror", "-trigraphs", "-x", language]
    subprocess.run(["cc", *flags, library.with_suffix(".h")], check=True)

# Graphviz's strings escape only quotes and backslashes, and it decodes entities.
STRING = r'"((?:[^"\\\n]|\\.)*)"'
drawn = picture.read_text()
labels = [re.sub(r"\\(.)", r"\1", own).replace("&amp;", "&") for own in re.findall(STRING, drawn)]
for name in NAMES:
    assert re.sub("[\n\x1b]", " ", f"graph.add: {name}") in labels, (name, labels)
assert not re.search(r'["*?#%&<\x1b]', re.sub(STRING, "", drawn)), drawn

# Nothing that is printed lets a name act on the terminal.
assert "\x1b" not in command("run", path, *by_name)
assert "\x1b" not in refusal("run", path, *by_name[:6], *by_name[8:])
assert "\x1b" not in refusal("run", path, "-i", "unknown=x.npy")
np.save(folder / "3.npy", weight[:7])
assert "\x1b" not in refusal("run", path, *by_name)
assert "\x1b" not in refusal("run", library, *by_name)
np.save(folder / "3.npy", weight[:, None])
assert "\x1b" not in refusal("run", path, *by_name)
