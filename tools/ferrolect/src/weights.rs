//! Keeps large constants out of LLVM, which would copy and hash them several times.

use ferrolect_framework::ir::Blob;
use ferrolect_framework::prelude::*;
use std::collections::HashMap;

/// Dense data up to this size costs LLVM less than a symbol would.
const INLINE_BYTES: usize = 256;
/// What a blob of our own has, and each weight in a library.
pub const ALIGNMENT: u64 = 64;

/// A constant that the code only declares.
pub struct Weight {
    pub symbol: String,
    pub data: Blob,
}

/// Turns the large constants of an `llvm` module into declarations, and returns those in use.
pub fn take<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Result<Vec<Weight>> {
    let (context, globals) = (module.context(), large_constants(module));
    if globals.is_empty() {
        return Ok(Vec::new());
    }
    let by_name: HashMap<_, _> =
        globals.iter().filter_map(|&global| Some((global.0.symbol_name()?, global))).collect();
    let (mut weights, mut symbols) = (Vec::new(), HashMap::new());
    for user in module.descendants().into_iter().filter(|op| op.name() == "llvm.mlir.addressof") {
        let name = user.attribute("global_name").and_then(Attr::as_symbol);
        let Some(&(global, value, bytes)) = name.and_then(|name| by_name.get(name)) else {
            continue;
        };
        // Globals that show the same bytes as different types share one symbol.
        let index = *symbols.entry(std::ptr::from_ref(bytes)).or_insert(weights.len());
        if index == weights.len() {
            let symbol = format!("ferrolect.weight.{index}");
            let declaration = rewriter.before(global).op("llvm.mlir.global").regions(1);
            (declaration.attribute("sym_name", context.string_attr(&symbol)))
                .attribute("global_type", byte_array(context, bytes))
                .attribute("linkage", context.parse_attr("#llvm.linkage<external>"))
                .attribute("constant", context.unit_attr())
                .attribute("alignment", context.integer(64).integer_attr(ALIGNMENT as i64))
                .build();
            weights.push(Weight { symbol, data: global.blame(blob(value, bytes))? });
        }
        rewriter.set_attribute(user, "global_name", context.symbol_attr(&weights[index].symbol));
    }
    globals.into_iter().for_each(|(global, ..)| rewriter.erase(global));
    Ok(weights)
}

/// The size of the constants of a module that is still to be lowered.
pub fn total_bytes(module: Op) -> usize {
    let values = module.descendants().into_iter().filter_map(|op| op.attribute("value"));
    values.filter_map(Attr::as_bytes).map(<[u8]>::len).sum()
}

/// Leaves the large constants in the module, as bytes: LLVM makes an object of each row otherwise.
pub fn flatten<'a>(module: Op<'a>, rewriter: &Rewriter<'a>) -> Result {
    let context = module.context();
    for (global, value, bytes) in large_constants(module) {
        let flat = context.integer(8).tensor(&[Some(bytes.len() as i64)]);
        let value = flat.resource_attr("bytes", global.blame(blob(value, bytes))?);
        rewriter.set_attribute(global, "value", value);
        rewriter.set_attribute(global, "global_type", byte_array(context, bytes));
    }
    Ok(())
}

/// The private, constant, aligned globals whose values are laid out as they lie in memory.
fn large_constants<'a>(module: Op<'a>) -> Vec<(Op<'a>, Attr<'a>, &'a [u8])> {
    let private = module.context().parse_attr("#llvm.linkage<private>");
    let large = |global: Op<'a>| {
        let value = global.attribute("value").filter(|_| global.name() == "llvm.mlir.global")?;
        let bytes = value.as_bytes()?;
        let is_large = value.is_resource() || bytes.len() > INLINE_BYTES;
        let is_plain = matches!(value.value_type()?.element().bits()?, 8 | 16 | 32 | 64)
            && global.attribute("constant").is_some()
            && global.attribute("linkage") == Some(private)
            && global.attribute("alignment")?.as_integer()? <= ALIGNMENT as i64;
        (is_large && is_plain).then_some((global, value, bytes))
    };
    module.body().into_iter().flat_map(Block::ops).filter_map(large).collect()
}

fn blob(value: Attr, bytes: &[u8]) -> Result<Blob> {
    value
        .as_blob()
        .map_or_else(|| Blob::copy_of(bytes), Ok)
        .map_err(|error| error.to_string().into())
}

fn byte_array<'a>(context: Context<'a>, bytes: &[u8]) -> Type<'a> {
    context.parse_type(&format!("!llvm.array<{} x i8>", bytes.len()))
}
