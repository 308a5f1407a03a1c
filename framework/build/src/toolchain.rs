//! Finds MLIR, and runs its generator and a C++ compiler.

use crate::write_if_changed;
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";

const INCLUDES: [(&str, &str); 2] = [
    ("Ferrolect/Hooks.h", include_str!("../include/Ferrolect/Hooks.h")),
    ("Ferrolect/Rust.td", include_str!("../include/Ferrolect/Rust.td")),
];

pub struct Toolchain {
    pub prefix: PathBuf,
    out: PathBuf,
}

/// The installation that mlir-sys builds against, found the way it finds it.
pub fn prefix() -> Result<PathBuf> {
    if let Some(prefix) = env::var_os(PREFIX_VARIABLE) {
        return Ok(prefix.into());
    }
    let prefix = output(Command::new("llvm-config").arg("--prefix"))
        .with_context(|| format!("MLIR 22 was not found: set {PREFIX_VARIABLE} to its prefix"))?;
    Ok(prefix.trim().into())
}

impl Toolchain {
    pub fn find() -> Result<Self> {
        println!("cargo::rerun-if-env-changed={PREFIX_VARIABLE}");
        let out = env::var_os("OUT_DIR").context("ferrolect-build is for build scripts")?;
        let toolchain = Self { prefix: prefix()?, out: out.into() };
        for (name, text) in INCLUDES {
            toolchain.write(name, text)?;
        }
        Ok(toolchain)
    }

    pub fn link(&self) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", self.prefix.join("lib").display());
    }

    /// Whether `path` comes with MLIR or with this crate, as opposed to being the user's.
    pub fn owns(&self, path: &Path) -> bool {
        path.starts_with(self.prefix.join("include")) || path.starts_with(&self.out)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.out.join(name);
        write_if_changed(&path, text)?;
        Ok(path)
    }

    pub fn include_directories(&self, file: &Path) -> Vec<PathBuf> {
        let beside = file.parent().expect("a file is in a folder").to_owned();
        vec![beside, self.out.clone(), self.prefix.join("include")]
    }

    pub fn tblgen(&self, file: &Path, flags: &[String]) -> Result<String> {
        let mut command = Command::new(self.prefix.join("bin/mlir-tblgen"));
        for directory in self.include_directories(file) {
            command.arg("-I").arg(directory);
        }
        output(command.arg(file).args(flags))
    }

    /// Every file that `file` includes, directly or not.
    pub fn included_files(&self, file: &Path) -> Result<Vec<PathBuf>> {
        let (records, list) = (self.out.join("records.txt"), self.out.join("records.d"));
        let flags = [format!("-o={}", records.display()), format!("-d={}", list.display())];
        self.tblgen(file, &flags)?;
        // TableGen escapes nothing in this list, but every entry is an absolute path.
        let list = fs::read_to_string(list)?;
        Ok(list.trim_end().split(" /").skip(1).map(|path| Path::new("/").join(path)).collect())
    }

    /// Compiles `source` unless its object is newer than all that went into it.
    pub fn compile(&self, source: &Path) -> Result<PathBuf> {
        let object =
            self.out.join(source.file_name().expect("a source is a file")).with_extension("o");
        let (list, stamp) = (object.with_extension("d"), object.with_extension("command"));
        let mut command = self.compiler()?;
        command.arg("-c").arg(source).arg("-o").arg(&object).arg("-MMD").arg("-MF").arg(&list);
        let arguments: Vec<_> = command.get_args().collect();
        write_if_changed(&stamp, &format!("{:?} {arguments:?}", command.get_program()))?;
        if is_fresh(&object, &list, &stamp) != Some(true) {
            output(&mut command)?;
        }
        Ok(object)
    }

    fn compiler(&self) -> Result<Command> {
        let mut build = cc::Build::new();
        // The prefix's clang compiles MLIR's headers in half of GCC's time.
        let clang = self.prefix.join("bin/clang++");
        if env::var_os("CXX").is_none() && clang.exists() {
            build.compiler(clang);
        }
        // The same flags in every profile: NDEBUG has to match the way MLIR itself was built.
        build
            .cpp(true)
            .std("c++17")
            .opt_level(1)
            .debug(false)
            .warnings(false)
            .cargo_metadata(false);
        build.define("NDEBUG", None).flag("-fno-exceptions").flag("-fno-rtti");
        build.flag("-fvisibility-inlines-hidden").include(&self.out);
        let mut command = build.try_get_compiler()?.to_command();
        command.arg("-isystem").arg(self.prefix.join("include"));
        Ok(command)
    }
}

fn is_fresh(object: &Path, makefile: &Path, stamp: &Path) -> Option<bool> {
    let modified = |path: &Path| fs::metadata(path).and_then(|data| data.modified()).ok();
    let built = modified(object)?;
    let rule = fs::read_to_string(makefile).ok()?.replace("\\\n", " ").replace("\\ ", "\0");
    let inputs = rule.split_whitespace().skip(1).map(|path| PathBuf::from(path.replace('\0', " ")));
    Some(
        inputs
            .chain([stamp.to_owned()])
            .all(|path| modified(&path).is_some_and(|time| time <= built)),
    )
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(String::from_utf8(output.stdout)?)
}
