//! Where buffers leave an iteration of a loop, or a function.

use super::bufferize::Bufferizer;
use super::{RESULT, from_storage, storage_type, to_storage};
use crate::emit::{Emit, update_signature};
use ferrolect_dialects::Element;
use ferrolect_framework::ir::Use;
use ferrolect_framework::prelude::*;

pub fn is_back_edge(op: Op) -> bool {
    matches!(op.name(), "scf.yield" | "scf.condition")
        && op.parent().is_some_and(|parent| matches!(parent.name(), "scf.for" | "scf.while"))
}

impl<'a> Bufferizer<'a, '_> {
    /// A loop's body reuses its buffers, so what it carries over is copied out of them: in two
    /// steps where the source might itself be one of the carried buffers.
    pub fn separate_iterations(&self, exit: Op<'a>) {
        let builder = self.rewriter.before(exit);
        let carried =
            exit.operands().into_iter().enumerate().filter(|(_, value)| value.ty().is_memref());
        let staged: Vec<_> = carried
            .map(|(index, value)| {
                (
                    index,
                    if value
                        .defined_by("memref.alloc")
                        .is_some_and(|alloc| alloc.block() == exit.block())
                    {
                        value
                    } else {
                        self.copy(value, &builder)
                    },
                )
            })
            .collect();
        for (index, value) in staged {
            self.rewriter.set_operand(Use { user: exit, index }, self.copy(value, &builder));
        }
    }

    /// Puts scalar arguments and results in memory too, and has each result built where it is wanted.
    pub fn expose(&self, function: Op<'a>) -> Result {
        let [body] = function.region(0).blocks()[..] else {
            return Err(function.error("has several blocks; write its control flow with scf"));
        };
        let exit = body.terminator().ok_or(Error::Reported)?;
        for value in body.arguments().into_iter().chain(exit.operands()) {
            if Element::of(value.ty()).is_none()
                || !value.ty().is_memref() && value.ty().bits().is_none()
            {
                return Err(function.error(format_args!(
                    "cannot take or return {}; use ranked tensors of numbers",
                    value.ty()
                )));
            }
        }
        for argument in body.arguments().into_iter().filter(|argument| !argument.ty().is_memref()) {
            let boxed = storage_type(argument.ty()).memref(&[]);
            self.rewriter.retype_with(argument, boxed, |builder, element| {
                from_storage(builder, builder.read(argument, &[]), element)
            });
        }
        let builder = self.rewriter.before(exit);
        let results = (0..).zip(exit.operands()).map(|(number, value)| {
            let allocation = |value: Value<'a>| {
                let source = std::iter::successors(Some(value), |value| {
                    Some(value.defined_by("memref.cast")?.operand(0))
                })
                .last()?;
                source.defined_by("memref.alloc").filter(|alloc| {
                    alloc.block() == Some(body) && alloc.attribute(RESULT).is_none()
                })
            };
            let result = match allocation(value) {
                Some(_) => value,
                None if value.ty().is_memref() => self.copy(value, &builder),
                None => {
                    let boxed = builder.allocate(storage_type(value.ty()), &[]);
                    builder.write(to_storage(&builder, value), boxed, &[]);
                    boxed
                }
            };
            let alloc = allocation(result).expect("allocated above");
            self.rewriter.set_attribute(
                alloc,
                RESULT,
                builder.context().integer(64).integer_attr(number),
            );
            result
        });
        let results: Vec<_> = results.collect();
        self.rewriter.set_operands(exit, &results);
        update_signature(
            function,
            &results.iter().map(|result| result.ty()).collect::<Vec<_>>(),
            self.rewriter,
        );
        Ok(())
    }
}
