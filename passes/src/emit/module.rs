//! The functions of a module, and their names.

use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;

/// The functions of a module that have a body.
pub fn functions(module: Op<'_>) -> Vec<Op<'_>> {
    let ops = module.body().map(Block::ops).unwrap_or_default();
    ops.into_iter().filter(|op| op.name() == "func.func" && op.body().is_some()).collect()
}

/// Whether a symbol can be seen from outside its module.
pub fn is_public(symbol: Op) -> bool {
    symbol
        .attribute("sym_visibility")
        .is_none_or(|visibility| visibility.as_str() == Some("public"))
}

/// The name that `op` calls, if it is a `func.call`.
pub fn callee(op: Op<'_>) -> Option<&str> {
    Some(op).filter(|op| op.name() == "func.call")?.attribute("callee")?.as_symbol()
}

/// Makes a function's type say what its entry block takes and what it returns.
pub fn update_signature<'a>(function: Op<'a>, results: &[Type<'a>], rewriter: &Rewriter<'a>) {
    let inputs: Vec<_> =
        function.body().into_iter().flat_map(Block::arguments).map(Value::ty).collect();
    rewriter.set_attribute(
        function,
        "function_type",
        function.context().function(&inputs, results),
    );
}

/// The input and result types of a function.
pub fn signature(function: Op<'_>) -> (Vec<Type<'_>>, Vec<Type<'_>>) {
    function
        .attribute("function_type")
        .and_then(|signature| signature.as_type()?.as_function())
        .expect("a function has a type")
}

/// Hands out symbol names that a module does not have yet.
pub struct Names(FxHashSet<String>);

impl Names {
    /// Starts from the symbols that `module` has now.
    pub fn of(module: Op) -> Self {
        Self(
            module
                .body()
                .into_iter()
                .flat_map(Block::ops)
                .filter_map(Op::symbol_name)
                .map(String::from)
                .collect(),
        )
    }

    /// `stem` and a number.
    pub fn fresh(&mut self, stem: &str) -> String {
        (self.0.len()..)
            .map(|number| format!("{stem}{number}"))
            .find(|name| self.0.insert(name.clone()))
            .expect("numbers never run out")
    }
}
