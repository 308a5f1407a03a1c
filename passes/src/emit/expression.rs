//! Turns scalar expressions into `arith` and `math` ops, on scalars or on vectors.

use super::{Emit, Index, VectorOps, with_lanes};
use ferrolect_dialects::{Element, evaluate};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::{
    self as scalar, CallOperand, Callee, Expr, Lanes, Linkage, Node, NodeId, ScalarType,
};
use rustc_hash::FxHashMap;

/// The scalar op that `op` is, if it is one of `arith` or `math`.
pub fn scalar_op(op: Op) -> Option<scalar::Op> {
    let name = op.name();
    scalar::Op::from_mlir_name(
        name,
        name.starts_with("arith.cmp").then(|| op.attribute("predicate")?.as_integer()).flatten(),
    )
}

/// Emits each expression once, at one position.
#[derive(Clone)]
pub struct Emitter<'a> {
    builder: Builder<'a>,
    lanes: Option<usize>,
    /// Whether `i64` stands for `index`.
    is_for_indices: bool,
    values: FxHashMap<NodeId, Value<'a>>,
}

impl<'a> Emitter<'a> {
    /// An emitter of vectors with this many lanes, or of scalars.
    pub fn new(builder: Builder<'a>, lanes: Option<usize>) -> Self {
        Self { builder, lanes, is_for_indices: false, values: FxHashMap::default() }
    }

    /// An emitter of scalars, in which `i64` expressions become `index` values.
    pub fn of_indices(builder: Builder<'a>) -> Self {
        Self { is_for_indices: true, ..Self::new(builder, None) }
    }

    /// The values of `exprs`, from an emitter of indices.
    pub fn emit_indices(&mut self, exprs: &[Expr]) -> Vec<Index<'a>> {
        exprs.iter().map(|&expr| Index::Dynamic(self.emit(expr))).collect()
    }

    /// Says that `value` holds `expr`. Every argument must be bound before it is needed.
    pub fn bind(&mut self, expr: Expr, value: Value<'a>) {
        self.values.insert(expr.id(), value);
    }

    fn type_of(&self, scalar: ScalarType, lanes: Option<usize>) -> Type<'a> {
        if self.is_for_indices && scalar == ScalarType::I64 {
            return self.builder.context().index();
        }
        with_lanes(Element::from(scalar).signless(self.builder.context()), lanes)
    }

    /// The value of `expr`.
    pub fn emit(&mut self, expr: Expr) -> Value<'a> {
        if let Some(&value) = self.values.get(&expr.id()) {
            return value;
        }
        let (builder, r#type) = (self.builder, self.type_of(expr.ty(), self.lanes));
        let operand = |id| expr.program().expr(id);
        let value = match expr.node() {
            Node::Argument(position) => panic!("argument {position} is not bound"),
            Node::Constant(bits) => builder.constant(r#type, bits as i64),
            Node::Apply(op, operands) => {
                let operands: Vec<_> =
                    operands.into_iter().map(|id| self.emit(operand(id))).collect();
                let predicate =
                    op.predicate().map(|number| builder.context().integer(64).integer_attr(number));
                builder
                    .op(op.mlir_name())
                    .operands(operands)
                    .optional_attribute("predicate", predicate)
                    .value(r#type)
            }
            Node::Call(callee, operands) => {
                let argument = |given| match given {
                    CallOperand::Value(id) => CallOperand::Value(self.emit(operand(id))),
                    CallOperand::Immediate(scalar, bits) => CallOperand::Immediate(scalar, bits),
                };
                let arguments: Vec<_> = operands.into_iter().map(argument).collect();
                self.call(&callee, &arguments, expr.ty())
            }
            Node::Rare { condition, slow, fast } => {
                self.rare(operand(condition), operand(slow), operand(fast))
            }
        };
        self.bind(expr, value);
        value
    }

    /// Like [`Self::emit`], after replacing what depends on no argument with its value.
    pub fn emit_folded(&mut self, expr: Expr) -> Value<'a> {
        let folded = fold(expr, &mut FxHashMap::default());
        self.emit(folded)
    }

    fn rare(&mut self, condition: Expr, slow: Expr, fast: Expr) -> Value<'a> {
        let (builder, context) = (self.builder, self.builder.context());
        let (condition, fast) = (self.emit(condition), self.emit(fast));
        let bit = context.integer(1);
        let any = match self.lanes {
            Some(_) => builder
                .op("vector.reduction")
                .operands([condition])
                .attribute("kind", context.parse_attr("#vector.kind<or>"))
                .value(bit),
            None => condition,
        };
        let seldom = builder.binary("llvm.intr.expect", any, builder.constant(bit, 0));
        let mend = |inner: &Builder<'a>| {
            vec![inner.select(condition, Self { builder: *inner, ..self.clone() }.emit(slow), fast)]
        };
        builder.branch(seldom, &[fast.ty()], mend, |_| vec![fast])[0]
    }

    fn call(
        &self,
        callee: &Callee,
        arguments: &[CallOperand<Value<'a>>],
        result: ScalarType,
    ) -> Value<'a> {
        let builder = &self.builder;
        let call = |lanes: Option<usize>, shape: &dyn Fn(Value<'a>) -> Value<'a>| {
            let arguments = arguments.iter().map(|&argument| match argument {
                CallOperand::Value(value) => shape(value),
                CallOperand::Immediate(scalar, bits) => {
                    builder.constant(self.type_of(scalar, None), bits as i64)
                }
            });
            let (arguments, result) = (arguments.collect::<Vec<_>>(), self.type_of(result, lanes));
            match callee.linkage {
                Linkage::Intrinsic => builder.intrinsic(&callee.name, &arguments, result),
                Linkage::Library => builder.call(&callee.name, &arguments, &[result]).result(0),
            }
        };
        match (callee.lanes, self.lanes) {
            (Lanes::Any, _) | (Lanes::Fixed(1), None) => call(self.lanes, &|value| value),
            (Lanes::Fixed(1), Some(lanes)) => builder.join_lanes(
                &(0..lanes)
                    .map(|lane| call(None, &|value| builder.lane(value, lane)))
                    .collect::<Vec<_>>(),
            ),
            (Lanes::Fixed(width), None) => {
                builder.lane(call(Some(width), &|value| builder.splat(value, width)), 0)
            }
            (Lanes::Fixed(width), Some(lanes)) => {
                let parts = (0..lanes)
                    .step_by(width)
                    .map(|start| call(Some(width), &|value| builder.slice(value, start, width)));
                builder.slice(builder.concatenate(&parts.collect::<Vec<_>>()), 0, lanes)
            }
        }
    }
}

fn fold<'p>(expr: Expr<'p>, folded: &mut FxHashMap<NodeId, Expr<'p>>) -> Expr<'p> {
    let program = expr.program();
    let Node::Apply(op, operands) = expr.node() else { return expr };
    if let Some(&known) = folded.get(&expr.id()) {
        return known;
    }
    let operands: Vec<_> = operands.into_iter().map(|id| fold(program.expr(id), folded)).collect();
    let rebuilt = program.apply(op, &operands, expr.ty());
    let result = match operands[0].as_constant() {
        Some(holds) if op == scalar::Op::Select => operands[if holds == 0 { 2 } else { 1 }],
        // A float function's constant operand is left to the target's rule, which may round otherwise.
        _ if operands.iter().all(|operand| operand.as_constant().is_some())
            && (op.is_cast() || !expr.ty().is_float()) =>
        {
            program.constant(expr.ty(), evaluate(rebuilt, &[])[0])
        }
        _ => rebuilt,
    };
    folded.insert(expr.id(), result);
    result
}
