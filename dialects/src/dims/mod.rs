//! `dims`: short lists of integers as SSA values.

pub mod arithmetic;
mod known;

pub use known::known_entries;

use crate::Checks;
use crate::folding::{Folder, Known};
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

ferrolect_framework::include_dialect!("dims");

/// The most entries that a shape can have.
pub const MAX_LENGTH: i64 = 1024;

/// The number of entries of a value whose type is `!dims.shape`.
pub fn length(shape: Value) -> Result<usize> {
    let r#type = ShapeType::cast(shape.ty())
        .ok_or_else(|| format!("expects a !dims.shape, not {}", shape.ty()))?;
    Ok(r#type.length() as usize)
}

fn shape_of_length(context: Context<'_>, length: usize) -> Result<Vec<Type<'_>>> {
    check_length(length as i64)?;
    Ok(vec![ShapeType::new(context, length as i64).into()])
}

fn check_length(length: i64) -> Result {
    ensure!(
        (0..=MAX_LENGTH).contains(&length),
        "a shape has 0 to {MAX_LENGTH} entries, not {length}"
    );
    Ok(())
}

/// Folds an op whose entries are all known, even if those of its operands are not.
fn fold_known<'a>(op: Op<'a>, constants: Known<'a>) -> Option<Folded<'a>> {
    let entries: Vec<_> = known::entries_of(op, constants).into_iter().collect::<Option<_>>()?;
    Some(op.context().integers_attr(&entries).into())
}

impl Inline for DimsDialect {}

impl MaterializeConstant for DimsDialect {
    fn materialize<'a>(
        builder: &Builder<'a>,
        value: Attr<'a>,
        r#type: Type<'a>,
    ) -> Option<Value<'a>> {
        if r#type.is_tensor() {
            // `graph` depends on this dialect, so `graph.constant` may not be loaded.
            return Some(builder.op("arith.constant").attribute("value", value).value(r#type));
        }
        ShapeType::cast(r#type)?;
        Some(ConstOp::build(builder, value.as_integers()?).shape())
    }
}

impl<'a> VerifyParameters<'a> for ShapeType<'a> {
    fn verify(parameters: ShapeTypeParameters<'a>) -> Result {
        check_length(parameters.length)
    }
}

impl<'a> InferTypes<'a> for ConstOp<'a> {
    fn infer_types(op: ConstOpArguments<'a>) -> Result<Vec<Type<'a>>> {
        shape_of_length(op.context(), op.values().len())
    }
}

impl<'a> Fold<'a> for ConstOp<'a> {
    fn fold(self, _: Constants<'a>) -> Option<Folded<'a>> {
        Some(self.attribute("values")?.into())
    }
}

impl<'a> Verify<'a> for OfOp<'a> {
    fn verify(self) -> Result {
        let (tensor, length) = (self.tensor().ty(), length(self.shape())?);
        ensure!(
            tensor.rank().is_none_or(|rank| rank == length),
            "gives {length} extents for {tensor}"
        );
        Ok(())
    }
}

impl<'a> Folder<'a> for OfOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        fold_known(*self, constants)
    }
}

fn verify_same_length(tensor: Value, shape: Value) -> Result {
    let length = length(shape)?;
    ensure!(
        tensor.ty().shape() == Some(vec![Some(length as i64)]),
        "{} does not hold {length} entries in one dimension",
        tensor.ty()
    );
    Ok(())
}

impl<'a> Verify<'a> for FromTensorOp<'a> {
    fn verify(self) -> Result {
        verify_same_length(self.tensor(), self.shape())
    }
}

impl<'a> Folder<'a> for FromTensorOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let round_trip = || Some(self.tensor().definer()?.cast::<ToTensorOp>()?.shape().into());
        fold_known(*self, constants).or_else(round_trip)
    }
}

impl<'a> Verify<'a> for ToTensorOp<'a> {
    fn verify(self) -> Result {
        verify_same_length(self.tensor(), self.shape())
    }
}

impl<'a> Folder<'a> for ToTensorOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        let r#type = self.tensor().ty();
        if let Some(entries) = constants.get(self.shape()).and_then(Attr::as_integers) {
            let bits: Vec<_> = entries.iter().map(|&entry| entry as u64).collect();
            return Some(Attr::from(Elements::new(r#type, &bits)).into());
        }
        let source = self.shape().definer()?.cast::<FromTensorOp>()?.tensor();
        (source.ty() == r#type).then_some(source.into())
    }
}

impl<'a> InferTypes<'a> for ConcatOp<'a> {
    fn infer_types(op: ConcatOpArguments<'a>) -> Result<Vec<Type<'a>>> {
        shape_of_length(op.context(), op.parts().into_iter().map(length).sum::<Result<_>>()?)
    }
}

impl<'a> Folder<'a> for ConcatOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        // A part as long as the whole has only empty parts beside it.
        let whole = || {
            self.parts().into_iter().find(|part| part.ty() == self.shape().ty()).map(Folded::Value)
        };
        fold_known(*self, constants).or_else(whole)
    }
}

impl<'a> InferTypes<'a> for SliceOp<'a> {
    fn infer_types(op: SliceOpArguments<'a>) -> Result<Vec<Type<'a>>> {
        let (start, end, length) = (op.start(), op.end(), length(op.source())? as i64);
        ensure!(
            0 <= start && start <= end && end <= length,
            "cannot take entries {start} to {end} of {length}"
        );
        shape_of_length(op.context(), (end - start) as usize)
    }
}

impl<'a> Folder<'a> for SliceOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        fold_known(*self, constants)
            .or((self.source().ty() == self.shape().ty()).then_some(self.source().into()))
    }
}

impl<'a> Verify<'a> for ArithmeticOp<'a> {
    fn verify(self) -> Result {
        let program = Program::new();
        let checks = Checks::new(&program);
        for (lhs, rhs) in known_entries(self.lhs()).into_iter().zip(known_entries(self.rhs())) {
            self.kind().apply(&checks, checks.input(lhs), checks.input(rhs));
        }
        checks.undecided().map(drop)
    }
}

impl<'a> Folder<'a> for ArithmeticOp<'a> {
    fn folded(self, constants: Known<'a>) -> Option<Folded<'a>> {
        use ArithmeticKind::*;
        let is_all = |operand, value| {
            constants
                .get(operand)
                .and_then(Attr::as_integers)
                .is_some_and(|all| all.iter().all(|&entry| entry == value))
        };
        let (lhs, rhs) = (self.lhs(), self.rhs());
        fold_known(*self, constants).or(match self.kind() {
            Add | Subtract if is_all(rhs, 0) => Some(lhs.into()),
            Multiply | FloorDivide | CeilDivide if is_all(rhs, 1) => Some(lhs.into()),
            Add if is_all(lhs, 0) => Some(rhs.into()),
            Multiply if is_all(lhs, 1) => Some(rhs.into()),
            Minimum | Maximum if lhs == rhs => Some(lhs.into()),
            _ => None,
        })
    }
}
