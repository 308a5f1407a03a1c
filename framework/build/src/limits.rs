//! Refuses ODS that would need C++, which would otherwise fail to link or crash when it runs.

use anyhow::{Result, ensure};
use tblgen::record::Record;

/// Interfaces whose declared methods are generated, here or by MLIR.
const IMPLEMENTED_INTERFACES: [&str; 5] = [
    "BranchOpInterface",
    "InferTypeOpInterface",
    "MemoryEffectOpInterface",
    "RegionBranchTerminatorOpInterface",
    "SymbolUserOpInterface",
];

const DIALECT_HOOKS_IN_CPP: [&str; 6] = [
    "hasCanonicalizer",
    "hasNonDefaultDestructor",
    "hasOperationAttrVerify",
    "hasOperationInterfaceFallback",
    "hasRegionArgAttrVerify",
    "hasRegionResultAttrVerify",
];

pub fn check_dialect(dialect: Record, has_types: bool, has_attributes: bool) -> Result<()> {
    // The default is the dialect's name, which may clash with one of C's or of MLIR's.
    ensure!(
        dialect.str_value("cppNamespace")?.starts_with("::"),
        "it needs a full namespace, such as `let cppNamespace = \"::mine::{}\";`",
        dialect.str_value("name")?
    );
    for hook in DIALECT_HOOKS_IN_CPP {
        ensure!(!dialect.bit_value(hook)?, "a dialect's `{hook}` has no Rust counterpart");
    }
    for (field, what, has) in [
        ("useDefaultTypePrinterParser", "types", has_types),
        ("useDefaultAttributePrinterParser", "attributes", has_attributes),
    ] {
        let (needed, verb) = if has { (1, "has") } else { (0, "has no") };
        ensure!(
            dialect.bit_value(field)? == has,
            "the dialect {verb} {what}, so it needs `let {field} = {needed};`"
        );
    }
    Ok(())
}

pub fn check_op(op: Record, traits: &[Record]) -> Result<()> {
    check_syntax(op)?;
    let is_constant = traits.iter().any(|found| found.name() == Ok("ConstantLike"));
    ensure!(
        !is_constant || op.bit_value("hasFolder")?,
        "a ConstantLike op gives its value by folding, so it needs `let hasFolder = 1;`"
    );
    if op.str_value("extraClassDefinition").is_ok_and(|code| !code.is_empty()) {
        return Ok(());
    }
    for &interface in traits.iter().filter(|found| found.subclass_of("DeclareInterfaceMethods")) {
        let name = interface.str_value("cppInterfaceName")?;
        ensure!(
            IMPLEMENTED_INTERFACES.contains(&name) || !declares_methods(interface)?,
            "the methods of {name} have no Rust counterpart"
        );
    }
    Ok(())
}

pub fn check_definition(definition: Record) -> Result<()> {
    ensure!(definition.str_value("mnemonic").is_ok(), "it needs a `mnemonic` to be printed");
    check_syntax(definition)
}

fn check_syntax(record: Record) -> Result<()> {
    let has_directive = record.str_value("assemblyFormat").is_ok_and(|text| {
        text.split("custom<").skip(1).any(|rest| !rest.starts_with("DynamicIndexList"))
    });
    ensure!(!has_directive, "a `custom<…>` directive needs C++");
    ensure!(
        !record.bit_value("hasCustomAssemblyFormat")?,
        "`hasCustomAssemblyFormat` needs C++; use `assemblyFormat`"
    );
    Ok(())
}

fn declares_methods(interface: Record) -> Result<bool> {
    let lacks = |method: &Record, field| method.str_value(field).is_ok_and(str::is_empty);
    let methods = interface.list_of_defs_value("methods")?;
    Ok(!interface.list_of_strings_value("alwaysOverriddenMethods")?.is_empty()
        || methods.iter().any(|method| lacks(method, "body") && lacks(method, "defaultBody")))
}
