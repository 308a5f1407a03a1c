//! `graph.tuple` and `graph.tuple_get`.

use super::{TupleGetOp, TupleGetOpArguments, TupleOp};
use ferrolect_framework::prelude::*;

/// Whether a value of type `given` may stand for a `field`. Shape inference makes tensors more
/// static, and cannot change a tuple type that a function or a loop has fixed.
fn fits(given: Type, field: Type) -> bool {
    let says_no_less = || match (given.shape(), field.shape()) {
        (Some(given), Some(field)) => {
            given.len() == field.len()
                && given.iter().zip(field).all(|(&given, field)| field.is_none() || given == field)
        }
        (_, field) => field.is_none(),
    };
    let are_tensors = given.is_tensor() && field.is_tensor();
    given == field || are_tensors && given.element() == field.element() && says_no_less()
}

impl<'a> Verify<'a> for TupleOp<'a> {
    fn verify(self) -> Result {
        let (given, fields) = (self.fields(), self.output().ty().as_tuple().unwrap_or_default());
        ensure!(
            given.len() == fields.len(),
            "has {} operands for a tuple of {} fields",
            given.len(),
            fields.len()
        );
        for (index, (given, field)) in given.into_iter().map(Value::ty).zip(fields).enumerate() {
            ensure!(fits(given, field), "field {index} is {field}, but its operand is {given}");
        }
        Ok(())
    }
}

impl<'a> Fold<'a> for TupleOp<'a> {
    /// A tuple that is taken apart and put together again is itself.
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        let get = |field: &Value<'a>| field.definer()?.cast::<TupleGetOp>();
        let fields = self.fields();
        let source = get(fields.first()?)?.tuple();
        let is_in_place = |(index, field)| {
            get(field).is_some_and(|get| get.tuple() == source && get.index() == index)
        };
        (source.ty() == self.output().ty() && (0..).zip(&fields).all(is_in_place))
            .then(|| source.into())
    }
}

impl<'a> InferTypes<'a> for TupleGetOp<'a> {
    fn infer_types(arguments: TupleGetOpArguments<'a>) -> Result<Vec<Type<'a>>> {
        let (tuple, index) = (arguments.tuple().ty(), arguments.index());
        let fields = tuple.as_tuple().ok_or_else(|| format!("takes a tuple, not {tuple}"))?;
        let field = usize::try_from(index).ok().and_then(|index| fields.get(index));
        Ok(vec![*field.ok_or_else(|| format!("index {index} is out of range for {tuple}"))?])
    }
}

impl<'a> TupleGetOp<'a> {
    /// The value that was put in this field, if a `graph.tuple` built the tuple.
    pub fn source(self) -> Option<Value<'a>> {
        Some(self.tuple().definer()?.cast::<TupleOp>()?.operand(self.index() as usize))
    }
}

impl<'a> Fold<'a> for TupleGetOp<'a> {
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        self.source().filter(|source| source.ty() == self.output().ty()).map(Folded::from)
    }
}
