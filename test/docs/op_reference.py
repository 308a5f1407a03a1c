# RUN: %python %s
"""docs/ops.md says what the `.td` files say. With `--write`, makes it so."""

import sys
import textwrap

import ods

PAGE = ods.ROOT / "docs/ops.md"
HEAD = """\
<!-- Written by `cargo xtask docs` from dialects/ods. Edit those files instead. -->

# Op reference

Every op of the dialects {}.
[Semantics](semantics.md) has the values at the edges, and the accuracy."""
ELEMENTWISE = """\
### Elementwise ops

These broadcast their operands, have no attributes, and share one syntax:

```mlir
%sum = graph.add %a, %b : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
```"""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def prose(record):
    summary = record["summary"] or ""
    description = textwrap.dedent(record["description"] or "").strip()
    return [summary and f"{summary[0].upper()}{summary[1:]}.", description]


def constraint(record):
    """What a type or attribute constraint admits, in words."""
    classes = record["!superclasses"]
    if "OpVariable" in classes:
        return constraint(ods.follow(record["constraint"]))
    if "EnumAttr" in classes:
        cases = map(ods.follow, ods.follow(record["enum"])["enumerants"])
        return " or ".join(f"`{case['str']}`" for case in cases)
    if "TypeDef" in classes:
        return f"`!{record['typeName']}`"
    summary = record["summary"]
    summary = f"`{summary}`" if summary.startswith("!") else summary
    return summary + ", optional" * bool("Optional" in classes or record.get("isOptional"))


def fields(op, group):
    return [(f"`{name}`", ods.follow(reference)) for reference, name in op[group]["args"]]


def op_section(op):
    rows = [
        [name, "attribute" if "Attr" in record["!superclasses"] else role, constraint(record)]
        for group, role in [("arguments", "operand"), ("results", "result")]
        for name, record in fields(op, group)
    ]
    return [f"### `{ods.op_name(op)}`", *prose(op), table(["Name", "Role", "Type"], rows)]


def elementwise_row(op):
    names, records = zip(*fields(op, "arguments"), strict=True)
    takes = constraint(records[-1]).removeprefix("tensor of ")
    meaning = " ".join(f"{op['summary']} {op['description']}".split())
    return [f"`{ods.op_name(op)}`", ", ".join(names), takes, meaning]


def dialect_section(dialect):
    name = dialect["name"]
    yield from [f"## `{name}`", *prose(dialect)]
    for record in ods.instances("TypeDef"):
        if ods.follow(record["dialect"]) is dialect:
            yield from [f"### {constraint(record)}", *prose(record)]
    ops = [op for op in ods.instances("Op") if ods.follow(op["opDialect"]) is dialect]
    ops.sort(key=ods.op_name)
    elementwise = [op for op in ops if "Graph_ElementwiseOp" in op["!superclasses"]]
    for op in ops:
        if op not in elementwise:
            yield from op_section(op)
    if elementwise:
        yield ELEMENTWISE
        yield table(["Op", "Operands", "Elements", "Result"], map(elementwise_row, elementwise))


dialects = [
    ods.records()[name] for name in sorted({op["opDialect"]["def"] for op in ods.instances("Op")})
]
links = ", ".join(f"[`{dialect['name']}`](#{dialect['name']})" for dialect in dialects)
parts = [HEAD.format(links), *(part for dialect in dialects for part in dialect_section(dialect))]
page = "\n\n".join(filter(None, parts)) + "\n"
if sys.argv[1:] == ["--write"]:
    PAGE.write_text(page)
assert PAGE.read_text() == page, "docs/ops.md is out of date; run `cargo xtask docs`"
