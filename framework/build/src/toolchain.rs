//! Finds MLIR, and runs its generator and a C++ compiler.

use anyhow::{Context, Result, ensure};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{self, Command};
use std::{env, fs};

const PREFIX_VARIABLE: &str = "MLIR_SYS_220_PREFIX";
/// A folder for compiled C++ that several builds share, such as Cargo's and Clippy's.
const CACHE_VARIABLE: &str = "FERROLECT_OBJECT_CACHE";

const INCLUDES: [(&str, &str); 4] = [
    ("Ferrolect/Functions.h", include_str!("../include/Ferrolect/Functions.h")),
    ("Ferrolect/Functions.td", include_str!("../include/Ferrolect/Functions.td")),
    ("Ferrolect/Hooks.h", include_str!("../include/Ferrolect/Hooks.h")),
    ("Ferrolect/Rust.td", include_str!("../include/Ferrolect/Rust.td")),
];

pub struct Toolchain {
    pub prefix: PathBuf,
    out: PathBuf,
}

/// The installation that mlir-sys builds against, found the way it finds it.
fn prefix() -> Result<PathBuf> {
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
        ensure!(
            toolchain.prefix.join("bin/mlir-tblgen").exists(),
            "{} holds no bin/mlir-tblgen: set {PREFIX_VARIABLE} to MLIR 22's prefix",
            toolchain.prefix.display()
        );
        for (name, text) in INCLUDES {
            toolchain.write(name, text)?;
        }
        Ok(toolchain)
    }

    pub fn link(&self) {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{}", self.prefix.join("lib").display());
    }

    /// How to include a file that comes with MLIR or with this crate; `None` for the user's own.
    pub fn include_name<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.strip_prefix(self.prefix.join("include")).or(path.strip_prefix(&self.out)).ok()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.out.join(name);
        fs::create_dir_all(path.parent().expect("generated files are in a folder"))?;
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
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

    /// Compiles `source`, unless the same compiler has compiled the same code before.
    pub fn compile(&self, source: &Path) -> Result<PathBuf> {
        let command = || -> Result<Command> {
            let mut command = self.compiler()?;
            command.arg("-I").arg(&self.out).arg(source);
            Ok(command)
        };
        // Preprocessed code has neither paths nor comments, so rewording a `.td` compiles nothing.
        let mut hasher = DefaultHasher::new();
        output(command()?.args(["-E", "-P"]))?.hash(&mut hasher);
        output(self.compiler()?.arg("--version"))?.hash(&mut hasher);
        self.compiler()?.get_args().for_each(|flag| flag.hash(&mut hasher));

        let cache = env::var_os(CACHE_VARIABLE).map_or_else(|| self.out.clone(), PathBuf::from);
        let stem = source.file_stem().expect("a source is a file").display();
        let object = cache.join(format!("{stem}-{:016x}.o", hasher.finish()));
        if !object.exists() {
            fs::create_dir_all(&cache)?;
            let partial = object.with_extension(format!("{}.part", process::id()));
            output(command()?.arg("-c").arg("-o").arg(&partial))?;
            fs::rename(partial, &object)?;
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
        build.flag("-fvisibility-inlines-hidden");
        let mut command = build.try_get_compiler()?.to_command();
        command.arg("-isystem").arg(self.prefix.join("include"));
        Ok(command)
    }
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    Ok(String::from_utf8(output.stdout)?)
}
