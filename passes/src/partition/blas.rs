//! The `blas` backend: a matmul with its transposes and its bias, as calls of CBLAS's `gemm`.

use super::{Backend, Composite, CompositeCall, Offload, Pattern};
use crate::checks::ShapeCode;
use crate::emit::{Emit, Index, IndexOps};
use crate::extents::Extents;
use ferrolect_dialects::dims::{ConcatOp, OfOp, ShapeType, SliceOp};
use ferrolect_dialects::graph::{AddOp, CallKernelOp, MatmulOp, PermuteDimsOp, Product};
use ferrolect_framework::ir::FloatKind;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Program;

/// The environment variable that names another CBLAS library.
const LIBRARY_VARIABLE: &str = "FERROLECT_BLAS";
const DEFAULT_LIBRARY: &str = "libopenblas.so.0";

/// The values of `CBLAS_ORDER` and `CBLAS_TRANSPOSE`.
const ROW_MAJOR: i64 = 101;
const NO_TRANSPOSE: i64 = 111;
const TRANSPOSE: i64 = 112;

pub struct Blas;

impl Backend for Blas {
    fn name(&self) -> &str {
        "blas"
    }

    fn patterns(&self) -> Vec<Composite> {
        // What has other users would have to be computed apart from `gemm` anyway.
        let operand = || {
            Pattern::op(PermuteDimsOp::NAME, [Pattern::any()])
                .such_that(|value| value.has_one_use() && transposed(value).is_some())
                .or(Pattern::any())
        };
        let matmul = Pattern::op(MatmulOp::NAME, [operand(), operand()]);
        let only_added = matmul.clone().such_that(|value| value.has_one_use());
        let with_bias = Pattern::commutative(AddOp::NAME, only_added, Pattern::any());
        [("blas.matmul_bias", with_bias), ("blas.matmul", matmul.clone())]
            .map(|(name, pattern)| {
                let matmul = matmul.clone();
                Composite::new(name, pattern).when(move |found| {
                    Gemm::of(found.root(), found.value(&matmul).expect("it is in no alternative"))
                        .map(drop)
                })
            })
            .into()
    }

    fn compile(&self, region: &mut Offload) -> Result {
        region.calls().into_iter().try_for_each(|call| replace(call, region))
    }

    fn libraries(&self) -> Vec<String> {
        vec![std::env::var(LIBRARY_VARIABLE).unwrap_or(DEFAULT_LIBRARY.into())]
    }
}

/// What `value` is the transpose of, matrix by matrix.
fn transposed(value: Value<'_>) -> Option<Value<'_>> {
    let op = value.definer()?.cast::<PermuteDimsOp>()?;
    let mut permutation = op.permutation()?;
    permutation.last_chunk_mut::<2>()?.reverse();
    (permutation.is_sorted() && op.input().ty().rank().is_some()).then(|| op.input())
}

/// A product that `gemm` can compute, once for each matrix of the result.
struct Gemm<'a> {
    /// Each operand as it lies in memory, and whether it is transposed.
    operands: [(Value<'a>, bool); 2],
    bias: Option<Value<'a>>,
    function: &'static str,
}

impl<'a> Gemm<'a> {
    /// `result` is `product` itself, or its sum with a bias.
    fn of(result: Value<'a>, product: Value<'a>) -> Result<Self> {
        let matmul = product.definer().and_then(Op::cast::<MatmulOp>).ok_or("has no matmul")?;
        let function = match product.ty().element().as_float() {
            Some(FloatKind::F32) => "cblas_sgemm",
            Some(FloatKind::F64) => "cblas_dgemm",
            _ => bail!("takes f32 or f64, not {}", product.ty().element()),
        };
        let matrices = |value: Value| {
            let shape = value.ty().shape().filter(|shape| shape.len() >= 2);
            shape.ok_or_else(|| format!("takes a rank of 2 or more, not {}", value.ty()))
        };
        let (lhs, rhs, shape) =
            (matrices(matmul.lhs())?, matrices(matmul.rhs())?, matrices(product)?);
        let batches = [&lhs, &rhs].map(|own| &own[..own.len() - 2]);
        ensure!(
            batches.iter().any(|batch| batch.is_empty())
                || batches[0] == batches[1] && batches[0].iter().all(Option::is_some),
            "takes a batch on one side, or the same static batch on both"
        );
        let is_too_long = |&extent: &Extent| extent > Some(i32::MAX.into());
        ensure!(!lhs.iter().chain(&rhs).any(is_too_long), "takes extents below 2^31");

        let sum = result.definer().filter(|_| result != product);
        let bias = sum.map(|sum| sum.operand(usize::from(sum.operand(0) == product)));
        if let Some(bias) = bias.map(Value::ty) {
            let fits = |(&own, extent): (&i64, &Extent)| own == 1 || Some(own) == *extent;
            let broadcasts = |own: Vec<i64>| {
                own.len() <= shape.len() && own.iter().rev().zip(shape.iter().rev()).all(fits)
            };
            ensure!(
                bias.static_shape().is_some_and(broadcasts) && result.ty() == product.ty(),
                "takes a static bias that broadcasts to the product, not {bias}"
            );
        }
        let operands = [matmul.lhs(), matmul.rhs()]
            .map(|operand| transposed(operand).map_or((operand, false), |source| (source, true)));
        Ok(Self { operands, bias, function })
    }

    /// The product that a composite of one of our patterns returns.
    fn in_composite(composite: Op<'a>) -> Result<Self> {
        let ops = composite.descendants();
        let products: Vec<_> = ops.iter().filter(|op| op.name() == MatmulOp::NAME).collect();
        let ([matmul], [.., last, exit]) = (&products[..], &ops[..]) else {
            bail!("its composite does not hold one matmul");
        };
        let product = matmul.result(0);
        let is_sum = last.name() == AddOp::NAME && last.operands().contains(&product);
        ensure!(
            (is_sum || last == *matmul) && exit.operands() == last.results(),
            "its composite returns something other than the product, with or without a bias"
        );
        let gemm = Self::of(last.result(0), product)?;
        ensure!(
            gemm.inputs().all(|input| input.definer().is_none()),
            "its composite computes more than transposes, a matmul and a bias"
        );
        Ok(gemm)
    }

    fn inputs(&self) -> impl Iterator<Item = Value<'a>> {
        self.operands.map(|operand| operand.0).into_iter().chain(self.bias)
    }

    /// The result's `!dims.shape`, given the operands.
    fn result_shape(&self, inputs: &[Value<'a>], builder: &Builder<'a>) -> Value<'a> {
        let ranks = [0, 1].map(|side| inputs[side].ty().rank().expect("it is ranked") as i64);
        let slice = |side: usize, start: i64, end: i64| {
            let r#type = ShapeType::new(builder.context(), ranks[side]);
            let extents = OfOp::build(builder, r#type.into(), inputs[side]).shape();
            SliceOp::build(builder, extents, start, end).shape()
        };
        let batched = usize::from(ranks[1] > ranks[0]);
        let row = ranks[0] - 2 + i64::from(self.operands[0].1);
        let column = ranks[1] - 1 - i64::from(self.operands[1].1);
        let parts = [
            slice(batched, 0, ranks[batched] - 2),
            slice(0, row, row + 1),
            slice(1, column, column + 1),
        ];
        ConcatOp::build(builder, &parts).shape()
    }

    /// Builds a kernel's body. Its arguments are the inputs and then the result.
    fn emit(&self, body: &Builder<'a>, blamed: Op<'a>, region: &mut Offload<'a, '_>) -> Result {
        let (context, buffers) = (body.context(), body.block().arguments());
        let (output, extents) = (buffers[buffers.len() - 1], Extents::new(region.rewriter));
        let stored = [buffers[0], buffers[1], output].map(|buffer| extents.of(buffer));
        let [lhs, rhs] = [0, 1].map(|side| {
            let mut own = stored[side].clone();
            if self.operands[side].1 {
                let rank = own.len();
                own.swap(rank - 2, rank - 1);
            }
            own
        });
        let (rank, depth) = (stored[2].len(), lhs[lhs.len() - 1]);
        // A batch of matrices times one matrix is one tall product.
        let is_tall = rhs.len() == 2 && !self.operands[0].1;
        let (batch, rows) = stored[2][..rank - 1].split_at(if is_tall { 0 } else { rank - 2 });
        let (batch, sizes) =
            (body.product(batch), [body.product(rows), stored[2][rank - 1], depth]);

        let program = Program::new();
        let code = ShapeCode::new(&program, body);
        let product = Product::new(&code.checks, &code.inputs(&lhs), &code.inputs(&rhs));
        code.result_extents(product.result(), output.ty());
        for size in code.inputs(&sizes) {
            let message = "has an extent of {}, which is too much for BLAS";
            code.checks.require(size.le(i64::from(i32::MAX)), message, &[size]);
        }
        code.assert_all(blamed, region.rewriter)?;

        if self.bias.is_some() {
            let own = extents.of(buffers[2]);
            let loops =
                (rank - own.len()..).zip(own).map(|(axis, own)| (own != 1.into()).then_some(axis));
            body.generic(&[(buffers[2], loops.collect())], &[output], |_, bias| bias.into());
        }

        let (int, element) = (context.integer(32), output.ty().element());
        let pointer = context.parse_type("!llvm.ptr");
        let parameters =
            [&[int; 6][..], &[element, pointer, int, pointer, int, element, pointer, int]].concat();
        region.declare(self.function, &parameters, &[])?;
        body.for_loop([0.into(), batch, 1.into()], |body, index| {
            let integer = |index: Index<'a>| body.resize_integer(body.materialize(index), int);
            let matrix = |buffer: Value<'a>, own: &[Index<'a>]| {
                let (batch, matrix) = own.split_at(own.len() - 2);
                let bytes = i64::from(element.bits().unwrap_or(0) / 8);
                let stride =
                    body.multiply(body.product(matrix), if batch.is_empty() { 0 } else { bytes });
                let start = body.value(
                    "memref.extract_aligned_pointer_as_index",
                    &[buffer],
                    context.index(),
                );
                let address = body.materialize(body.add(start, body.multiply(index, stride)));
                let address = body.resize_integer(address, context.integer(64));
                // BLAS refuses a leading dimension of 0, even for a matrix that it does not read.
                [body.value("llvm.inttoptr", &[address], pointer), integer(body.max(matrix[1], 1))]
            };
            let [transpose_lhs, transpose_rhs] = self
                .operands
                .map(|(_, is_transposed)| if is_transposed { TRANSPOSE } else { NO_TRANSPOSE });
            let arguments = [
                &[ROW_MAJOR, transpose_lhs, transpose_rhs].map(|flag| body.constant(int, flag))[..],
                &sizes.map(integer),
                &[body.number(element, 1.0)],
                &matrix(buffers[0], &stored[0]),
                &matrix(buffers[1], &stored[1]),
                &[body.number(element, if self.bias.is_some() { 1.0 } else { 0.0 })],
                &matrix(output, &stored[2]),
            ];
            body.call(self.function, &arguments.concat(), &[]);
        });
        Ok(())
    }
}

/// Replaces a composite's call by that of a kernel.
fn replace<'a>(call: CompositeCall<'a>, region: &mut Offload<'a, '_>) -> Result {
    let (gemm, builder) = (Gemm::in_composite(call.callee)?, region.rewriter.before(call.op));
    let mut arguments: Vec<_> =
        gemm.inputs().map(|input| call.op.operand(input.position())).collect();
    let result = call.op.result(0).ty();
    let buffer = |tensor: Type<'a>| tensor.element().memref(&tensor.shape().expect("it is ranked"));
    let parameters: Vec<_> =
        arguments.iter().map(|input| input.ty()).chain([result]).map(buffer).collect();
    let (name, body) = region.add_kernel("blas_gemm", &parameters);
    let matmul = call.callee.descendants().into_iter().find(|op| op.name() == MatmulOp::NAME);
    gemm.emit(&body.at(call.op.location()), matmul.expect("it holds a product"), region)?;
    if result.static_shape().is_none() {
        arguments.push(gemm.result_shape(&arguments, &builder));
    }
    region
        .rewriter
        .replace(call.op, &CallKernelOp::build(&builder, &[result], &arguments, &name).outputs());
    Ok(())
}
