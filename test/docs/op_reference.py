# RUN: %python %s
"""docs/ops.md says what the `.td` files say. With `--write`, makes it so."""

import itertools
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

These broadcast their operands, and share one syntax. Only `alpha` is an attribute.

```mlir
%sum = graph.add %a, %b : (tensor<?x3xf32>, tensor<3xf32>) -> tensor<?x3xf32>
```"""

#: For MLIR's own summaries.
PLAIN = {
    "64-bit signless integer attribute": "integer",
    "64-bit float attribute": "float",
    "i64 dense array attribute": "`array<i64: …>`",
    "unit attribute": "flag",
}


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
    if "DefaultValuedAttr" in classes:
        return f"{constraint(ods.follow(record['baseAttr']))}, by default {record['defaultValue']}"
    if "OptionalAttr" in classes:
        return f"{constraint(ods.follow(record['baseAttr']))}, optional"
    if "EnumAttr" in classes:
        cases = map(ods.follow, ods.follow(record["enum"])["enumerants"])
        return " or ".join(f"`{case['str']}`" for case in cases)
    if "TypeDef" in classes:
        return f"`!{record['typeName']}`"
    summary = PLAIN.get(record["summary"], record["summary"])
    summary = f"`{summary}`" if summary.startswith("!") else summary
    return summary + ", optional" * bool("Optional" in classes or record.get("isOptional"))


def fields(op, group):
    return [(f"`{name}`", ods.follow(reference)) for reference, name in op[group]["args"]]


def op_section(family):
    """For the ops that share a description and the names of their fields."""
    rows = {}
    for op, (group, role) in itertools.product(
        family, [("arguments", "operand"), ("results", "result")]
    ):
        for name, record in fields(op, group):
            key = name, "attribute" if "Attr" in record["!superclasses"] else role
            rows.setdefault(key, {}).setdefault(constraint(record), []).append(f"`{op['opName']}`")

    def spell(kinds):
        return "; ".join(
            f"{kind} ({', '.join(ops)})" if len(kinds) > 1 else kind for kind, ops in kinds.items()
        )

    names = [f"`{ods.op_name(op)}`" for op in family]
    summary, description = prose(family[0])
    if len(family) > 1:
        summary = table(["Op", "Result"], zip(names, (op["summary"] for op in family), strict=True))
    parts = table(["Name", "Role", "Type"], [[*key, spell(kinds)] for key, kinds in rows.items()])
    return [f"### {', '.join(names)}", summary, description, parts]


def elementwise_row(op):
    arguments = fields(op, "arguments")
    names = [
        name + f" (by default {own['defaultValue']})" if own.get("defaultValue") else name
        for name, own in arguments
    ]
    last = [record for _, record in arguments if "Attr" not in record["!superclasses"]][-1]
    meaning = " ".join(f"{op['summary']} {op['description']}".split())
    return [
        f"`{ods.op_name(op)}`",
        ", ".join(names),
        constraint(last).removeprefix("tensor of "),
        meaning,
    ]


def dialect_section(dialect):
    name = dialect["name"]
    yield from [f"## `{name}`", *prose(dialect)]
    for record in ods.instances("TypeDef"):
        if ods.follow(record["dialect"]) is dialect:
            yield from [f"### {constraint(record)}", *prose(record)]
    ops = [op for op in ods.instances("Op") if ods.follow(op["opDialect"]) is dialect]
    ops.sort(key=ods.op_name)
    elementwise = [op for op in ops if "Graph_ElementwiseOp" in op["!superclasses"]]
    families = {}
    for op in ops:
        if op not in elementwise:
            families.setdefault(op["description"] or op["!superclasses"][-1], []).append(op)
    for family in families.values():
        yield from op_section(family)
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
