//! Ops that put elements in order.

use super::prelude::*;

pub const OPERATORS: &[Operator] = &[
    several("TopK", top_k).takes(&["axis", "k", "largest", "sorted"]),
    several("Unique", unique).takes(&["axis", "sorted"]),
];

/// The results are always sorted, which suits `sorted = 0` as well.
fn top_k<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let x = node.input(0)?;
    let k = node.int("k").map_or_else(|| node.input(1)?.dim(), |k| Ok(k.into()))?;
    Ok(x.top(k, node.axis(x, -1)?, !node.flag_on("largest"))?.into())
}

/// The order that sorts a vector, and keeps equal elements as they are.
fn ascending(x: Tensor<'_>) -> Result<Tensor<'_>> {
    let numbers = if x.element() == BOOL { x.cast(I32)? } else { x };
    Ok(numbers.top(x.extent(0), 0, true)?[1])
}

/// A vector of `length` in which each of `values` is added at its place.
fn tally<'a>(length: Dim<'a>, places: Tensor<'a>, values: Tensor<'a>) -> Result<Tensor<'a>> {
    places.graph.full(I64, &[length], 0.0)?.scatter_elements("add", places, values, 0)
}

fn unique<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let (graph, x) = (node.graph, node.input(0)?);
    let x = if node.int("axis").is_some() { x } else { x.flatten()? };
    let axis = node.axis(x, 0)?;
    let rows = x.move_axis(axis, 0)?.as_matrix(1)?;
    let [count, width] = rows.extents()?;
    let positions = graph.arange(count)?;
    // Sorting by each column in turn, from the last, sorts the rows.
    let sorts = graph.repeat(width, None, &[positions], |index, states| {
        let keys = rows.take(index.taken_from(width - 1)?, 1)?.take(states[0], 0)?;
        Ok(Round::new(vec![states[0].take(ascending(keys)?, 0)?], Vec::new()))
    })?;
    let order = sorts.states[0];
    let earlier = rows.take(order.take(positions.sub(1.0)?, 0)?, 0)?;
    let differs =
        rows.take(order, 0)?.zip(Kind::NotEqual, earlier)?.reduce("graph.max", &[1], false)?;
    let is_first = differs.or(positions.eq(0.0)?)?;
    let mut firsts = order.take(is_first.positions_of_true()?, 0)?;
    let numbers = is_first.cast(I64)?.scan("graph.cumsum", 0, false, false)?.sub(1.0)?;
    let (kinds, mut inverse) = (firsts.extent(0), tally(count, order, numbers)?);
    if !node.flag_on("sorted") {
        let arrivals = ascending(firsts)?;
        firsts = firsts.take(arrivals, 0)?;
        inverse = tally(kinds, arrivals, graph.arange(kinds)?)?.take(inverse, 0)?;
    }
    let counts = tally(kinds, inverse, graph.full(I64, &[count], 1.0)?)?;
    Ok(vec![x.take(firsts, axis)?, firsts, inverse, counts])
}
