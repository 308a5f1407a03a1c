//! Arithmetic, comparisons, logic and conversions.

use super::prelude::*;

macro_rules! unary {
    ($name:literal, $kind:ident) => {
        single($name, |node| node.input(0)?.map(Kind::$kind))
    };
}

macro_rules! binary {
    ($name:literal, $kind:ident) => {
        single($name, |node| node.input(0)?.zip(Kind::$kind, node.input(1)?))
    };
}

/// The two options concern only 8-bit floats.
const CAST: &[&str] = &["to=TYPE", "saturate", "round_mode"];

pub const OPERATORS: &[Operator] = &[
    unary!("Abs", Abs),
    unary!("Acos", Acos),
    unary!("Acosh", Acosh),
    unary!("Asin", Asin),
    unary!("Asinh", Asinh),
    unary!("Atan", Atan),
    unary!("Atanh", Atanh),
    unary!("BitwiseNot", BitwiseNot),
    unary!("Ceil", Ceil),
    unary!("Cos", Cos),
    unary!("Cosh", Cosh),
    unary!("Erf", Erf),
    unary!("Exp", Exp),
    unary!("Expm1", Expm1),
    unary!("Floor", Floor),
    unary!("HardSwish", Hardswish),
    unary!("IsNaN", IsNan),
    unary!("Log", Log),
    unary!("Log1p", Log1p),
    unary!("Mish", Mish),
    unary!("Neg", Negative),
    unary!("Not", LogicalNot).since(1),
    unary!("Reciprocal", Reciprocal),
    unary!("Relu", Relu),
    unary!("Round", Round),
    unary!("Sigmoid", Sigmoid),
    unary!("Sign", Sign),
    unary!("Sin", Sin),
    unary!("Sinh", Sinh),
    unary!("Softplus", Softplus),
    unary!("Sqrt", Sqrt),
    unary!("Tan", Tan),
    unary!("Tanh", Tanh),
    binary!("Add", Add),
    binary!("And", LogicalAnd),
    binary!("BitwiseAnd", BitwiseAnd),
    binary!("BitwiseOr", BitwiseOr),
    binary!("BitwiseXor", BitwiseXor),
    binary!("Div", Divide),
    binary!("Equal", Equal),
    binary!("Greater", Greater),
    binary!("GreaterOrEqual", GreaterEqual),
    binary!("Less", Less),
    binary!("LessOrEqual", LessEqual),
    binary!("Mul", Multiply),
    binary!("Or", LogicalOr),
    binary!("PRelu", Prelu),
    binary!("Xor", LogicalXor),
    single("BitShift", bit_shift).takes(&["direction=LEFT|RIGHT"]),
    single("Cast", cast).takes(CAST),
    single("CastLike", |node| node.input(0)?.cast(node.input(1)?.element()))
        .takes(CAST.split_at(1).1),
    single("Clip", clip).takes(&["min", "max"]),
    several("Dropout", dropout)
        .takes(&["ratio", "seed"])
        .only("not in training, unless the ratio is 0"),
    single("Identity", |node| node.input(0)),
    single("IsInf", is_inf).takes(&["detect_negative", "detect_positive"]),
    single("Max", |node| combine(node, Kind::Maximum)),
    single("Mean", |node| combine(node, Kind::Add)?.div(node.proto.inputs.len() as f64)),
    single("Min", |node| combine(node, Kind::Minimum)),
    single("Mod", remainder).takes(&["fmod=0|1"]),
    single("Pow", power),
    single("Sub", subtract),
    single("Sum", |node| combine(node, Kind::Add)),
    single("Where", |node| node.input(0)?.select(node.input(1)?, node.input(2)?)),
];

fn combine<'a>(node: &Node<'a>, kind: Kind) -> Result<Tensor<'a>> {
    node.inputs_from(1)?.into_iter().try_fold(node.input(0)?, |a, b| a.zip(kind, b))
}

fn bit_shift<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let is_left = node.string("direction").ok_or_else(|| missing("direction"))? == "LEFT";
    node.input(0)?.zip(if is_left { Kind::LeftShift } else { Kind::RightShift }, node.input(1)?)
}

fn cast<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    node.input(0)?.cast(node.element("to")?.ok_or_else(|| missing("to"))?)
}

fn clip<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    let bound = |name, input| match node.float(name) {
        Some(bound) => node.graph.scalar(x.element(), bound).map(Some),
        None => node.optional(input).map(|bound| bound.reshape(&[])).transpose(),
    };
    match (bound("min", 1)?, bound("max", 2)?) {
        (Some(low), Some(high)) => x.clip(low, high),
        (Some(low), None) => x.max(low),
        (None, Some(high)) => x.min(high),
        (None, None) => Ok(x),
    }
}

fn dropout<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (x, ratio) = (node.input(0)?, node.optional(1));
    if let Some(is_training) = node.optional(2)
        && is_training.number("training_mode")? != 0.0
    {
        let ratio = ratio.map_or(Ok(0.5), |ratio| ratio.number("ratio"))?;
        ensure!(ratio == 0.0, "dropping elements at random is not supported");
    }
    let mask = if node.opset < 10 { x.element() } else { BOOL };
    Ok(vec![x, node.graph.full(mask, &x.shape(), 1.0)?])
}

fn is_inf<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let x = node.input(0)?;
    match (node.flag_on("detect_negative"), node.flag_on("detect_positive")) {
        (true, true) => x.map(Kind::IsInf),
        (true, false) => x.map(Kind::IsInf)?.and(x.lt(0.0)?),
        (false, true) => x.map(Kind::IsInf)?.and(x.gt(0.0)?),
        (false, false) => node.graph.full(BOOL, &x.shape(), 0.0),
    }
}

fn remainder<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    node.input(0)?.zip(if node.flag("fmod") { Kind::Mod } else { Kind::FloorMod }, node.input(1)?)
}

/// The exponent may have a type of its own.
fn power<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [base, exponent] = node.inputs()?;
    let (own, other) = (base.element(), exponent.element());
    let survives = |held: Vec<i64>| {
        let again = exponent.cast(own).and_then(|narrowed| narrowed.cast(other));
        again.is_ok_and(|again| again.held() == Some(held))
    };
    let common = match (own.is_float(), other.is_float()) {
        _ if own == other => own,
        (true, _) if exponent.held().is_some_and(survives) => own,
        (false, false) => I64,
        _ => F64,
    };
    base.cast(common)?.zip(Kind::Power, exponent.cast(common)?)?.cast(own)
}

/// `x - log(sum(exp(x)))` is the body of `LogSoftmax`, which is more accurate as one op.
fn subtract<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, y] = node.inputs()?;
    let summed_axes = || {
        let sum = y.value.defined_by("graph.log")?.operand(0).defined_by("graph.sum")?;
        let is_of_x = sum.operand(0).defined_by("graph.exp")?.operand(0) == x.value;
        sum.attribute("axes").filter(|_| is_of_x && y.rank() == x.rank())?.as_integers()
    };
    match summed_axes() {
        Some(&[axis]) => x.probabilities("graph.log_softmax", x.axis(axis)?),
        _ => x.sub(y),
    }
}
