"""What a dialect's author sees of the build: errors in ODS, errors in Rust, and what is rebuilt."""

# RUN: rm -rf %t && mkdir %t && %python %s %t %binaries %mlir

import os
import re
import subprocess
import sys
from pathlib import Path

folder, binaries, mlir = map(Path, sys.argv[1:])
TRIPLE = f"{os.uname().machine}-unknown-linux-gnu"
ENVIRONMENT = os.environ | {
    "CARGO_PKG_NAME": "tiny",
    "CXX": str(Path(__file__).parent / "Inputs/logging-compiler"),
    "HOST": TRIPLE,
    "MLIR_SYS_220_PREFIX": str(mlir),
    "OPT_LEVEL": "0",
    "OUT_DIR": str(folder / "out"),
    "TARGET": TRIPLE,
}
PRELUDE = """include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"
def Tiny_Dialect : Dialect { let name = "tiny"; let cppNamespace = "::tiny"; }
"""
CHECKED = 'def Tiny_CheckedOp : Op<Tiny_Dialect, "checked"> { let hasVerifier = 1; }'


def run(command, **environment):
    environment = ENVIRONMENT | environment
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def generate(definitions, *others, **environment):
    (folder / "Tiny.td").write_text(PRELUDE + definitions)
    return run(["probe-generate", "Tiny.td", *others], **environment)


def assert_fails(process, message):
    assert process.returncode == 1, process
    assert re.search(message, process.stderr, re.DOTALL), process.stderr


def errors_in_ods_name_their_line():
    op = 'def Tiny_BadOp : Op<Tiny_Dialect, "bad", [%s]> { %s }'
    typedef = 'def Tiny_BadType : TypeDef<Tiny_Dialect, "Bad"> { let mnemonic = "bad"; %s }'
    for definition, line, message in [
        (op % ("", "let hasVerifer = 1;"), 4, "hasVerifer"),
        (op % ("", 'let assemblyFormat = "$missing attr-dict";'), 4, "format"),
        (op % ("", "let hasCustomAssemblyFormat = 1;"), 4, "needs C\\+\\+"),
        (op % ("ConstantLike", ""), 4, "hasFolder"),
        (
            op % ('DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmResultNames"]>', ""),
            4,
            "Rust",
        ),
        (typedef % 'let parameters = (ins "float":$x);', 4, "`x` is a float"),
        (typedef % "", 3, "useDefaultTypePrinterParser = 1"),
    ]:
        assert_fails(generate(definition), rf"Tiny.td:{line}:.*{message}")


def errors_in_rust_are_found_when_it_compiles():
    assert generate(CHECKED).returncode == 0

    def check(code):
        start = (
            'use ferrolect_framework::prelude::*; ferrolect_framework::include_dialect!("tiny");'
        )
        (folder / "lib.rs").write_text(start + code)
        library = f"--extern=ferrolect_framework={binaries}/libferrolect_framework.rlib"
        flags = ["--edition=2024", "--crate-type=lib", "--emit=metadata"]
        flags += [f"-Ldependency={crate}" for crate in binaries.glob("build/*/*/out")]
        return run(["rustc", "lib.rs", library, *flags])

    kept = """thread_local!(static KEPT: std::cell::Cell<Option<Op<'static>>> = None.into());
        impl<'a> Verify<'a> for CheckedOp<'a> { fn verify(self) -> Result { %s; Ok(()) } }"""
    assert check(kept % "KEPT.set(None)").returncode == 0
    assert_fails(check(""), "`.*CheckedOp<'_>` has `hasVerifier = 1` but no `impl Verify`")
    assert_fails(check(kept % "KEPT.set(Some(*self))"), "`'a` must outlive `'static`")
    only_static = (kept % "KEPT.set(Some(*self))").replace("impl<'a>", "impl")
    assert_fails(check(only_static.replace("'a", "'static")), "must outlive `'static`")
    assert_fails(check(kept % "std::thread::scope(|s| _ = s.spawn(|| self.name()))"), "E0277")


def only_changed_code_is_compiled():
    other = PRELUDE.replace("Tiny", "Other").replace("tiny", "other")
    (folder / "Other.td").write_text(other)
    log = folder / "out/compiled"

    def compiled(definitions):
        log.write_text("")
        process = generate(definitions, "Other.td", PREPROCESS="1")
        assert process.returncode == 0, process.stderr
        watched = re.findall(r"rerun-if-changed=.*/(.*)", process.stdout)
        assert watched == ["Tiny.td", "Other.td"], watched
        return re.findall(r"(\w+)\.cpp", log.read_text())

    assert compiled(CHECKED) == ["tiny", "other"]
    assert compiled("\n" + CHECKED.replace("{", '{ let summary = "Reworded";')) == []
    assert compiled(CHECKED.replace("hasVerifier", "hasFolder")) == ["tiny"]


errors_in_ods_name_their_line()
errors_in_rust_are_found_when_it_compiles()
only_changed_code_is_compiled()
