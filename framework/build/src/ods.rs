//! Reads a dialect's records out of a `.td` file.

use crate::model::{
    Arity, Attribute, Definition, Dialect, Enum, EnumCase, Group, Kind, Op, OpHook, Parameter,
    ResultTypes,
};
use crate::{limits, source::Sources};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use tblgen::TableGenParser;
use tblgen::init::TypedInit;
use tblgen::record::Record;
use tblgen::record_keeper::RecordKeeper;

/// `included` are the user's files among those that `file` includes.
pub fn read(file: &Path, included: &[PathBuf], directories: &[PathBuf]) -> Result<Dialect> {
    let parser = directories.iter().fold(TableGenParser::new(), |parser, directory| {
        parser.add_include_directory(&directory.to_string_lossy())
    });
    let records = parser.add_source_file(&file.to_string_lossy()).parse()?;
    let source = Sources::read(file, included)?;
    let mut dialects: Vec<_> = records.all_derived_definitions_if_defined("Dialect").collect();
    dialects.retain(|&record| source.place(record).is_some());
    dialects.sort_by_key(|record| record.id());
    // A file includes the dialects that it builds on before it defines, or includes, its own.
    let (&own, siblings) = dialects
        .split_last()
        .with_context(|| format!("{}: error: there is no `def … : Dialect`", file.display()))?;
    read_dialect(&records, own, siblings, &source)
}

fn read_dialect(
    records: &RecordKeeper,
    record: Record,
    siblings: &[Record],
    source: &Sources,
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
    let ops = ops.collect::<Result<_>>()?;
    let definitions: Vec<_> = definitions.collect::<Result<_>>()?;
    let has = |is_type| definitions.iter().any(|definition| definition.is_type == is_type);
    source.locate(record, limits::check_dialect(record, has(true), has(false)))?;

    let mut upstream_dependencies = record.list_of_strings_value("dependentDialects")?;
    upstream_dependencies
        .retain(|class| !siblings.iter().any(|&sibling| class.ends_with(&dialect_class(sibling))));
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
    let traits = flatten_traits(record.list_of_defs_value("traits")?);
    limits::check_op(record, &traits)?;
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
    let results: Vec<_> = named_constraints(record, "results")?.into_iter().map(group).collect();
    let is_single = |group: &Group| group.arity == Arity::One;
    let result_types = if interface("InferTypeOpInterface").next().is_some() {
        ResultTypes::Inferred
    } else if has_trait("SameOperandsAndResultType")
        && operands.first().is_some_and(is_single)
        && results.iter().all(is_single)
    {
        ResultTypes::OfFirstOperand
    } else {
        ResultTypes::Given
    };
    let regions = named_constraints(record, "regions")?;
    ensure!(
        !regions.iter().any(|(_, region)| region.subclass_of("VariadicRegion")),
        "a VariadicRegion is not supported"
    );
    let successors: Vec<_> =
        named_constraints(record, "successors")?.into_iter().map(group).collect();
    let branches = declares("BranchOpInterface");
    ensure!(
        !branches || successors.iter().all(|successor| successor.arity == Arity::One),
        "BranchOpInterface is not supported with a VariadicSuccessor"
    );
    let definition = record.name()?;
    Ok(Op {
        class: definition.split_once('_').map_or(definition, |(_, class)| class).into(),
        name: format!("{}.{}", kinds.dialect.str_value("name")?, record.str_value("opName")?),
        summary: summary(record),
        family: record.string_value("rustFamily").ok(),
        operands,
        attributes,
        results,
        regions: regions.into_iter().map(|(name, _)| name).collect(),
        successors,
        branches,
        result_types,
        sized_operands: has_trait("AttrSizedOperandSegments"),
        sized_results: has_trait("AttrSizedResultSegments"),
        hooks: hooks.into_iter().filter_map(|(hook, declared)| declared.then_some(hook)).collect(),
    })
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
            let name = dag.name(index).filter(|name| !name.is_empty());
            let name = name.map_or(format!("{}{index}", field.trim_end_matches('s')), String::from);
            let mut constraint: Record =
                dag.get(index).context("a missing entry")?.as_def()?.into();
            if constraint.subclass_of("OpVariable") {
                constraint = constraint.def_value("constraint")?;
            }
            Ok((name, constraint))
        })
        .collect()
}

fn group((name, constraint): (String, Record)) -> Group {
    let arity = if constraint.subclass_of("Variadic") || constraint.subclass_of("VariadicSuccessor")
    {
        Arity::Variadic
    } else if constraint.subclass_of("Optional") {
        Arity::Optional
    } else {
        Arity::One
    };
    Group { name, arity }
}

fn read_definition(record: Record, kinds: &Kinds) -> Result<Definition> {
    limits::check_definition(record)?;
    let dag = record.dag_value("parameters")?;
    let parameters = (0..dag.num_args()).map(|index| {
        let name = dag.name(index).with_context(|| format!("parameter {index} needs a $name"))?;
        let (cpp_type, default) = match dag.get(index).context("a missing parameter")? {
            TypedInit::Def(parameter) => {
                let parameter = Record::from(parameter);
                (parameter.string_value("cppType")?, parameter.string_value("defaultValue").ok())
            }
            spelled => (String::try_from(spelled)?, None),
        };
        let kind = kinds.of_parameter(&cpp_type).with_context(|| {
            format!("parameter `{name}` is a {cpp_type}; use integers, strings, enums, types, attributes or arrays of them")
        })?;
        ensure!(
            !matches!(kind, Kind::Type | Kind::Any) || default != Some(format!("{cpp_type}()")),
            "parameter `{name}` may be null; use an array of at most one instead"
        );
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
