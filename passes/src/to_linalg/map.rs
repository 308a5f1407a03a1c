//! The `linalg.generic` that applies a scalar function to operands that broadcast.

use super::as_result;
use crate::emit::{Emit, Emitter, Index};
use crate::kernel::stretch;
use ferrolect_dialects::Element;
use ferrolect_framework::conversion::Converter;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{Expr, Program};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// An operand of a kernel, with its extents.
pub type Operand<'a> = (Value<'a>, Vec<Index<'a>>);

/// How a kernel gets one element of an operand.
#[derive(PartialEq, Eq, Hash)]
enum Access {
    Constant(u64),
    /// As an input of the generic, with the loop that indexes each dimension.
    Input(Vec<Option<usize>>),
    /// By `tensor.extract`, because a dynamic extent may turn out to be 1.
    Stretched,
}

impl Access {
    fn of((value, own): &Operand, extents: &[Index]) -> Self {
        if let Some(bits) = value.constant().and_then(Attr::as_bits) {
            return Self::Constant(bits);
        }
        let indexing = axes(own, extents).map(|(extent, axis)| match extent {
            _ if extent == extents[axis] => Some(Some(axis)),
            Index::Static(1) => Some(None),
            _ => None,
        });
        indexing.collect::<Option<_>>().map_or(Self::Stretched, Self::Input)
    }
}

/// Each of an operand's extents, with the axis of the result that it lines up with.
fn axes<'a>(own: &[Index<'a>], extents: &[Index]) -> impl Iterator<Item = (Index<'a>, usize)> {
    own.iter().copied().zip(extents.len() - own.len()..)
}

/// All that a generic depends on, apart from its operands and location.
#[derive(PartialEq, Eq, Hash)]
struct Form<'a> {
    name: &'a str,
    attributes: Attr<'a>,
    /// The element types before conversion, which say what is unsigned; the result's is last.
    elements: Vec<Type<'a>>,
    output: Type<'a>,
    accesses: Vec<Access>,
}

/// An op's name, attributes, and the types of its operands and result.
type Signature<'a> = (&'a str, Attr<'a>, Vec<Type<'a>>);

fn signature(op: Op<'_>) -> Signature<'_> {
    let operands = (0..op.operand_count()).map(|index| op.operand(index));
    (op.name(), op.attributes(), operands.chain([op.result(0)]).map(Value::ty).collect())
}

/// Builds the first generic of each form, and copies it for the rest.
#[derive(Default)]
pub struct Generics<'a> {
    by_form: RefCell<FxHashMap<Form<'a>, Op<'a>>>,
    /// For ops with static shapes and no constant operand, whose signature decides the form.
    by_signature: RefCell<FxHashMap<Signature<'a>, Op<'a>>>,
}

impl<'a> Generics<'a> {
    /// Converts `op` without a look at its extents, if one just like it has been converted.
    pub fn repeat(&self, op: Op<'a>, converter: &Converter<'a, '_>) -> Option<Value<'a>> {
        let template = *self.by_signature.borrow().get(&signature(op))?;
        let mut operands = Vec::with_capacity(template.operand_count());
        for index in 0..op.operand_count() {
            let operand = converter.convert(op.operand(index));
            operands.push(operand.constant().is_none().then_some(operand)?);
        }
        let empty = template.operand(operands.len()).definer()?;
        operands.push(converter.stamp(empty, &[]).result(0));
        Some(converter.stamp(template, &operands).result(0))
    }

    /// Applies `op`'s scalar function to operands that are known to broadcast to `extents`.
    pub fn map(
        &self,
        op: Op<'a>,
        operands: &[Operand<'a>],
        extents: &[Index<'a>],
        converter: &Converter<'a, '_>,
        function: impl for<'p> FnOnce(&[Expr<'p>]) -> Expr<'p>,
    ) -> Vec<Value<'a>> {
        let result = op.result(0);
        let output = converter.empty(converter.convert_type(result.ty()).element(), extents);
        let signature = signature(op);
        let form = Form {
            name: signature.0,
            attributes: signature.1,
            elements: signature.2.iter().map(|r#type| r#type.element()).collect(),
            output: output.ty(),
            accesses: operands.iter().map(|operand| Access::of(operand, extents)).collect(),
        };
        let inputs = operands.iter().zip(&form.accesses).filter_map(|(operand, access)| {
            let Access::Input(loops) = access else { return None };
            Some((operand.0, loops))
        });
        if let Some(&template) = self.by_form.borrow().get(&form) {
            let operands: Vec<_> = inputs.map(|input| input.0).chain([output]).collect();
            return as_result(op, converter.stamp(template, &operands).result(0), converter);
        }
        let inputs: Vec<_> = inputs.map(|(value, loops)| (value, loops.clone())).collect();
        let generic = converter.generic(&inputs, &[output], |body, arguments| {
            vec![compute(body, arguments, operands, &form.accesses, extents, function)]
        });
        let is_static = signature.2.iter().all(|r#type| r#type.static_shape().is_some());
        if is_static && inputs.len() == op.operand_count() {
            self.by_signature.borrow_mut().insert(signature, generic);
        }
        // A body that extracts refers to its operand, so it serves no other op.
        if !form.accesses.contains(&Access::Stretched) {
            self.by_form.borrow_mut().insert(form, generic);
        }
        as_result(op, generic.result(0), converter)
    }
}

fn compute<'a>(
    body: &Builder<'a>,
    arguments: &[Value<'a>],
    operands: &[Operand<'a>],
    accesses: &[Access],
    extents: &[Index<'a>],
    function: impl for<'p> FnOnce(&[Expr<'p>]) -> Expr<'p>,
) -> Value<'a> {
    let program = Program::new();
    let mut emitter = Emitter::new(*body, None);
    let mut arguments = arguments.iter();
    let element = |(position, ((value, own), access)): (usize, (&Operand<'a>, &Access))| {
        let scalar = Element::of(value.ty()).expect("ODS has checked the element type").scalar;
        let element = match *access {
            Access::Constant(bits) => return program.constant(scalar, bits),
            Access::Input(_) => *arguments.next().expect("each input has an argument"),
            Access::Stretched => {
                let indices = axes(own, extents).map(|(extent, axis)| match extent {
                    Index::Static(1) => Index::Static(0),
                    Index::Dynamic(own) if extent != extents[axis] => {
                        stretch(body, body.loop_index(axis), own).into()
                    }
                    _ => body.loop_index(axis).into(),
                });
                body.read(*value, &indices.collect::<Vec<_>>())
            }
        };
        let argument = program.argument(position, scalar);
        emitter.bind(argument, element);
        argument
    };
    let elements: Vec<_> = operands.iter().zip(accesses).enumerate().map(element).collect();
    let has_constant = elements.iter().any(|element| element.as_constant().is_some());
    let result = function(&elements);
    if has_constant { emitter.emit_folded(result) } else { emitter.emit(result) }
}
