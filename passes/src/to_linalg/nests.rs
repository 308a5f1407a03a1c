//! Builds tensors from [`Body`]s: by parallel generics, by reductions, and by sequential loops.

use super::body::Body;
use super::site::{Site, Tensor};
use crate::emit::{Emit, Index, IndexOps};
use ferrolect_dialects::graph::{Accumulation, convert};
use ferrolect_dialects::{Element, pick, place};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

impl<'a, 'p> Site<'a, 'p> {
    /// An element with these bits.
    pub fn literal(&self, element: Element, bits: u64) -> Expr<'p> {
        self.constant(0).program().constant(element.scalar, bits)
    }

    /// The tensor whose element at `body.at` is what `compute` gives.
    pub fn compute(
        &self,
        element: Element,
        extents: &[Expr<'p>],
        compute: impl FnOnce(&Body<'a, 'p, '_>) -> Expr<'p>,
    ) -> Tensor<'a, 'p> {
        let body = Body::new(self, extents);
        let result = compute(&body);
        self.generic(&body, self.empty(element, extents), &[], None, result)
    }

    /// The same for a `compute` that may fail.
    pub fn try_compute(
        &self,
        element: Element,
        extents: &[Expr<'p>],
        compute: impl FnOnce(&Body<'a, 'p, '_>) -> Result<Expr<'p>>,
    ) -> Result<Tensor<'a, 'p>> {
        let body = Body::new(self, extents);
        let result = compute(&body)?;
        Ok(self.generic(&body, self.empty(element, extents), &[], None, result))
    }

    /// For each index of `kept`, the products that `factors` gives, combined over all of `combined`.
    pub fn reduce(
        &self,
        how: Accumulation,
        [kept, combined]: [&[Expr<'p>]; 2],
        factors: impl FnOnce(&Body<'a, 'p, '_>) -> Vec<Expr<'p>>,
    ) -> Tensor<'a, 'p> {
        let identity = self.literal(how.total, how.combiner.identity(how.total));
        let initial = self.compute(how.total, kept, |_| identity);
        let body = Body::new(self, &[kept, combined].concat());
        let total = self.checks().unknown(how.total.scalar);
        self.generic(&body, initial, combined, Some(total), how.step(total, &factors(&body)))
    }

    /// The elements of `tensor`, as `graph.astype` converts them.
    pub fn convert(&self, tensor: Tensor<'a, 'p>, to: Element) -> Tensor<'a, 'p> {
        if tensor.element == to {
            return tensor;
        }
        self.compute(to, &tensor.extents, |body| {
            convert(body.read(&tensor, &body.at), tensor.element, to)
        })
    }

    /// Dimension `i` of the result is dimension `axes[i]` of `tensor`.
    pub fn transpose(&self, tensor: &Tensor<'a, 'p>, axes: &[usize]) -> Tensor<'a, 'p> {
        self.compute(tensor.element, &pick(&tensor.extents, axes), |body| {
            body.read(tensor, &place(&body.at, axes))
        })
    }

    /// `old` stands for the element of `output` before `result` replaces it.
    fn generic(
        &self,
        body: &Body<'a, 'p, '_>,
        output: Tensor<'a, 'p>,
        combined: &[Expr<'p>],
        old: Option<Expr<'p>>,
        result: Expr<'p>,
    ) -> Tensor<'a, 'p> {
        let (arguments, mut inputs) = body.take_inputs();
        let loops: Vec<_> = (output.extents.len()..body.at.len()).map(Some).collect();
        if !loops.iter().all(|axis| inputs.iter().any(|input| input.1.contains(axis))) {
            // Only an operand can give a loop its extent.
            inputs.push((self.empty(output.element, combined).value, loops));
        }
        let hoisted = body.hoist(&[]);
        let generic =
            self.builder.reduction(&inputs, &[output.value], combined.len(), |inner, values| {
                let mut emitter =
                    body.emit(inner, &hoisted, |axis| inner.loop_index(axis)).elements;
                let given = arguments.iter().zip(values).chain(old.iter().zip(values.last()));
                given.for_each(|(&argument, &value)| emitter.bind(argument, value));
                vec![emitter.emit_folded(result)]
            });
        Tensor { value: generic.result(0), ..output }
    }

    /// A memref with the elements of `tensor`, which must not be written.
    pub fn lend(&self, tensor: &Tensor<'a, 'p>) -> Tensor<'a, 'p> {
        Tensor { value: self.builder.lend_buffer(self.refined(tensor)), ..tensor.clone() }
    }

    /// A new memref.
    pub fn allocate(&self, element: Element, extents: &[Expr<'p>]) -> Tensor<'a, 'p> {
        let signless = element.signless(self.builder.context());
        let value = self.builder.allocate(signless, &self.indices(extents));
        Tensor { value, extents: extents.to_vec(), element }
    }

    /// `tensor` after a sequence of writes, which linalg cannot express. At each index of `loops`,
    /// `write` gives a position and its new element. It reads memrefs only, and gets the one that is
    /// being written. Iterations that differ in the first `independent` loops touch different elements.
    pub fn update(
        &self,
        tensor: &Tensor<'a, 'p>,
        loops: &[Expr<'p>],
        independent: usize,
        write: impl FnOnce(&Body<'a, 'p, '_>, &Tensor<'a, 'p>) -> Result<(Vec<Expr<'p>>, Expr<'p>)>,
    ) -> Result<Tensor<'a, 'p>> {
        let buffer = self.allocate(tensor.element, &tensor.extents);
        let source = (self.lend(tensor).value, (0..tensor.extents.len()).map(Some).collect());
        self.builder.generic(&[source], &[buffer.value], |_, elements| elements.to_vec());
        let body = Body::new(self, loops);
        let (position, element) = write(&body, &buffer)?;
        let position: Vec<_> = position.into_iter().map(|it| self.checks().simplify(it)).collect();
        let (hoisted, extents) = (body.hoist(&position), self.indices(loops));
        self.builder.parallel_loops(&extents[..independent], |inner, outer| {
            sequential_loops(inner, &extents[independent..], outer, &|inner, at| {
                let mut emitters = body.emit(inner, &hoisted, |axis| inner.materialize(at[axis]));
                let element = emitters.elements.emit_folded(element);
                inner.write(element, buffer.value, &emitters.positions.emit_indices(&position));
            });
        });
        Ok(Tensor { value: self.builder.adopt_buffer(buffer.value), ..buffer })
    }
}

fn sequential_loops<'a>(
    builder: &Builder<'a>,
    extents: &[Index<'a>],
    outer: &[Index<'a>],
    body: &dyn Fn(&Builder<'a>, &[Index<'a>]),
) {
    let Some((&extent, rest)) = extents.split_first() else { return body(builder, outer) };
    builder.for_loop([0.into(), extent, 1.into()], |inner, index| {
        sequential_loops(inner, rest, &[outer, &[index]].concat(), body);
    });
}
