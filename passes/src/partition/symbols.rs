//! What the partition passes need to know of a module's functions.

use super::{CODEGEN, COMPOSITE};
use crate::emit::{callee, functions};
use ferrolect_framework::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

/// A function that belongs to a backend.
#[derive(Clone, Copy)]
pub struct Claimed<'a> {
    pub function: Op<'a>,
    pub backend: &'a str,
    /// A composite's pattern; `None` for a region.
    pub pattern: Option<&'a str>,
}

impl<'a> Claimed<'a> {
    fn of(function: Op<'a>) -> Result<Option<Self>> {
        if let Some(backend) = function.attribute(CODEGEN) {
            let backend = backend.as_str().ok_or_else(|| {
                function.error(format_args!("needs {CODEGEN} = \"BACKEND\", not {backend}"))
            })?;
            return Ok(Some(Self { function, backend, pattern: None }));
        }
        let Some(name) = function.attribute(COMPOSITE) else { return Ok(None) };
        let (backend, pattern) = name.as_str().and_then(split_name).ok_or_else(|| {
            function.error(format_args!("needs {COMPOSITE} = \"BACKEND.PATTERN\", not {name}"))
        })?;
        Ok(Some(Self { function, backend, pattern: Some(pattern) }))
    }
}

/// The two parts of `BACKEND.PATTERN`.
pub fn split_name(name: &str) -> Option<(&str, &str)> {
    name.split_once('.').filter(|(backend, pattern)| !backend.is_empty() && !pattern.is_empty())
}

pub struct Functions<'a> {
    pub module: Op<'a>,
    claimed: FxHashMap<&'a str, Claimed<'a>>,
    /// Those that have no effect, and call none that has.
    pure: FxHashSet<&'a str>,
}

impl<'a> Functions<'a> {
    /// Those of `root`, and of each module inside it.
    pub fn of_each_module(root: Op<'a>) -> Result<Vec<Self>> {
        let nested = root.descendants().into_iter().filter(|op| op.name() == "builtin.module");
        [root].into_iter().chain(nested).map(Self::of).collect()
    }

    fn of(module: Op<'a>) -> Result<Self> {
        let mut this = Self { module, claimed: FxHashMap::default(), pure: FxHashSet::default() };
        let (mut callers, mut impure) = (FxHashMap::<_, Vec<_>>::default(), Vec::new());
        let ops = module.body().into_iter().flat_map(Block::ops);
        for function in ops.filter(|op| op.name() == "func.func") {
            let Some(name) = function.symbol_name() else { continue };
            let claimed = Claimed::of(function)?;
            this.claimed.extend(claimed.map(|claimed| (name, claimed)));
            this.pure.insert(name);
            let mut ops = function.body().into_iter().flat_map(|_| function.descendants());
            let has_effect = ops.any(|op| {
                callee(op)
                    .into_iter()
                    .for_each(|callee| callers.entry(callee).or_default().push(name));
                has_own_effect(op)
            });
            if has_effect || function.body().is_none() && claimed.is_none() {
                impure.push(name);
            }
        }
        while let Some(name) = impure.pop() {
            this.pure.remove(name);
            impure.extend(callers.remove(name).into_iter().flatten());
        }
        Ok(this)
    }

    /// The composite or region that `op` calls.
    pub fn called_by(&self, op: Op<'a>) -> Option<Claimed<'a>> {
        self.claimed.get(callee(op)?).copied()
    }

    /// What `function` is to its backend, if it has one.
    pub fn claim_on(&self, function: Op<'a>) -> Option<Claimed<'a>> {
        self.claimed.get(function.symbol_name()?).copied()
    }

    /// The functions that belong to no backend.
    pub fn hosts(&self) -> Vec<Op<'a>> {
        let all = functions(self.module).into_iter();
        all.filter(|&function| self.claim_on(function).is_none()).collect()
    }

    /// Whether `op` itself, leaving aside the ops inside it, must keep its place among other such ops.
    pub fn has_effect(&self, op: Op<'a>) -> bool {
        has_own_effect(op) || callee(op).is_some_and(|name| !self.pure.contains(name))
    }
}

/// MLIR takes every call, and so every `scf` op around one, to have effects.
fn has_own_effect(op: Op) -> bool {
    callee(op).is_none() && op.dialect() != "scf" && !op.is_effect_free()
}

/// The blocks of a function, each before those inside it, but none of a module nested in it.
pub fn blocks(function: Op<'_>) -> Vec<Block<'_>> {
    fn inside(op: Op<'_>) -> impl Iterator<Item = Block<'_>> {
        op.regions().into_iter().flat_map(Region::blocks)
    }
    let (mut blocks, mut visited): (Vec<_>, _) = (inside(function).collect(), 0);
    while let Some(block) = blocks.get(visited) {
        let ops = block.ops().into_iter().filter(|op| op.name() != "builtin.module");
        blocks.extend(ops.flat_map(inside));
        visited += 1;
    }
    blocks
}
