//! `Einsum`, as a matrix product for each pair of operands, from left to right.

use super::prelude::*;
use crate::build::broadcast_shapes;

pub const OPERATORS: &[Operator] = &[single("Einsum", einsum).takes(&["equation"])];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// A dimension under the ellipsis, counted from its end.
    Broadcast(std::cmp::Reverse<usize>),
    Letter(char),
}

/// A tensor with a label for each dimension.
struct Term<'a> {
    tensor: Tensor<'a>,
    labels: Vec<Label>,
}

/// The labels of `text`, where an ellipsis stands for `hidden(letters)` dimensions.
fn parse(text: &str, hidden: impl Fn(usize) -> usize) -> Result<Vec<Label>> {
    let (before, after) = text.split_once("...").map_or((text, None), |(a, b)| (a, Some(b)));
    let letters = format!("{before}{}", after.unwrap_or_default());
    ensure!(
        letters.chars().all(|letter| letter.is_ascii_alphabetic()),
        "cannot read the term {text:?}"
    );
    let mut labels: Vec<_> = letters.chars().map(Label::Letter).collect();
    let count = after.map_or(0, |_| hidden(labels.len()));
    let broadcast = (0..count).rev().map(|index| Label::Broadcast(std::cmp::Reverse(index)));
    labels.splice(before.len()..before.len(), broadcast);
    Ok(labels)
}

fn einsum<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let equation = node.string("equation").ok_or_else(|| missing("equation"))?.replace(' ', "");
    let (left, right) = equation.split_once("->").map_or((&*equation, None), |(a, b)| (a, Some(b)));
    let (texts, inputs): (Vec<_>, _) = (left.split(',').collect(), node.inputs_from(0)?);
    ensure!(
        texts.len() == inputs.len(),
        "it has {} terms for {} inputs",
        texts.len(),
        inputs.len()
    );
    let mut terms = Vec::new();
    for (text, tensor) in texts.into_iter().zip(inputs) {
        let labels = parse(text, |letters| tensor.rank().saturating_sub(letters))?;
        ensure!(
            labels.len() == tensor.rank(),
            "the term {text:?} does not suit rank {}",
            tensor.rank()
        );
        terms.push(Term { tensor: tensor.widened()?, labels });
    }
    let mut all: Vec<_> = terms.iter().flat_map(|term| term.labels.clone()).collect();
    all.sort_unstable();
    let is_broadcast = |run: &&[Label]| matches!(run[0], Label::Broadcast(_));
    let runs = all.chunk_by(Label::eq);
    let output = match right {
        Some(text) => parse(text, |_| runs.clone().filter(is_broadcast).count())?,
        None => runs.filter(|run| run.len() == 1 || is_broadcast(run)).map(|run| run[0]).collect(),
    };

    terms.reverse();
    let mut result = terms.pop().ok_or("it has no input")?.without_repeats()?;
    while let Some(next) = terms.pop() {
        let later = terms.iter().flat_map(|term| &term.labels);
        let needed: Vec<_> = later.chain(&output).copied().collect();
        result = result.times(next.without_repeats()?, &needed)?;
    }
    result.keeping(&output)?.ordered(&output)?.cast(node.input(0)?.element())
}

impl<'a> Term<'a> {
    fn position(&self, label: Label) -> Option<usize> {
        self.labels.iter().position(|&own| own == label)
    }

    fn extents(&self, labels: &[Label]) -> Vec<Dim<'a>> {
        labels.iter().filter_map(|&label| Some(self.tensor.extent(self.position(label)?))).collect()
    }

    fn ordered(&self, labels: &[Label]) -> Result<Tensor<'a>> {
        let axes = labels.iter().map(|&label| self.position(label)).collect::<Option<Vec<_>>>();
        self.tensor.permute(&axes.ok_or("its output has a label that no input has")?)
    }

    /// Takes the diagonal wherever a label repeats.
    fn without_repeats(mut self) -> Result<Self> {
        while let Some((first, second)) = (0..self.labels.len()).find_map(|axis| {
            Some((self.position(self.labels[axis]).filter(|&first| first < axis)?, axis))
        }) {
            let square = self
                .tensor
                .with_shape(&self.tensor.shape_with(second, self.tensor.extent(first)))?;
            let diagonal =
                square.indices_along(first)?.broadcast_to(&square.shape_with(second, 1))?;
            self.tensor = square.gather_elements(diagonal, second)?.squeeze(&[second])?;
            self.labels.remove(second);
        }
        Ok(self)
    }

    /// Sums over all other labels.
    fn keeping(mut self, labels: &[Label]) -> Result<Self> {
        let axes: Vec<_> =
            (0..self.labels.len()).filter(|&axis| !labels.contains(&self.labels[axis])).collect();
        self.labels.retain(|label| labels.contains(label));
        Ok(Self { tensor: self.tensor.sum(&axes, false)?, ..self })
    }

    /// The product, summed over all but the `needed` labels.
    fn times(self, other: Self, needed: &[Label]) -> Result<Self> {
        let a = self.keeping(&[needed, &other.labels].concat())?;
        let b = other.keeping(&[needed, &a.labels].concat())?;
        let (shared, rows): (Vec<_>, Vec<_>) =
            a.labels.iter().partition(|label| b.labels.contains(label));
        let (batch, summed): (Vec<_>, Vec<_>) =
            shared.iter().partition(|label| needed.contains(label));
        let columns: Vec<_> =
            b.labels.iter().copied().filter(|label| !shared.contains(label)).collect();
        let own = a.extents(&summed);
        let joined = broadcast_shapes(&[own.clone(), b.extents(&summed)])?;
        let depth: Vec<_> =
            joined.into_iter().zip(own).map(|(joined, own)| joined.unwrap_or(own)).collect();
        // Each as `[batch..., own, depth]`.
        let matrices = |term: &Self, own: &[Label]| {
            let (outer, own_extents) = (term.extents(&batch), term.extents(own));
            let ordered = term.ordered(&[&batch, own, &summed].concat())?;
            let stretched = ordered.broadcast_to(&[&outer[..], &own_extents, &depth].concat())?;
            stretched.reshape(&[outer, vec![product(&own_extents), product(&depth)]].concat())
        };
        let result = matrices(&a, &rows)?.matmul(matrices(&b, &columns)?.transposed()?)?;
        let shape =
            [&result.shape()[..batch.len()], &a.extents(&rows), &b.extents(&columns)].concat();
        Ok(Self { tensor: result.reshape(&shape)?, labels: [batch, rows, columns].concat() })
    }
}
