//! Tells when two runs of ops compute the same thing, so that they can share a function.

use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// All that makes some ops what they are, apart from their locations. MLIR uniques attributes, so
/// constants are equal here exactly when their contents are.
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint<'a>(Vec<Token<'a>>);

#[derive(PartialEq, Eq, Hash)]
enum Token<'a> {
    Op(&'a str, Attr<'a>),
    Operand(usize),
    Defines(Type<'a>),
    Output(usize),
}

impl<'a> Fingerprint<'a> {
    /// `ops` come in order, each before those inside it, and use only `inputs` and one another.
    pub fn new(inputs: &[Value<'a>], ops: &[Op<'a>], outputs: &[Value<'a>]) -> Self {
        let mut tokens: Vec<_> = inputs.iter().map(|input| Token::Defines(input.ty())).collect();
        let mut numbers: FxHashMap<_, _> = inputs.iter().copied().zip(0..).collect();
        for &op in ops {
            tokens.push(Token::Op(op.name(), op.attributes()));
            tokens.extend(op.operands().iter().map(|operand| Token::Operand(numbers[operand])));
            let arguments =
                op.regions().into_iter().flat_map(Region::blocks).flat_map(Block::arguments);
            for value in op.results().into_iter().chain(arguments) {
                numbers.insert(value, numbers.len());
                tokens.push(Token::Defines(value.ty()));
            }
        }
        tokens.extend(outputs.iter().map(|output| Token::Output(numbers[output])));
        Self(tokens)
    }
}
