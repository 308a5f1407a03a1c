"""A hook that misbehaves gives a diagnostic at its op and exit status 1, on any thread."""

# RUN: %python %s
# RUN: %if valgrind %{ %python %s valgrind --quiet --error-exitcode=3 --leak-check=full \
# RUN:   --show-leak-kinds=definite --errors-for-leak-kinds=definite %}

import re
import subprocess
import sys

VERIFIERS = {
    "verifier panics": r"panicked at \S*faults.rs:\d+:\d+: on purpose",
    "verifier reads a missing operand": "there is no operand 1, only 1",
    "verifier enters another function": "other threads may be changing .* `probe.func`",
    "verifier walks the module": "other threads may be changing .* `builtin.module`",
}
REWRITES = {
    "effects panic": "on purpose",
    "folder panics": "on purpose",
    "folds to another type": "folder returned i32 for result 0, which is i64",
    "folds to a float": "folder returned f32 for result 0, which is i64",
    "folds to itself": "folder returned a value that the op itself defines",
    "pattern panics": "after building .*probe.constant",
    "pattern returns two values": "pattern returned 2 values for 1 results",
    "pattern returns another type": "pattern returned i32 for result 0, which is i64",
    "pattern uses its own result": "pattern used a value of the op that it replaces",
    "pattern builds an invalid op": "pattern built an invalid op",
    "pattern builds an unknown op": "no loaded dialect has `probe.missing`",
    "pattern repeats": "pattern built the same op again",
    "pattern changes its function": "only a pass that runs on this `probe.func` may change it",
}
CONSTANTS = {
    "%y = probe.constant 13": "is ConstantLike, so its folder must return a constant",
    "%c = probe.constant 0 %y:2 = probe.divmod %c, %c": "attempt to divide by zero",
}
MISBUILT = "%a = probe.constant 1332 %b = probe.constant 2 %y:2 = probe.divmod %a, %b"


def by_fault(faults):
    return {f'%y = probe.faulty "{fault}" %x': message for fault, message in faults.items()}


def check(modules):
    """Each module holds one function a line, and each function must report its own message."""
    lines, expected = [], {}
    for cases in modules:
        for body, message in cases.items():
            name = f"@f{len(lines)}(%x: i32) -> i64"
            lines.append(f"probe.func {name} {{ {body} probe.return %y#0 : i64 }}")
            expected[len(lines)] = message
        lines += ["probe.func @last() { %0 = arith.constant 0 probe.return }", "// -----"]
    command = [*sys.argv[1:], "probe-opt", "--split-input-file"]
    command += ["--pass-pipeline=builtin.module(probe.func(canonicalize))"]
    run = subprocess.run(command, input="\n".join(lines[:-1]), capture_output=True, text=True)
    assert run.returncode == 1, f"status {run.returncode}: {run.stderr}"
    for line, message in expected.items():
        assert re.search(rf"<stdin>:{line}:\d+: error: .*{message}", run.stderr), (line, run.stderr)


rewrites = by_fault(REWRITES) | CONSTANTS | {MISBUILT: "must build one ConstantLike op of type i64"}
verifiers = [{body: message} for body, message in by_fault(VERIFIERS).items()]
check([rewrites, *verifiers])
if not sys.argv[1:]:
    # With no verifier's error beside them, these must still fail the run.
    check([rewrites])
