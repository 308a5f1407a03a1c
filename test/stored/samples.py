# RUN: %python %s %S/Inputs
"""Files that earlier releases wrote still read as they did, and every op has a sample.

Never change a file in Inputs. For a new op, attribute or case of an enum, add a pair named after
the release: `ferrolect-opt VERSION.mlir --emit-bytecode -o VERSION.mlirbc`.
"""

import re
import subprocess
import sys
from pathlib import Path

import ods


def read(path, *flags):
    return subprocess.check_output(["ferrolect-opt", path, *flags], text=True)


def features(op):
    """Patterns for its generic form: any, with each attribute, and with each case of an enum."""
    start = re.escape(f'"{ods.op_name(op)}"(')
    yield start
    for reference, name in op["arguments"]["args"]:
        record = ods.follow(reference)
        if "Attr" in record["!superclasses"]:
            yield rf"{start}.*<\{{.*\b{name}\b"
        record = ods.follow(record["baseAttr"]) if record.get("baseAttr") else record
        if "EnumAttr" in record["!superclasses"]:
            for case in ods.follow(record["enum"])["enumerants"]:
                yield rf"{start}.*\b{name} = #[^,]*\b{ods.follow(case)['str']}>"


everything = ""
for text in sorted(Path(sys.argv[1]).glob("*.mlir")):
    bytecode = text.with_suffix(".mlirbc")
    generic = read(text, "--mlir-print-op-generic")
    # Bytecode holds defaults and text does not, so this also notices one that has changed.
    assert generic == read(bytecode, "--mlir-print-op-generic"), f"{bytecode} differs from its text"
    # An attribute that an op no longer declares would be kept, and ignored.
    ignored = re.search(r'"(graph|dims|image)\.\w+"\([^)]*\)( <\{.*\}>)? \{.*', generic)
    assert not ignored, f"{text} has an unknown attribute in {ignored[0]}"
    assert not re.search(r"= (graph|dims|image)\.", read(bytecode, "--ferrolect-to-linalg"))
    everything += generic

patterns = [pattern for op in ods.instances("Op") for pattern in features(op)]
missing = [pattern for pattern in patterns if not re.search(pattern, everything)]
assert not missing, f"no stored sample matches {missing}"
