//! Softmax attention and rotary embeddings.

use super::prelude::*;

const HIDDEN: f64 = f64::NEG_INFINITY;

pub const OPERATORS: &[Operator] = &[
    several("Attention", attention).takes(&[
        "is_causal",
        "kv_num_heads",
        "left_window_size",
        "q_num_heads",
        "qk_matmul_output_mode=0|1|2|3",
        "right_window_size",
        "scale",
        "softcap",
        "softmax_precision=TYPE",
    ]),
    single("FlexAttention", flex_attention).of_domain("ai.onnx.preview").takes(&[
        "prob_mod",
        "scale",
        "score_mod",
        "softmax_precision=TYPE",
    ]),
    single("RotaryEmbedding", rotary_embedding).takes(&[
        "interleaved",
        "num_heads",
        "rotary_embedding_dim",
    ]),
];

/// `[batch, length, heads * features]` as `[batch, length, heads, features]`.
pub fn split_heads(x: Tensor<'_>, heads: i64) -> Result<Tensor<'_>> {
    let [batch, length, width] = x.extents()?;
    x.reshape(&[batch, length, heads.into(), width / heads])
}

pub fn join_heads(x: Tensor<'_>) -> Result<Tensor<'_>> {
    let [batch, length, heads, features] = x.extents()?;
    x.reshape(&[batch, length, heads * features])
}

/// Between `[batch, length, heads, features]` and `[batch, heads, length, features]`.
fn swap_heads(x: Tensor<'_>) -> Result<Tensor<'_>> {
    x.permute(&[0, 2, 1, 3])
}

/// The scaled products of queries and keys that have their heads first.
fn scores<'a>(node: &Node<'a>, query: Tensor<'a>, key: Tensor<'a>) -> Result<Tensor<'a>> {
    let ([_, heads, _, features], [_, shared, _, _]) = (query.extents()?, key.extents()?);
    let scale = match node.float("scale") {
        Some(scale) => node.graph.scalar(F64, scale)?,
        None => node.graph.integer(features)?.cast(F64)?.map(Kind::Rsqrt)?,
    };
    // Half of the scale on each side keeps the products of f16 in range.
    let root = scale.map(Kind::Abs)?.map(Kind::Sqrt)?.cast(query.element())?;
    let signed = root.mul(scale.map(Kind::Sign)?.cast(query.element())?)?;
    query.mul(signed)?.matmul(key.repeat(1, heads / shared)?.mul(root)?.transposed()?)
}

fn weigh<'a>(weights: Tensor<'a>, value: Tensor<'a>) -> Result<Tensor<'a>> {
    let [_, shared, _, _] = value.extents()?;
    weights.matmul(value.repeat(1, weights.extent(1) / shared)?)
}

/// What the mask, the windows and the padding add to the scores. `past` keys precede the queries.
fn bias<'a>(
    node: &Node<'a>,
    query: Tensor<'a>,
    keys: Dim<'a>,
    past: Dim<'a>,
    is_causal: bool,
) -> Result<Option<Tensor<'a>>> {
    let (graph, queries) = (node.graph, query.extent(2));
    let zero = graph.scalar(query.element(), 0.0)?;
    let mut bias = None;
    if let Some(mask) = node.optional(3) {
        let mask = if mask.element() == BOOL {
            mask.select(zero, HIDDEN)?
        } else {
            mask.cast(zero.element())?
        };
        let last = mask.axis(-1)?;
        bias = Some(mask.pad_axis(last, 0.into(), keys - mask.extent(last), HIDDEN)?);
    }
    let (columns, rows) = (graph.arange(keys)?, query.indices_along(2)?);
    let lengths = node.optional(6).map(|lengths| lengths.along(0, 4)).transpose()?;
    let own_columns =
        lengths.map_or_else(|| rows.add(past), |lengths| rows.add(lengths.sub(queries)?))?;
    let ahead = columns.sub(own_columns)?;
    let window = |name| node.int(name).filter(|&size| size >= 0).map(Dim::Known);
    let conditions = [
        is_causal.then(|| ahead.le(0.0)),
        window("left_window_size").map(|size| ahead.ge(-size)),
        window("right_window_size").map(|size| ahead.le(size)),
        lengths.map(|lengths| columns.lt(lengths)),
    ];
    for is_visible in conditions.into_iter().flatten() {
        bias = Some(is_visible?.select(bias.unwrap_or(zero), HIDDEN)?);
    }
    Ok(bias)
}

fn attention<'a>(node: &Node<'a>) -> Result<Vec<Tensor<'a>>> {
    let is_packed = node.input(0)?.rank() == 3;
    let operand = |index, heads| {
        let x = node.input(index)?;
        if is_packed {
            swap_heads(split_heads(x, node.positive(heads)?)?)
        } else {
            x.extents::<4>().map(|_| x)
        }
    };
    let extended = |index, past| {
        let own = operand(index, "kv_num_heads")?;
        node.optional(past).map_or(Ok(own), |past| {
            node.graph.concat(&[past.extents::<4>().map(|_| past)?, own], 2)
        })
    };
    let (query, key, value) = (operand(0, "q_num_heads")?, extended(1, 4)?, extended(2, 5)?);
    let (element, keys) = (query.element(), key.extent(2));
    let past = node.optional(4).map_or(0.into(), |past| past.extent(2));
    let cap = node.float("softcap").filter(|&cap| cap > 0.0);
    let precision = node.element("softmax_precision")?.unwrap_or(element);
    let is_causal = node.flag("is_causal");

    let (y, shown) =
        if cap.is_none() && precision == element && value.element() == element && !node.wants(3) {
            let is_triangular = is_causal && past == 0 && node.optional(6).is_none();
            let operands = [swap_heads(query)?, swap_heads(key)?, swap_heads(value)?];
            let bias = bias(node, query, keys, past, is_causal && !is_triangular)?;
            let mut op = node.graph.op("graph.attention").with(operands).with(bias);
            if let Some(scale) = node.float("scale") {
                op = op.float("scale", scale);
            }
            if is_triangular {
                op = op.parsed("causal_mask", "#graph.causal<top_left>");
            }
            (op.result(element, &operands[0].shape_with(3, value.extent(3)))?, None)
        } else {
            let products = scores(node, query, key)?;
            let capped =
                cap.map_or(Ok(products), |cap| products.div(cap)?.map(Kind::Tanh)?.mul(cap))?;
            let biased = capped.add_optional(bias(node, query, keys, past, is_causal)?)?;
            let sees_nothing = biased.reduce("graph.max", &[3], true)?.eq(HIDDEN)?;
            let weights = biased.cast(precision)?.probabilities("graph.softmax", 3)?;
            let weights = weights.masked(sees_nothing, 0.0)?.cast(element)?;
            let shown = [products, capped, biased, weights]
                [node.int("qk_matmul_output_mode").unwrap_or(0).clamp(0, 3) as usize];
            (swap_heads(weigh(weights, value.cast(element)?)?)?, Some(shown))
        };
    let y = if is_packed { join_heads(y) } else { swap_heads(y) }?;
    Ok([y, key, value].into_iter().chain(shown).collect())
}

fn flex_attention<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [query, key, value] = node.inputs()?;
    let precision =
        node.element("softmax_precision")?.unwrap_or(crate::element::widened(query.element()));
    let modify = |name, x: Tensor<'a>| {
        let Some(body) = node.subgraph(name) else { return Ok(x) };
        let [modified] = node.scope.run_nested(body, &[x])?[..] else {
            bail!("its {name} must have one output")
        };
        modified.with_shape(&x.shape())
    };
    let scores = modify("score_mod", scores(node, query.cast(precision)?, key.cast(precision)?)?)?;
    let weights = modify("prob_mod", scores.probabilities("graph.softmax", 3)?)?;
    weigh(weights, value.cast(precision)?)?.cast(query.element())
}

fn rotary_embedding<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (graph, input) = (node.graph, node.input(0)?);
    let x = if input.rank() == 3 {
        split_heads(input, node.positive("num_heads")?)
    } else {
        swap_heads(input)
    }?;
    let [batch, length, heads, features] = x.extents()?;
    let turned =
        node.int("rotary_embedding_dim").filter(|&count| count != 0).map_or(features, Dim::Known);
    let table = |index| {
        let table = node.input(index)?;
        node.optional(3).map_or(Ok(table), |positions| table.take(positions, 0))?.unsqueeze(&[2])
    };
    // The two numbers of a pair are neighbours, or else half of the features apart.
    let (pairs, pair_axis) = if node.flag("interleaved") {
        ([turned / 2, 2.into()], 4)
    } else {
        ([2.into(), turned / 2], 3)
    };
    let paired = x.narrow(3, 0, turned)?.reshape(&[batch, length, heads, pairs[0], pairs[1]])?;
    let (a, b, cosines, sines) =
        (paired.at(pair_axis, 0)?, paired.at(pair_axis, 1)?, table(1)?, table(2)?);
    let rotated = [a.mul(cosines)?.sub(b.mul(sines)?)?, a.mul(sines)?.add(b.mul(cosines)?)?];
    let mut y = graph.stack(&rotated, pair_axis)?.reshape(&x.shape_with(3, turned))?;
    if turned != features {
        y = graph.concat(&[y, x.narrow(3, turned, features - turned)?], 3)?;
    }
    if input.rank() == 3 { join_heads(y) } else { swap_heads(y) }
}
