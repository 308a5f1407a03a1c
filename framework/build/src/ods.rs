//! Reads a dialect's records out of a `.td` file.

use crate::model::{
    Arity, Attribute, Definition, Dialect, Enum, EnumCase, Group, Kind, Op, OpHook, Parameter,
};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::fs;
use std::path::{Path, PathBuf};
use tblgen::TableGenParser;
use tblgen::init::TypedInit;
use tblgen::record::Record;
use tblgen::record_keeper::RecordKeeper;

pub fn read(file: &Path, include_directories: &[PathBuf]) -> Result<Dialect> {
    let parser = include_directories.iter().fold(TableGenParser::new(), |parser, directory| {
        parser.add_include_directory(&directory.to_string_lossy())
    });
    let records = parser.add_source_file(&file.to_string_lossy()).parse()?;
    let source = Source { file, text: fs::read_to_string(file)? };
    let (own, others): (Vec<_>, Vec<_>) = records
        .all_derived_definitions_if_defined("Dialect")
        .partition(|&record| source.line_of(record).is_some());
    let [record] = own[..] else {
        bail!("{}: expected one `def … : Dialect`, found {}", file.display(), own.len());
    };
    read_dialect(&records, record, &others, &source)
}

struct Source<'s> {
    file: &'s Path,
    text: String,
}

impl Source<'_> {
    fn line_of(&self, record: Record) -> Option<usize> {
        let name = record.name().ok()?;
        let defines = |line: &str| {
            let mut words = line
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|word| !word.is_empty());
            words.next() == Some("def") && words.next() == Some(name)
        };
        self.text.lines().position(defines).map(|index| index + 1)
    }

    fn locate<T>(&self, record: Record, result: Result<T>) -> Result<T> {
        result.map_err(|error| {
            let line = self.line_of(record).map(|line| format!(":{line}")).unwrap_or_default();
            let name = record.name().unwrap_or_default();
            anyhow!("{}{line}: error: in {name}: {error:#}", self.file.display())
        })
    }
}

fn read_dialect(
    records: &RecordKeeper,
    record: Record,
    others: &[Record],
    source: &Source,
) -> Result<Dialect> {
    let namespace = record.str_value("cppNamespace")?;
    let derived = |class: &str, field: &'static str| {
        let mut found: Vec<_> = records.all_derived_definitions_if_defined(class).collect();
        found.retain(|found| found.optional_def_value(field) == Some(record));
        found.sort_by_key(|found| found.id());
        found
    };
    let enums: Vec<_> = records
        .all_derived_definitions_if_defined("EnumInfo")
        .filter(|info| {
            info.str_value("cppNamespace") == Ok(namespace) && !info.subclass_of("BitEnumBase")
        })
        .map(read_enum)
        .collect::<Result<_>>()?;
    let kinds = Kinds { dialect: record, enums: &enums };
    let ops =
        derived("Op", "opDialect").into_iter().map(|op| source.locate(op, read_op(op, &kinds)));
    let definitions = derived("AttrOrTypeDef", "dialect")
        .into_iter()
        .map(|definition| source.locate(definition, read_definition(definition, &kinds)));
    let (ops, definitions) = (ops.collect::<Result<_>>()?, definitions.collect::<Result<_>>()?);

    let siblings: Vec<_> = others
        .iter()
        .filter(|other| !other.str_value("cppNamespace").unwrap_or_default().starts_with("::mlir"))
        .collect();
    let mut upstream_dependencies = record.list_of_strings_value("dependentDialects")?;
    upstream_dependencies
        .retain(|class| !siblings.iter().any(|&&sibling| class.ends_with(&dialect_class(sibling))));
    Ok(Dialect {
        name: record.string_value("name")?,
        class: dialect_class(record),
        namespace: namespace.trim_start_matches("::").into(),
        summary: summary(record),
        siblings: siblings
            .iter()
            .map(|sibling| sibling.string_value("name"))
            .collect::<Result<_, _>>()?,
        upstream_dependencies: upstream_dependencies.into_iter().map(String::from).collect(),
        ops,
        definitions,
        enums,
        materializes_constants: record.bit_value("hasConstantMaterializer")?,
        inlines: record.subclass_of("RustInliner"),
    })
}

fn dialect_class(record: Record) -> String {
    record.name().unwrap_or_default().replace('_', "")
}

fn summary(record: Record) -> String {
    record.string_value("summary").unwrap_or_default()
}

fn read_enum(record: Record) -> Result<Enum> {
    let cases = record.list_of_defs_value("enumerants")?.into_iter().map(|case| {
        Ok(EnumCase {
            symbol: case.string_value("symbol")?,
            text: case.string_value("str")?,
            value: case.int_value("value")?,
        })
    });
    Ok(Enum {
        name: record.string_value("className")?,
        summary: summary(record),
        cases: cases.collect::<Result<_>>()?,
    })
}

fn read_op(record: Record, kinds: &Kinds) -> Result<Op> {
    refuse_custom_syntax(record)?;
    ensure!(
        record.dag_value("successors")?.num_args() == 0,
        "ops with successors are not supported"
    );
    let traits = flatten_traits(record.list_of_defs_value("traits")?);
    let has_trait = |name| traits.iter().any(|found| found.name() == Ok(name));
    let interface =
        |name| traits.iter().filter(move |found| found.str_value("cppInterfaceName") == Ok(name));
    let declares = |name| interface(name).any(|found| found.subclass_of("DeclareInterfaceMethods"));
    let hooks = [
        (OpHook::Verify, record.bit_value("hasVerifier")?),
        (OpHook::VerifyRegions, record.bit_value("hasRegionVerifier")?),
        (OpHook::VerifySymbolUses, declares("SymbolUserOpInterface")),
        (OpHook::Fold, record.bit_value("hasFolder")?),
        (OpHook::CanonicalizeMethod, record.bit_value("hasCanonicalizeMethod")?),
        (OpHook::CanonicalizePatterns, record.bit_value("hasCanonicalizer")?),
        (OpHook::InferTypes, declares("InferTypeOpInterface")),
        (OpHook::Effects, declares("MemoryEffectOpInterface")),
    ];

    let (mut operands, mut attributes) = (Vec::new(), Vec::new());
    for (name, constraint) in named_constraints(record, "arguments")? {
        if constraint.subclass_of("Attr") {
            let kind = kinds.of_attribute(constraint)?;
            let optional = kind != Kind::Unit && constraint.bit_value("isOptional")?;
            attributes.push(Attribute { name, kind, optional });
        } else {
            ensure!(
                constraint.subclass_of("TypeConstraint"),
                "`{name}` must be an operand or an attribute"
            );
            operands.push(group((name, constraint)));
        }
    }
    let definition = record.name()?;
    Ok(Op {
        class: definition.split_once('_').map_or(definition, |(_, class)| class).into(),
        name: format!("{}.{}", kinds.dialect.str_value("name")?, record.str_value("opName")?),
        summary: summary(record),
        family: record.string_value("rustFamily").ok(),
        operands,
        attributes,
        results: named_constraints(record, "results")?.into_iter().map(group).collect(),
        regions: named_constraints(record, "regions")?.into_iter().map(|(name, _)| name).collect(),
        infers_types: interface("InferTypeOpInterface").next().is_some(),
        sized_operands: has_trait("AttrSizedOperandSegments"),
        sized_results: has_trait("AttrSizedResultSegments"),
        hooks: hooks.into_iter().filter_map(|(hook, declared)| declared.then_some(hook)).collect(),
    })
}

fn refuse_custom_syntax(record: Record) -> Result<()> {
    ensure!(
        !record.bit_value("hasCustomAssemblyFormat")?,
        "`hasCustomAssemblyFormat` needs C++; use `assemblyFormat`"
    );
    Ok(())
}

fn flatten_traits(traits: Vec<Record>) -> Vec<Record> {
    let expand = |found| match Record::list_of_defs_value(found, "traits") {
        Ok(inner) if found.subclass_of("TraitList") => flatten_traits(inner),
        _ => vec![found],
    };
    traits.into_iter().flat_map(expand).collect()
}

fn named_constraints<'r>(record: Record<'r>, field: &str) -> Result<Vec<(String, Record<'r>)>> {
    let dag = record.dag_value(field)?;
    (0..dag.num_args())
        .map(|index| {
            let name = dag
                .name(index)
                .with_context(|| format!("entry {index} of `{field}` needs a $name"))?;
            let mut constraint: Record =
                dag.get(index).context("a missing entry")?.as_def()?.into();
            if constraint.subclass_of("OpVariable") {
                constraint = constraint.def_value("constraint")?;
            }
            Ok((name.into(), constraint))
        })
        .collect()
}

fn group((name, constraint): (String, Record)) -> Group {
    let arity = if constraint.subclass_of("Variadic") {
        Arity::Variadic
    } else if constraint.subclass_of("Optional") {
        Arity::Optional
    } else {
        Arity::One
    };
    Group { name, arity }
}

fn read_definition(record: Record, kinds: &Kinds) -> Result<Definition> {
    refuse_custom_syntax(record)?;
    let dag = record.dag_value("parameters")?;
    let parameters = (0..dag.num_args()).map(|index| {
        let name = dag.name(index).with_context(|| format!("parameter {index} needs a $name"))?;
        let cpp_type = match dag.get(index).context("a missing parameter")? {
            TypedInit::Def(parameter) => Record::from(parameter).string_value("cppType")?,
            spelled => String::try_from(spelled)?,
        };
        let kind = kinds.of_parameter(&cpp_type).with_context(|| {
            format!("parameter `{name}` is a {cpp_type}; use integers, strings, enums, types, attributes or arrays of them")
        })?;
        Ok(Parameter { name: name.into(), cpp_type, kind })
    });
    Ok(Definition {
        class: record.string_value("cppClassName")?,
        summary: summary(record),
        is_type: record.subclass_of("TypeDef"),
        parameters: parameters.collect::<Result<_>>()?,
        verifies: record.bit_value("genVerifyDecl")?,
    })
}

/// Chooses Rust types for attributes and parameters.
struct Kinds<'r> {
    dialect: Record<'r>,
    enums: &'r [Enum],
}

impl Kinds<'_> {
    fn own_enum(&self, name: &str) -> Option<String> {
        self.enums.iter().map(|own| own.name.clone()).find(|own| own == name)
    }

    fn of_attribute(&self, record: Record) -> Result<Kind> {
        let is_wrapper =
            ["OptionalAttr", "DefaultValuedAttr", "DefaultValuedOptionalAttr", "ConfinedAttr"];
        if is_wrapper.iter().any(|class| record.subclass_of(class)) {
            return self.of_attribute(record.def_value("baseAttr")?);
        }
        if record.subclass_of("AttrDef")
            && record.optional_def_value("dialect") == Some(self.dialect)
        {
            let wrapper = record.string_value("cppClassName")?;
            let wrapped = record
                .optional_def_value("enum")
                .and_then(|info| self.own_enum(info.str_value("className").ok()?));
            return Ok(match wrapped {
                Some(name) => Kind::EnumAttribute { name, wrapper },
                None => Kind::Defined(wrapper),
            });
        }
        let bits = record
            .optional_def_value("valueType")
            .and_then(|value| value.int_value("bitwidth").ok());
        let bits = bits.and_then(|bits| u32::try_from(bits).ok());
        if let Some(name) = record.str_value("className").ok().and_then(|name| self.own_enum(name))
        {
            return Ok(Kind::Enum { name, bits: record.int_value("bitwidth")?.try_into()? });
        }
        let is_signless = record.subclass_of("SignlessIntegerAttrBase");
        Ok(match (record.str_value("storageType")?.trim().trim_start_matches("::mlir::"), bits) {
            ("BoolAttr", _) => Kind::Bool,
            ("UnitAttr", _) => Kind::Unit,
            ("IntegerAttr", Some(bits)) if is_signless => Kind::Integer { bits },
            ("FloatAttr", Some(bits @ (32 | 64))) => Kind::Float { bits },
            ("StringAttr", _) => Kind::String,
            ("FlatSymbolRefAttr", _) => Kind::Symbol,
            ("TypeAttr", _) => Kind::Type,
            ("DenseI64ArrayAttr", _) => Kind::DenseIntegers,
            _ => Kind::Any,
        })
    }

    fn of_parameter(&self, cpp_type: &str) -> Option<Kind> {
        if let Some((_, element)) =
            cpp_type.strip_suffix('>').and_then(|open| open.split_once("ArrayRef<"))
        {
            return Some(Kind::List(Box::new(self.of_parameter(element)?)));
        }
        let name = cpp_type.rsplit("::").next()?;
        if let Some(name) = self.own_enum(name) {
            return Some(Kind::Enum { name, bits: 64 });
        }
        match name {
            "bool" => Some(Kind::Bool),
            "int" | "unsigned" | "size_t" => Some(Kind::Integer { bits: 64 }),
            "StringRef" => Some(Kind::String),
            _ if name.ends_with("_t") && name.contains("int") => Some(Kind::Integer { bits: 64 }),
            _ if name.ends_with("Type") => Some(Kind::Type),
            _ if name.ends_with("Attr") || name == "Attribute" => Some(Kind::Any),
            _ => None,
        }
    }
}
