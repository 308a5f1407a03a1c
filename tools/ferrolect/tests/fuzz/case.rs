//! One op with its operands, in a form that is easy to change and to write as a function.

use ferrolect_framework::prelude::*;

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    pub operands: Vec<Operand>,
    pub results: Vec<Kind>,
}

#[derive(Clone)]
pub struct Operand {
    pub kind: Kind,
    pub is_constant: bool,
    /// What it holds if it is a constant, repeated as often as needed.
    pub values: Vec<i64>,
}

#[derive(Clone)]
pub enum Kind {
    Tensor { shape: Option<Vec<Extent>>, element: String },
    Shape(usize),
    Other(String),
}

/// A constant with more elements is written as a splat.
const MAX_LISTED: i64 = 256;

impl Kind {
    fn of(r#type: Type) -> Self {
        let text = r#type.to_string();
        let length = text.strip_circumfix("!dims.shape<", '>');
        match length.and_then(|length| length.parse().ok()) {
            Some(length) => Self::Shape(length),
            None if r#type.is_tensor() => {
                Self::Tensor { shape: r#type.shape(), element: r#type.element().to_string() }
            }
            None => Self::Other(text),
        }
    }

    fn text(&self) -> String {
        let extent = |extent: &Extent| extent.map_or("?x".into(), |extent| format!("{extent}x"));
        match self {
            Self::Tensor { shape: None, element } => format!("tensor<*x{element}>"),
            Self::Tensor { shape: Some(shape), element } => {
                format!("tensor<{}{element}>", shape.iter().map(extent).collect::<String>())
            }
            Self::Shape(length) => format!("!dims.shape<{length}>"),
            Self::Other(text) => text.clone(),
        }
    }
}

impl Operand {
    fn of(value: Value) -> Self {
        let constant = value.constant();
        let entries = constant.and_then(Attr::as_integers).filter(|entries| !entries.is_empty());
        let values = entries.map_or(vec![1, 0, 2], <[i64]>::to_vec);
        Self { kind: Kind::of(value.ty()), is_constant: constant.is_some(), values }
    }

    /// The op that makes it, unless it has to be an argument.
    pub fn constant(&self) -> Option<String> {
        let values = self.values.iter().copied().cycle();
        match &self.kind {
            _ if !self.is_constant => None,
            Kind::Shape(length) => {
                Some(format!("dims.const {:?}", Vec::from_iter(values.take(*length))))
            }
            Kind::Tensor { shape: Some(shape), element } => {
                let shape: Vec<_> = shape.iter().copied().collect::<Option<_>>()?;
                let count =
                    shape.iter().try_fold(1, |count: i64, &extent| count.checked_mul(extent))?;
                let shape = if (1..=MAX_LISTED).contains(&count) { &shape[..] } else { &[] };
                let literal = nested(shape, &mut values.map(|value| number(value, element)));
                Some(format!("graph.constant dense<{literal}> : {}", self.kind.text()))
            }
            _ => None,
        }
    }
}

fn number(value: i64, element: &str) -> String {
    let bits = element.trim_start_matches(char::is_alphabetic).parse::<u32>().unwrap_or(64);
    let unused = 64 - bits.clamp(1, 64);
    match element.as_bytes() {
        b"i1" => (value % 2 != 0).to_string(),
        [b'f' | b'b', ..] if value.unsigned_abs() < 1000 => format!("{value}.0"),
        // The extremes then stand for NaNs, infinities and subnormals.
        [b'f' | b'b', ..] => format!("{:#x}", value as u64 >> unused),
        [b'u', ..] => ((value as u64) << unused >> unused).to_string(),
        _ => (value << unused >> unused).to_string(),
    }
}

fn nested(shape: &[i64], numbers: &mut dyn Iterator<Item = String>) -> String {
    match shape {
        [] => numbers.next().unwrap_or_default(),
        [extent, rest @ ..] => format!("[{}]", list((0..*extent).map(|_| nested(rest, numbers)))),
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

impl Case {
    pub fn of(op: Op) -> Self {
        let attributes = op.attributes().as_dictionary().unwrap_or_default().into_iter();
        Self {
            name: op.name().into(),
            attributes: attributes.map(|(name, value)| (name.into(), value.to_string())).collect(),
            operands: op.operands().into_iter().map(Operand::of).collect(),
            results: op.results().into_iter().map(|result| Kind::of(result.ty())).collect(),
        }
    }

    pub fn text(&self) -> String {
        let (mut arguments, mut constants) = (Vec::new(), String::new());
        for (index, operand) in self.operands.iter().enumerate() {
            match operand.constant() {
                Some(op) => constants += &format!("  %x{index} = {op}\n"),
                None => arguments.push(format!("%x{index}: {}", operand.kind.text())),
            }
        }
        let names = |stem, count| list((0..count).map(|index| format!("%{stem}{index}")));
        let (operands, results) = (names("x", self.operands.len()), names("y", self.results.len()));
        let attributes =
            list(self.attributes.iter().map(|(name, value)| format!("{name} = {value}")));
        let inputs = list(self.operands.iter().map(|operand| operand.kind.text()));
        let (name, outputs) = (&self.name, list(self.results.iter().map(Kind::text)));
        format!(
            "func.func @main({}) -> ({outputs}) {{\n{constants}  \
             {results} = \"{name}\"({operands}) {{{attributes}}} : ({inputs}) -> ({outputs})\n  \
             return {results} : {outputs}\n}}\n",
            arguments.join(", ")
        )
    }
}
