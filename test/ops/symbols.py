# RUN: %python %s
"""On no CPU does any op need a library: not libm, and not the compiler's own run-time."""

import subprocess

import graphs
import oracle

CPUS = [("x86_64", "x86-64-v3"), ("x86_64", "znver5"), ("aarch64", "generic")]

#: LLVM has calls only for floats and for wide integers.
NARROW = {"i1", "i8", "i16", "i32", "ui8", "ui16", "ui32"}
cases = [case for case in oracle.cases() if not {case.element, case.result} <= NARROW]
module = str(graphs.alone(cases, dynamic=True)).encode()
for architecture, cpu in CPUS:
    command = ["ferrolect", "compile", "/dev/stdin", "--emit", "obj", "--cpu", cpu]
    code = subprocess.check_output([*command, f"--triple={architecture}-linux-gnu"], input=module)
    symbols = subprocess.check_output(["llvm-nm", "--undefined-only", "-j", "-"], input=code)
    assert set(symbols.split()) <= {b"memcpy", b"memset"}, f"code for {cpu} calls {symbols}"
