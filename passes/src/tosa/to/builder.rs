//! Builds TOSA ops.

use crate::tosa::broadcast_type;
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;

pub struct Tosa<'a>(pub Builder<'a>);

impl<'a> Tosa<'a> {
    pub fn constant(&self, values: Attr<'a>) -> Value<'a> {
        let r#type = values.value_type().expect("a constant has a type");
        self.0.op("tosa.const").attribute("values", values).value(r#type)
    }

    /// A constant whose extents are all 1.
    pub fn splat(&self, element: Type<'a>, rank: usize, bits: u64) -> Value<'a> {
        self.constant(element.tensor(&vec![Some(1); rank]).attr_from_bits(bits))
    }

    pub fn zero_like(&self, x: Value<'a>) -> Value<'a> {
        self.splat(x.ty().element(), x.ty().rank().unwrap_or_default(), 0)
    }

    pub fn shape(&self, entries: &[i64]) -> Value<'a> {
        let (context, length) = (self.0.context(), entries.len());
        let bits: Vec<_> = entries.iter().map(|&entry| entry as u64).collect();
        let values = Elements::new(context.index().tensor(&[Some(length as i64)]), &bits);
        let r#type = context.parse_type(&format!("!tosa.shape<{length}>"));
        self.0.op("tosa.const_shape").attribute("values", values).value(r#type)
    }

    pub fn reshape(&self, x: Value<'a>, shape: &[i64]) -> Value<'a> {
        let r#type = tensor_like(x, shape);
        match x.constant().and_then(Attr::as_elements) {
            _ if r#type == x.ty() => x,
            Some(values) => self.constant(values.with_type(r#type).into()),
            None => self.0.value("tosa.reshape", &[x, self.shape(shape)], r#type),
        }
    }

    /// TOSA broadcasts only between equal ranks. `x` must be static if its rank is lower.
    pub fn with_rank(&self, x: Value<'a>, rank: usize) -> Value<'a> {
        let Some(shape) = x.ty().static_shape() else { return x };
        self.reshape(x, &[vec![1; rank - shape.len()], shape].concat())
    }

    /// Repeats a static tensor.
    pub fn repeat(&self, x: Value<'a>, shape: &[i64]) -> Value<'a> {
        let (x, r#type) = (self.with_rank(x, shape.len()), tensor_like(x, shape));
        if x.ty() == r#type {
            return x;
        }
        let own = x.ty().static_shape().unwrap_or_default();
        let multiples: Vec<_> = shape.iter().zip(own).map(|(to, from)| to / from).collect();
        self.0.value("tosa.tile", &[x, self.shape(&multiples)], r#type)
    }

    pub fn cast(&self, x: Value<'a>, element: Type<'a>) -> Value<'a> {
        let r#type = x.ty().with_element(element);
        if r#type == x.ty() { x } else { self.0.value("tosa.cast", &[x], r#type) }
    }

    /// An op whose result has the element type of its last operand.
    pub fn map(&self, name: &str, operands: &[Value<'a>]) -> Value<'a> {
        let element = operands[operands.len() - 1].ty().element();
        self.0.value(name, operands, broadcast_type(operands, element))
    }

    /// An op whose result is of `i1`.
    pub fn test(&self, name: &str, operands: &[Value<'a>]) -> Value<'a> {
        self.0.value(name, operands, broadcast_type(operands, self.0.context().integer(1)))
    }

    pub fn differs(&self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        self.map("tosa.logical_not", &[self.test("tosa.equal", &[a, b])])
    }

    pub fn multiply(&self, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        let no_shift = self.splat(self.0.context().integer(8), 1, 0);
        self.0.value("tosa.mul", &[a, b, no_shift], broadcast_type(&[a, b], a.ty().element()))
    }
}

fn tensor_like<'a>(x: Value<'a>, shape: &[i64]) -> Type<'a> {
    x.ty().element().tensor(&shape.iter().copied().map(Some).collect::<Vec<_>>())
}
