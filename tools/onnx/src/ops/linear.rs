//! Matrix products and determinants.

use super::prelude::*;

pub const OPERATORS: &[Operator] = &[
    single("Det", determinant),
    single("Gemm", gemm).takes(&["alpha", "beta", "transA", "transB"]),
    single("GroupedMatMul", grouped_matmul).takes(&["transB"]),
    single("MatMul", |node| node.input(0)?.matmul(node.input(1)?)),
];

fn oriented<'a>(node: &Node<'a>, matrix: Tensor<'a>, flag: &str) -> Result<Tensor<'a>> {
    if node.flag(flag) && matrix.rank() > 1 { matrix.transposed() } else { Ok(matrix) }
}

fn gemm<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [a, b] = node.inputs()?;
    b.extents::<2>()?;
    let (alpha, beta) = (node.float_or("alpha", 1.0), node.float_or("beta", 1.0));
    let is_fractional = !a.element().is_float() && (alpha.fract() != 0.0 || beta.fract() != 0.0);
    let working = if is_fractional { F64 } else { crate::element::widened(a.element()) };
    let product = oriented(node, a, "transA")?.matmul(oriented(node, b, "transB")?)?;
    let bias = node.optional(2).filter(|_| beta != 0.0).map(|c| c.cast(working)?.scaled(beta));
    let sum = product.cast(working)?.scaled(alpha)?.add_optional(bias.transpose()?)?;
    sum.with_shape(&product.shape())?.cast(a.element())
}

fn grouped_matmul<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let [x, weights, groups] = node.inputs()?;
    let ([rows, depth], _, _) = (x.extents()?, weights.extents::<3>()?, groups.extents::<2>()?);
    let chosen = oriented(node, weights, "transB")?.take(groups, 0)?;
    let products = x.reshape(&[rows, 1.into(), 1.into(), depth])?.matmul(chosen)?.squeeze(&[2])?;
    products.add_optional(node.optional(3).map(|bias| bias.take(groups, 0)).transpose()?)
}

/// By Gaussian elimination with partial pivoting, in all matrices at once.
fn determinant<'a>(node: &Node<'a>) -> Result<Tensor<'a>> {
    let (graph, x) = (node.graph, node.input(0)?);
    ensure!(x.element().is_float(), "its input must be floats");
    let mut batch = x.shape_from_rank(2)?;
    let size = batch.split_off(x.rank() - 2)[0];
    let square = x.with_shape(&x.shape_with(x.rank() - 1, size))?.widened()?;
    let matrices = square.reshape(&[product(&batch), size, size])?;
    let ones = graph.full(matrices.element(), &[product(&batch), 1.into(), 1.into()], 1.0)?;
    let all = graph.repeat(size, None, &[matrices, ones], |index, states| {
        let (a, rows, at) = (states[0], matrices.indices_along(1)?, index.flatten()?);
        let sizes = a.take(at, 2)?.map(Kind::Abs)?.masked(rows.lt(index)?, -1.0)?;
        let best = sizes.search("graph.argmax", 1, true, false)?;
        let pivot_row = a.gather_elements(best.broadcast_to(&a.shape_with(1, 1))?, 1)?;
        // The row at `index` takes the pivot's place, and its own is never read again.
        let (swapped, pivot) = (a.masked(rows.eq(best)?, a.take(at, 1)?)?, pivot_row.take(at, 2)?);
        let factors = swapped.take(at, 2)?.div(pivot)?.masked(pivot.eq(0.0)?, 0.0)?;
        let signed = best.eq(index)?.select(pivot, pivot.map(Kind::Negative)?)?;
        Ok(Round::new(
            vec![swapped.sub(factors.mul(pivot_row)?)?, states[1].mul(signed)?],
            Vec::new(),
        ))
    })?;
    all.states[1].reshape(&batch)?.cast(x.element())
}
