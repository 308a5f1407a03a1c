# RUN: %python %s %t
"""Both tools refuse what docs/limits.md excludes, within a little memory and CPU time."""

import resource
import subprocess
import sys
from pathlib import Path

folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
MODEL = folder / "model.mlir"
MANY = 200_000
T = "tensor<4xf32>"
MAIN = "func.func @main() { return }"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    # Without the limits, each input takes minutes or crashes.
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def outcomes(contents):
    MODEL.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    for command in [
        ["ferrolect-opt", MODEL, "--ferrolect-to-linalg"],
        ["ferrolect", "compile", MODEL, "--emit", "obj"],
    ]:
        process = subprocess.run(command, capture_output=True, preexec_fn=cap, check=False)
        yield process.returncode, process.stderr.decode()


def assert_refused(contents, cause):
    for status, message in outcomes(contents):
        assert status == 1 and "model.mlir" in message and cause in message, (cause, message)


def holding(attribute, aliases=""):
    return f"{aliases}module attributes {{a.b = {attribute}}} {{ {MAIN} }}"


def aliased(count, uses):
    aliases = "".join(f"#a{n + 1} = [{', '.join([f'#a{n}'] * uses)}]\n" for n in range(count))
    return holding(f"#a{count}", "#a0 = 1\n" + aliases)


def taking(kind):
    return f"""func.func @main(%x: {kind}) -> {kind} {{
      %y = graph.exp %x : ({kind}) -> {kind}
      return %y : {kind}
    }}"""


def calling(depth, times):
    def function(level):
        name = f"private @f{level}" if level else "@main"
        count = times if level < depth else 0
        calls = [f"%v{n + 1} = call @f{level + 1}(%v{n}) : ({T}) -> {T}" for n in range(count)]
        return f"func.func {name}(%v0: {T}) -> {T} {{ {' '.join(calls)} return %v{count} : {T} }}"

    return "\n".join(map(function, range(depth + 1)))


def nesting(depth):
    return "func.func @main(%c: i1) {" + "scf.if %c {" * depth + "}" * depth + "return }"


def bytecode(text):
    """Written by a tool that has no limits."""
    command = ["mlir-opt", "--emit-bytecode"]
    return subprocess.check_output(command, input=text.encode())


for text in [taking(f"tensor<{'1x' * 64}f32>"), nesting(499), bytecode(nesting(499))]:
    assert all(status == 0 for status, _ in outcomes(text)), text[:100]

assert_refused(holding("[" * MANY), "brackets nest more than 500 deep")
assert_refused(aliased(MANY, 1), "nest more than 500 deep")
assert_refused(aliased(60, 2), "expands to more than 1000000 parts")
assert_refused(holding(f"affine_map<(d) -> ({'-' * MANY}d)>"), "more than 1000 operators")
assert_refused(holding(f"1.{'1' * MANY} : f32"), "more than 2000 digits")
assert_refused(holding("1 : i16777215"), "more than 4096 bits")
assert_refused(holding("vector<100000000xf32>"), "more than 1048576 elements")
assert_refused("func.func @main() { return %x#2000000000 : f32 }", "a result's number is more")
assert_refused(taking(f"tensor<{'1x' * MANY}f32>"), "a rank of more than 64")
assert_refused(taking("tensor<9999999999x9999999999xf32>"), "overflows 64 bits")
assert_refused(taking(f"tensor<0x{2**48 + 1}xf32>"), "more than 2^48 elements")
assert_refused(calling(40, 2), "inlines more than 1000000 ops")
assert_refused(calling(3000, 1), "nests calls more than 500 deep")

assert_refused(bytecode(nesting(600)), "nest more than 500 deep")
assert_refused(bytecode(aliased(600, 1)), "nest more than 500 deep")
assert_refused(bytecode(aliased(21, 2)), "expands to more than 1000000 parts")
assert_refused(bytecode(holding(f"tuple<tensor<{'1x' * 65}f32>>")), "a rank of more than 64")

assert_refused(MAIN.encode("utf-16"), "the text is UTF-16; save it as UTF-8")
assert_refused(b"\x93NUMPY\x01\x00", "it is not MLIR text or bytecode")
assert_refused(bytecode(MAIN)[:-9], "error: ")
