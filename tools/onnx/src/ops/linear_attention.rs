//! Linear attention, which carries a matrix from token to token.

use super::attention::{join_heads, split_heads};
use super::prelude::*;

pub const OPERATORS: &[Operator] = &[several("LinearAttention", linear_attention).takes(&[
    "chunk_size",
    "kv_num_heads",
    "q_num_heads",
    "scale",
    "update_rule=linear|gated|delta|gated_delta",
    "v_num_heads",
])];

fn linear_attention<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let ([query, key, value], graph) = (node.inputs()?, node.graph);
    let (query_heads, key_heads) = (node.positive("q_num_heads")?, node.positive("kv_num_heads")?);
    let heads = node.int("v_num_heads").filter(|&heads| heads != 0).unwrap_or(key_heads);
    let readers = query_heads.max(heads);
    ensure!(
        heads > 0 && heads % key_heads == 0 && readers % heads == 0 && readers % query_heads == 0,
        "its numbers of heads do not divide each other"
    );
    let [batch, length, _] = query.extents()?;
    // As `[batch, length, wanted, features]`.
    let by_heads = |x: Tensor<'a>, own: i64, wanted: i64| {
        let x = x.with_shape(&[batch, length, x.extents::<3>()?[2]])?.cast(F32)?;
        split_heads(x, own)?.repeat(2, (wanted / own).into())
    };
    let (queries, keys) =
        (by_heads(query, query_heads, readers)?, by_heads(key, key_heads, heads)?);
    let (values, rule) =
        (by_heads(value, heads, heads)?, node.string("update_rule").unwrap_or("gated_delta"));
    let decays =
        rule.starts_with("gated").then(|| by_heads(node.input(4)?, heads, heads)?.map(Kind::Exp));
    let rates = rule.ends_with("delta").then(|| {
        let rates = node.input(5)?.broadcast_to(&[batch, length, heads.into()])?;
        by_heads(rates, heads, heads)
    });
    let (decays, rates, past) = (decays.transpose()?, rates.transpose()?, node.optional(3));
    let shape = [batch, heads.into(), keys.extent(3), values.extent(3)];
    let initial = past
        .map_or_else(|| graph.full(F32, &shape, 0.0), |past| past.with_shape(&shape)?.cast(F32))?;

    let all = graph.repeat(length, None, &[initial], |index, states| {
        let row = |all: Tensor<'a>| all.take(index, 1)?.unsqueeze(&[2]);
        let (mut state, key, mut update) = (states[0], row(keys)?, row(values)?);
        if let Some(decays) = decays {
            state = state.mul(row(decays)?.transposed()?)?.with_shape(&shape)?;
        }
        if let Some(rates) = rates {
            update = update.sub(key.matmul(state)?)?.mul(row(rates)?)?;
        }
        state = state.add(key.transposed()?.mul(update)?)?;
        let read =
            row(queries)?.matmul(state.repeat(1, (readers / heads).into())?)?.squeeze(&[2])?;
        Ok(Round::new(
            vec![state],
            [read].into_iter().chain(node.wants(2).then_some(state)).collect(),
        ))
    })?;
    let scale = match node.float("scale").filter(|&scale| scale != 0.0) {
        Some(scale) => graph.scalar(F32, scale)?,
        None => graph.integer(shape[2])?.cast(F32)?.map(Kind::Rsqrt)?,
    };
    let y = join_heads(all.outputs[0].move_axis(0, 1)?.mul(scale)?)?.cast(query.element())?;
    let history = all.outputs.get(1).map(|states| states.move_axis(0, 1)).transpose()?;
    let states =
        all.states.into_iter().chain(history).map(|own| own.cast(past.unwrap_or(query).element()));
    [Ok(y)].into_iter().chain(states).collect()
}
