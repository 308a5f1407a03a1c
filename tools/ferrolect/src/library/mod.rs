//! Links a model, its description and the runtime into a shared library.

mod description;
mod weights;

use crate::llvm::Code;
use crate::{Error, Model, Target};
use description::Description;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

/// The runtime crate with all that it needs of Rust's libraries, which `build.rs` makes.
const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// A compiled library's two files.
pub struct Library {
    /// The shared library.
    pub code: Vec<u8>,
    /// Its C header.
    pub header: String,
}

impl Model<'_> {
    /// Compiles the function to a library whose header declares `NAME_model`. It takes a C
    /// compiler: `$CC`, or else `cc`.
    pub fn link(mut self, name: &str, target: &Target) -> Result<Library, Error> {
        if !target.cpu.is_like_host() {
            return Err(Error::Request(format!(
                "a library holds this machine's runtime, so it cannot be made for {}; emit obj",
                target.cpu.machine.triple
            )));
        }
        target.gpu.iter().try_for_each(|gpu| gpu.check_can_run())?;
        let (cpu, features) = target.cpu.for_library();
        let signature = self.lower(target)?;
        let ptx = target.gpu.as_ref().map(|gpu| self.device_code(gpu)?.assembly()).transpose()?;
        let description = Description::new(name, signature, features, ptx);
        let code = self.host_code(&cpu)?;
        self.begin("link");
        let libraries = std::mem::take(&mut self.libraries);
        let _watching = std::mem::take(&mut self.watchers);
        drop(self);
        let code = link(&description, code, &libraries);
        let code =
            code.map_err(|cause| Error::Target(format!("cannot link the library: {cause}")))?;
        Ok(Library { code, header: description.header() })
    }
}

fn link(
    description: &Description,
    code: Code,
    libraries: &[impl AsRef<Path>],
) -> io::Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let write = |name: &str, contents: &[u8]| {
        let path = folder.path().join(name);
        fs::write(&path, contents).map(|()| path)
    };
    let (compiler, output) =
        (env::var_os("CC").unwrap_or("cc".into()), folder.path().join("model.so"));
    let mut command = Command::new(&compiler);
    command.args(["-shared", "-fPIC", "-s", "-Wl,--gc-sections,-Bsymbolic,-z,defs,-z,noexecstack"]);
    command.arg(write("model.c", description.source().as_bytes())?);
    for (index, object) in code.objects.iter().enumerate() {
        command.arg(write(&format!("part{index}.o"), object)?);
    }
    let weights = folder.path().join("weights.o");
    weights::write(&code.weights, &weights)?;
    drop(code);
    command.args([weights, write("runtime.o", RUNTIME)?]);
    command.args(["-Xlinker", "--version-script", "-Xlinker"]);
    command.arg(write("exports", description.version_script().as_bytes())?);
    for library in libraries {
        command.args(dependency(library.as_ref())?);
    }
    command.args(["-Wl,--as-needed", "-lm", "-ldl", "-lpthread", "-o"]).arg(&output);

    let ran = command.output().map_err(|error| {
        io::Error::other(format!(
            "'{}' does not start: {error}; install a C compiler, or name one in CC",
            compiler.display()
        ))
    })?;
    if !ran.status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&ran.stderr).trim_end().to_owned()));
    }
    fs::read(output)
}

/// The arguments that link to a library, given as `dlopen` would take it.
fn dependency(library: &Path) -> io::Result<Vec<OsString>> {
    if library.components().count() == 1 {
        return Ok(vec![[OsString::from("-l:"), library.into()].into_iter().collect()]);
    }
    let library = std::path::absolute(library)?;
    let folder = library.with_file_name("");
    Ok(vec![library.into(), "-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()])
}
