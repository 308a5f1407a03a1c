//! Makes a function of a kernel that was built from the values around it.

use crate::emit::update_signature;
use crate::fingerprint::Fingerprint;
use ferrolect_framework::ir::{Mapping, Use};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

pub struct Outliner<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    kernels: RefCell<FxHashMap<Fingerprint<'a>, &'a str>>,
}

impl<'a, 'r> Outliner<'a, 'r> {
    pub fn new(rewriter: &'r Rewriter<'a>) -> Self {
        Self { rewriter, kernels: RefCell::default() }
    }

    /// Makes arguments of the outside values that a function uses, and returns those values.
    pub fn capture(&self, function: Op<'a>) -> Vec<Value<'a>> {
        let entry = function.body().expect("a kernel has a body");
        let (mut inside, mut captured) = (Mapping::default(), Vec::new());
        for user in function.descendants() {
            for (index, operand) in user.operands().into_iter().enumerate() {
                if operand
                    .block()
                    .and_then(Block::parent)
                    .is_some_and(|owner| function.contains(owner))
                {
                    continue;
                }
                let value = *inside.entry(operand).or_insert_with(|| {
                    match operand.defined_by("arith.constant") {
                        Some(constant) => self
                            .rewriter
                            .at_start(entry)
                            .copy(constant, &mut Mapping::default())
                            .result(0),
                        None => {
                            captured.push(operand);
                            self.rewriter.add_argument(entry, operand.ty())
                        }
                    }
                });
                self.rewriter.set_operand(Use { user, index }, value);
            }
        }
        update_signature(function, &[], self.rewriter);
        captured
    }

    /// The name to call a function by. If an equal one came before, this one is erased.
    pub fn share(&self, function: Op<'a>) -> &'a str {
        let name = function.symbol_name().expect("a function has a name");
        let inputs = function.body().map(Block::arguments).unwrap_or_default();
        let fingerprint = Fingerprint::new(&inputs, &function.descendants(), &[]);
        let shared = *self.kernels.borrow_mut().entry(fingerprint).or_insert(name);
        if shared != name {
            self.rewriter.erase(function);
        }
        shared
    }
}
