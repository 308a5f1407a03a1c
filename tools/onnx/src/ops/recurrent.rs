//! Recurrent layers. What does not depend on the state is computed for all steps before the loop.

use super::activation::{above, softsign, with_alpha};
use super::indexing::reverse_within;
use super::prelude::*;

macro_rules! layer {
    ($name:literal, $convert:ident $(, $own:literal)?) => {
        several($name, $convert).takes(&[
            "activation_alpha",
            "activation_beta",
            "activations=Relu|Tanh|Sigmoid|Affine|LeakyRelu|ThresholdedRelu|ScaledTanh|\
             HardSigmoid|Elu|Softsign|Softplus",
            "clip",
            "direction=forward|reverse|bidirectional",
            "hidden_size",
            "layout=0|1",
            $($own)?
        ])
    };
}

pub const OPERATORS: &[Operator] = &[
    layer!("GRU", gru, "linear_before_reset"),
    layer!("LSTM", lstm, "input_forget"),
    layer!("RNN", rnn),
];

#[derive(Clone, Copy)]
struct Activation<'a> {
    name: &'a str,
    alpha: Option<f64>,
    beta: Option<f64>,
}

impl Activation<'_> {
    fn apply(self, x: Tensor<'_>) -> Result<Tensor<'_>> {
        let alpha = |default| self.alpha.unwrap_or(default);
        let beta = |default| self.beta.unwrap_or(default);
        match self.name {
            "Relu" => x.map(Kind::Relu),
            "Tanh" => x.map(Kind::Tanh),
            "Sigmoid" => x.map(Kind::Sigmoid),
            "Affine" => x.mul(alpha(1.0))?.add(beta(0.0)),
            "LeakyRelu" => with_alpha("graph.leakyrelu", x, alpha(0.01)),
            "ThresholdedRelu" => above(x, alpha(1.0)),
            "ScaledTanh" => x.mul(beta(1.0))?.map(Kind::Tanh)?.mul(alpha(1.0)),
            "HardSigmoid" => x.mul(alpha(0.2))?.add(beta(0.5))?.clip(0.0, 1.0),
            "Elu" => with_alpha("graph.elu", x, alpha(1.0)),
            "Softsign" => softsign(x),
            _ => x.map(Kind::Softplus),
        }
    }
}

/// Each takes the next alpha and the next beta only if it has such a parameter.
fn activations<'a>(node: &Node<'a>, defaults: Vec<&'a str>) -> Result<Vec<Activation<'a>>> {
    let (count, names) = (defaults.len(), node.strings("activations").unwrap_or(defaults));
    ensure!(names.len() >= count, "it needs {count} activations");
    let [mut alphas, mut betas] =
        ["activation_alpha", "activation_beta"].map(|name| node.floats(name).into_iter().flatten());
    let activation = |name| {
        let has_beta = matches!(name, "Affine" | "ScaledTanh" | "HardSigmoid");
        let has_alpha = has_beta || matches!(name, "LeakyRelu" | "ThresholdedRelu" | "Elu");
        let alpha = has_alpha.then(|| alphas.next()).flatten();
        Activation { name, alpha, beta: has_beta.then(|| betas.next()).flatten() }
    };
    Ok(names.into_iter().map(activation).collect())
}

/// A layer in one direction.
struct Cell<'a, 'n> {
    node: &'n Node<'a>,
    direction: i64,
    hidden: Dim<'a>,
    activations: &'n [Activation<'a>],
    /// `[gates * hidden, hidden]`.
    recurrence: Tensor<'a>,
    recurrence_bias: Option<Tensor<'a>>,
}

/// The next states, from the projected input and the states. The first is also the output.
type Step = for<'a> fn(&Cell<'a, '_>, Tensor<'a>, &[Tensor<'a>]) -> Result<Vec<Tensor<'a>>>;

impl<'a> Cell<'a, '_> {
    /// The part of the last axis that belongs to `count` gates from `first` on.
    fn gates(&self, all: Tensor<'a>, first: i64, count: i64) -> Result<Tensor<'a>> {
        all.narrow(all.rank() - 1, self.hidden * first, self.hidden * count)
    }

    /// What the state adds to `count` gates from `first` on.
    fn feedback(&self, state: Tensor<'a>, first: i64, count: i64) -> Result<Tensor<'a>> {
        let weights = self.recurrence.narrow(0, self.hidden * first, self.hidden * count)?;
        let bias = self.recurrence_bias.map(|bias| self.gates(bias, first, count)).transpose()?;
        state.matmul(weights.transposed()?)?.add_optional(bias)
    }

    fn activate(&self, index: usize, x: Tensor<'a>) -> Result<Tensor<'a>> {
        let clipped = self.node.float("clip").map_or(Ok(x), |bound| x.clip(-bound, bound))?;
        self.activations[index].apply(clipped)
    }
}

fn rnn<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    layer(node, 1, 1, &["Tanh"], |cell, x, states| {
        Ok(vec![cell.activate(0, x.add(cell.feedback(states[0], 0, 1)?)?)?])
    })
}

fn gru<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    layer(node, 3, 1, &["Sigmoid", "Tanh"], |cell, x, states| {
        let (state, resets_late) = (states[0], cell.node.flag("linear_before_reset"));
        let feedback = cell.feedback(state, 0, if resets_late { 3 } else { 2 })?;
        let gate = |index| {
            cell.activate(0, cell.gates(x, index, 1)?.add(cell.gates(feedback, index, 1)?)?)
        };
        let (update, reset) = (gate(0)?, gate(1)?);
        let kept = match resets_late {
            true => cell.gates(feedback, 2, 1)?.mul(reset)?,
            false => cell.feedback(state.mul(reset)?, 2, 1)?,
        };
        let candidate = cell.activate(1, cell.gates(x, 2, 1)?.add(kept)?)?;
        Ok(vec![update.taken_from(1.0)?.mul(candidate)?.add(update.mul(state)?)?])
    })
}

fn lstm<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    layer(node, 4, 2, &["Sigmoid", "Tanh", "Tanh"], lstm_step)
}

/// The gates are input, output, forget and cell, in this order.
fn lstm_step<'a>(
    cell: &Cell<'a, '_>,
    x: Tensor<'a>,
    states: &[Tensor<'a>],
) -> Result<Vec<Tensor<'a>>> {
    let (sums, memory) = (x.add(cell.feedback(states[0], 0, 4)?)?, states[1]);
    let gate = |index, memory: Tensor<'a>| {
        let peep = |all: Tensor<'a>| {
            all.extents::<2>()?;
            cell.gates(all.at(0, cell.direction)?.widened()?, index, 1)?.mul(memory)
        };
        let peephole = cell.node.optional(7).map(peep).transpose()?;
        cell.activate(0, cell.gates(sums, index, 1)?.add_optional(peephole)?)
    };
    let input = gate(0, memory)?;
    let forget =
        if cell.node.flag("input_forget") { input.taken_from(1.0) } else { gate(2, memory) }?;
    let memory = forget.mul(memory)?.add(input.mul(cell.activate(1, cell.gates(sums, 3, 1)?)?)?)?;
    Ok(vec![gate(1, memory)?.mul(cell.activations[2].apply(memory)?)?, memory])
}

/// The output of every step, and then the last states.
fn layer<'a>(
    node: &Node<'a>,
    gates: i64,
    states: usize,
    defaults: &[&'a str],
    step: Step,
) -> Result<Vec<Tensor<'a>>> {
    let ([input, weights, recurrence], graph) = (node.inputs()?, node.graph);
    ensure!(input.element().is_float(), "its input must be floats");
    let backwards: &[bool] = match node.string("direction") {
        Some("bidirectional") => &[false, true],
        Some("reverse") => &[true],
        _ => &[false],
    };
    // Between batch first and batch second, as the loop has it.
    let swapped = |x: Tensor<'a>| if node.flag("layout") { x.permute(&[1, 0, 2]) } else { Ok(x) };
    let x = swapped(input.widened()?)?;
    let ([length, batch, features], [_, _, own]) = (x.extents()?, recurrence.extents()?);
    let hidden = node.int("hidden_size").map_or(own, Dim::Known);
    let (directions, width) = (Dim::Known(backwards.len() as i64), hidden * gates);
    let activations = activations(node, defaults.repeat(backwards.len()))?;
    let lengths = node.optional(4).map(|own| own.with_shape(&[batch])?.cast(I64)).transpose()?;

    let mut results = vec![Vec::new(); 1 + states];
    for (direction, &is_backwards) in backwards.iter().enumerate() {
        let own = |all: Tensor<'a>, shape: &[Dim<'a>]| {
            all.with_shape(&[&[directions], shape].concat())?.at(0, direction as i64)?.widened()
        };
        let biases = node.optional(3).map(|biases| own(biases, &[width * 2])).transpose()?;
        let bias = |first| biases.map(|biases| biases.narrow(0, first, width)).transpose();
        let cell = Cell {
            node,
            direction: direction as i64,
            hidden,
            activations: &activations[direction * defaults.len()..],
            recurrence: own(recurrence, &[width, hidden])?,
            recurrence_bias: bias(width)?,
        };
        let ordered = |x: Tensor<'a>| match lengths {
            _ if !is_backwards => Ok(x),
            Some(lengths) => reverse_within(x, lengths, 0),
            None => x.flip(0),
        };
        let projected = x.matmul(own(weights, &[width, features])?.transposed()?)?;
        let projected = ordered(projected.add_optional(bias(0.into())?)?)?;
        let initial = (5..5 + states).map(|index| match node.optional(index) {
            Some(given) => own(swapped(given)?, &[batch, hidden]),
            None => graph.full(x.element(), &[batch, hidden], 0.0),
        });
        let all = graph.repeat(
            length,
            None,
            &initial.collect::<Result<Vec<_>>>()?,
            |index, states| {
                let next = step(&cell, projected.take(index, 0)?, states)?;
                let Some(lengths) = lengths else {
                    return Ok(Round::new(next.clone(), vec![next[0]]));
                };
                let is_live = lengths.along(0, 2)?.gt(index)?;
                let kept = next.iter().zip(states).map(|(&next, &old)| is_live.select(next, old));
                Ok(Round::new(kept.collect::<Result<_>>()?, vec![is_live.select(next[0], 0.0)?]))
            },
        )?;
        let own = [ordered(all.outputs[0])?].into_iter().chain(all.states);
        results.iter_mut().zip(own).for_each(|(parts, own)| parts.push(own));
    }
    let joined = |(index, parts): (usize, Vec<Tensor<'a>>)| {
        match index {
            0 if node.flag("layout") => graph.stack(&parts, 2)?.move_axis(0, 1),
            0 => graph.stack(&parts, 1),
            _ => swapped(graph.stack(&parts, 0)?),
        }?
        .cast(input.element())
    };
    results.into_iter().enumerate().map(joined).collect()
}
