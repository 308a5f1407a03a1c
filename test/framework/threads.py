"""Hooks and passes give the same IR on many threads as on one."""

# RUN: %python %s

import subprocess

FUNCTIONS = 400
PIPELINE = "builtin.module(probe.func(probe-rebuild,sccp,canonicalize,cse))"


def function(number):
    return f"""
    probe.func @f{number}(%x: i{number + 1}) -> (i64, i64, i64) {{
      %a = probe.constant {7 * (number + 1000) + 3}
      %b = probe.constant 7
      %parts:2 = probe.divmod %a, %b
      %box = probe.pack "{number}"(%x) : i{number + 1}
      %read = probe.touch read %box : <"{number}", i{number + 1}, [1]>
      probe.branch %read, ^end, ^end
    ^end:
      probe.return %parts#0, %parts#1, %read : i64, i64, i64
    }}"""


def optimize(*flags):
    text = "".join(map(function, range(FUNCTIONS)))
    command = ["probe-opt", f"--pass-pipeline={PIPELINE}", *flags]
    return subprocess.check_output(command, input=text, text=True)


alone = optimize("--mlir-disable-threading")
assert "divmod" not in alone
assert all(f"probe.constant {number + 1000}\n" in alone for number in range(FUNCTIONS))
for _ in range(5):
    assert optimize() == alone
