//! The object file that holds a library's weights.

use crate::weights::{ALIGNMENT, Weight};
use object::write::{Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, SectionFlags, SectionKind, elf};
use object::{SymbolFlags, SymbolKind, SymbolScope};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Marks an x86-64 section that may lie beyond the 2 GiB which instructions can reach.
const SHF_X86_64_LARGE: elf::SectionFlags = elf::SectionFlags(0x1000_0000);

/// Writes the weights straight from where they lie, for the host's instruction set.
pub fn write(weights: &[Weight], path: &Path) -> io::Result<()> {
    let (architecture, name, large) = if cfg!(target_arch = "x86_64") {
        (Architecture::X86_64, ".lrodata", SHF_X86_64_LARGE)
    } else {
        (Architecture::Aarch64, ".rodata", elf::SectionFlags(0))
    };
    let mut object = Object::new(BinaryFormat::Elf, architecture, Endianness::Little);
    for Weight { symbol, data } in weights {
        // A section can borrow its data only in one piece, so each weight has its own.
        let id = object.add_section(Vec::new(), name.into(), SectionKind::ReadOnlyData);
        let section = object.section_mut(id);
        section.flags =
            SectionFlags::Elf { sh_type: elf::SHT_PROGBITS, sh_flags: elf::SHF_ALLOC | large };
        section.set_data(data.bytes(), ALIGNMENT);
        object.add_symbol(Symbol {
            name: symbol.as_bytes().into(),
            value: 0,
            size: data.bytes().len() as u64,
            kind: SymbolKind::Data,
            scope: SymbolScope::Linkage,
            weak: false,
            section: SymbolSection::Section(id),
            flags: SymbolFlags::None,
        });
    }
    let mut file = BufWriter::new(File::create(path)?);
    object.write_stream(&mut file).map_err(|error| io::Error::other(error.to_string()))?;
    file.flush()
}
