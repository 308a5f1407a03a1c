//! Writes the C++ that joins `mlir-tblgen`'s classes to the Rust hooks.

use crate::model::{Definition, Dialect, Hook, Op, OpHook};
use heck::ToUpperCamelCase;

/// The files to ask of `mlir-tblgen`: a suffix for the dialect's name, and the flags.
pub fn tblgen_outputs(dialect: &str) -> Vec<(String, Vec<String>)> {
    let parts = [
        ("Dialect", "dialect", Some(format!("-dialect={dialect}"))),
        ("Enums", "enum", None),
        ("Attrs", "attrdef", Some(format!("-attrdefs-dialect={dialect}"))),
        ("Types", "typedef", Some(format!("-typedefs-dialect={dialect}"))),
        ("Ops", "op", Some(format!("-op-include-regex=^{dialect}\\."))),
    ];
    let outputs = parts.into_iter().flat_map(|(part, generator, filter)| {
        [("h", "decls"), ("cpp", "defs")].map(|(extension, what)| {
            let flags = [format!("-gen-{generator}-{what}")].into_iter().chain(filter.clone());
            (format!("{part}.{extension}.inc"), flags.collect())
        })
    });
    outputs.collect()
}

fn generated_includes(dialect: &Dialect, extension: &str) -> String {
    let name = &dialect.name;
    let enums = if dialect.enums.is_empty() {
        String::new()
    } else {
        format!("#include \"{name}Enums.{extension}.inc\"\n")
    };
    format!(
        r#"#include "{name}Dialect.{extension}.inc"
{enums}#define GET_ATTRDEF_CLASSES
#include "{name}Attrs.{extension}.inc"
#define GET_TYPEDEF_CLASSES
#include "{name}Types.{extension}.inc"
#define GET_OP_CLASSES
#include "{name}Ops.{extension}.inc"
"#
    )
}

pub fn header(dialect: &Dialect, headers: &[String]) -> String {
    let includes: String =
        headers.iter().map(|header| format!("#include \"{header}\"\n")).collect();
    // ODS that was written for a namespace inside `mlir` spells `Type`, not `::mlir::Type`.
    let using = format!("namespace {} {{\nusing namespace ::mlir;\n}}\n", dialect.namespace);
    format!(
        "#pragma once\n#include \"Ferrolect/Hooks.h\"\n{includes}{using}{}",
        generated_includes(dialect, "h")
    )
}

pub fn source(dialect: &Dialect) -> String {
    let Dialect { name, class, namespace, .. } = dialect;
    let mut initialize = String::new();
    for (method, is_type) in [("addTypes", true), ("addAttributes", false)] {
        for definition in
            dialect.definitions.iter().filter(|definition| definition.is_type == is_type)
        {
            initialize += &format!("  {method}<{}>();\n", definition.class);
        }
    }
    for op in &dialect.ops {
        initialize += &format!("  addOperations<{}>();\n", op.class);
    }
    let mut forwarders: String =
        dialect.ops.iter().filter(|op| op.branches).map(successor_operands).collect();
    for (index, hook) in dialect.hooks().into_iter().enumerate() {
        let entry = format!("hooks[{index}]");
        match hook {
            Hook::Op(op, hook) => forwarders += &op_forwarder(op, hook, &entry),
            Hook::VerifyParameters(definition) => {
                forwarders += &parameter_verifier(definition, &entry)
            }
            Hook::MaterializeConstant => {
                forwarders += &format!(
                    "Operation *{class}::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location location) {{\n  \
                     return ::ferrolect::materializeConstant({entry}, builder, value, type, location);\n}}\n"
                );
            }
            Hook::Inline => {
                initialize += &format!("  addInterface<::ferrolect::Inliner>({entry});\n")
            }
        }
    }
    let definitions: String = dialect.definitions.iter().map(definition_entry).collect();
    let (includes, entry) = (generated_includes(dialect, "cpp"), dialect.entry_symbol());
    format!(
        r#"#include "{name}.h"
{includes}
using namespace mlir;

static const ::ferrolect::Hook *hooks;

namespace {namespace} {{

void {class}::initialize() {{
{initialize}}}

{forwarders}
static const ::ferrolect::Definition definitions[] = {{
{definitions}  {{}}}};

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION({class}, local, {class})

extern "C" ::ferrolect::Exports {entry}(const ::ferrolect::Hook *table) {{
  hooks = table;
  return {{mlirGetDialectHandle__local__(), definitions}};
}}

}} // namespace {namespace}
"#
    )
}

fn op_forwarder(op: &Op, hook: OpHook, entry: &str) -> String {
    let class = &op.class;
    let (signature, call) = match hook {
        OpHook::Verify => {
            (format!("LogicalResult {class}::verify()"), format!("verify({entry}, *this)"))
        }
        OpHook::VerifyRegions => {
            (format!("LogicalResult {class}::verifyRegions()"), format!("verify({entry}, *this)"))
        }
        OpHook::VerifySymbolUses => (
            format!("LogicalResult {class}::verifySymbolUses(SymbolTableCollection &symbols)"),
            format!("verifySymbolUses({entry}, *this, symbols)"),
        ),
        OpHook::Fold if op.has_one_result() => (
            format!("OpFoldResult {class}::fold(FoldAdaptor adaptor)"),
            format!("fold({entry}, *this, adaptor.getOperands())"),
        ),
        OpHook::Fold => (
            format!(
                "LogicalResult {class}::fold(FoldAdaptor adaptor, SmallVectorImpl<OpFoldResult> &results)"
            ),
            format!("fold({entry}, *this, adaptor.getOperands(), results)"),
        ),
        OpHook::CanonicalizeMethod => (
            format!("LogicalResult {class}::canonicalize({class} op, PatternRewriter &rewriter)"),
            format!("canonicalize({entry}, op, rewriter)"),
        ),
        OpHook::CanonicalizePatterns => {
            return format!(
                "void {class}::getCanonicalizationPatterns(RewritePatternSet &patterns, MLIRContext *) {{\n  \
                 patterns.add(+[]({class} op, PatternRewriter &rewriter) {{ return ::ferrolect::canonicalize({entry}, op, rewriter); }});\n}}\n"
            );
        }
        OpHook::InferTypes => (
            format!(
                "LogicalResult {class}::inferReturnTypes(MLIRContext *context, std::optional<Location> location, ValueRange operands, \
                 DictionaryAttr attributes, OpaqueProperties properties, RegionRange, SmallVectorImpl<Type> &types)"
            ),
            format!(
                "inferTypes({entry}, context, location, operands, ::ferrolect::propertiesAsAttr<{class}>(context, properties), attributes, types)"
            ),
        ),
        OpHook::Effects => (
            format!("void {class}::getEffects(::ferrolect::Effects &effects)"),
            format!("getEffects({entry}, *this, effects)"),
        ),
    };
    format!("{signature} {{\n  return ::ferrolect::{call};\n}}\n")
}

/// `BranchOpInterface`'s one method: successor `$x` gets the operands `$x_operands`, or none.
fn successor_operands(op: &Op) -> String {
    let class = &op.class;
    let cases = op.successors.iter().enumerate().filter_map(|(index, successor)| {
        let getter = format!("{}Operands", successor.name.to_upper_camel_case());
        op.operands.iter().find(|group| group.name.to_upper_camel_case() == getter)?;
        Some(format!(
            "  if (index == {index})\n    return SuccessorOperands(get{getter}Mutable());\n"
        ))
    });
    format!(
        "SuccessorOperands {class}::getSuccessorOperands(unsigned index) {{\n{}  \
         return SuccessorOperands(MutableOperandRange(*this, 0, 0));\n}}\n",
        cases.collect::<String>()
    )
}

fn parameter_verifier(definition: &Definition, entry: &str) -> String {
    let declared: String = definition
        .parameters
        .iter()
        .map(|parameter| format!(", {} {}_", parameter.cpp_type, parameter.name))
        .collect();
    let passed: String =
        definition.parameters.iter().map(|parameter| format!(", {}_", parameter.name)).collect();
    format!(
        "LogicalResult {}::verify(::ferrolect::EmitError emitError{declared}) {{\n  \
         return ::ferrolect::verifyDefinition({entry}, emitError{passed});\n}}\n",
        definition.class,
    )
}

fn definition_entry(definition: &Definition) -> String {
    let class = &definition.class;
    let unwrapped: String = (definition.parameters.iter().enumerate())
        .map(|(index, parameter)| {
            format!(", static_cast<{0}>(::ferrolect::Parameter<{0}>::unwrap(unwrap(parameters[{index}])))", parameter.cpp_type)
        })
        .collect();
    let wrapped = definition.parameters.iter().map(|parameter| {
        let (r#type, name) = (&parameter.cpp_type, parameter.name.to_upper_camel_case());
        format!("::ferrolect::Parameter<{type}>::wrap(context, value.get{name}())")
    });
    let wrapped = wrapped.collect::<Vec<_>>().join(", ");
    format!(
        r#"  {{[](MlirLocation location, const MlirAttribute *parameters) {{
     return ::ferrolect::getChecked<{class}>(location{unwrapped});
   }},
   [](MlirAttribute wrapped) {{
     auto value = ::ferrolect::Parameter<{class}>::unwrap(unwrap(wrapped));
     MLIRContext *context = unwrap(wrapped).getContext();
     return wrap(value ? Attribute(ArrayAttr::get(context, {{{wrapped}}})) : Attribute());
   }}}},
"#
    )
}
