//! The schedules for kernels that add up their last loop, such as a matrix product.
//!
//! Sums are reordered and contracted into fused multiply-adds, in an order that does not depend on
//! the number of threads.

mod tiles;

use super::lanes::Block;
use super::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps, VectorOps, lanes_of};
use crate::kernel::nest::Nest;
use crate::kernel::scope::{Scope, units_of};
use crate::kernel::{Id, Node};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;

/// The registers that a sum along its own loop is spread over, to hide the latency of adding.
const DOT_REGISTERS: usize = 4;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    architecture: Architecture,
    /// What is added up, and its two factors if it is a product.
    term: Id,
    factors: Option<[Id; 2]>,
    /// The loops that are not summed over.
    parallel: usize,
    register_lanes: usize,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Self {
        let term = nest.kernel.results[0];
        let factors = match nest.kernel.nodes[term] {
            Node::Apply(op, ref operands) if matches!(op.name(), "arith.mulf" | "arith.muli") => {
                Some([operands[0], operands[1]])
            }
            _ => None,
        };
        let steps = &nest.accesses[nest.first_output].steps;
        let parallel = steps.iter().take_while(|step| step.value != Index::Static(0)).count();
        Self {
            nest,
            architecture,
            term,
            factors,
            parallel,
            register_lanes: architecture.vector_bytes() / nest.widest_bytes(|_| false),
        }
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        match self.tiling() {
            Some(tiling) => self.launch_tiles(tiling, host, launcher),
            None => self.launch_dots(host, launcher),
        }
    }

    /// The extent of the summed loop. One of extent 1 is not in the nest.
    fn depth(&self) -> Index<'a> {
        self.nest.extents.get(self.parallel).copied().unwrap_or(Index::Static(1))
    }

    fn enter_depth<'s>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 's>,
        index: Index<'a>,
    ) -> Scope<'a, 's> {
        if self.parallel < self.nest.extents.len() {
            scope.enter(builder, self.parallel, index)
        } else {
            scope.clone()
        }
    }

    fn element(&self) -> Type<'a> {
        self.nest.kernel.type_of(self.term)
    }

    fn add(&self, builder: &Builder<'a>, a: Value<'a>, b: Value<'a>) -> Value<'a> {
        builder.binary(
            if self.element().as_float().is_some() { "arith.addf" } else { "arith.addi" },
            a,
            b,
        )
    }

    fn add_product(
        &self,
        builder: &Builder<'a>,
        sum: Value<'a>,
        [a, b]: [Value<'a>; 2],
    ) -> Value<'a> {
        match self.element().as_float() {
            Some(_) => builder.value("math.fma", &[a, b, sum], sum.ty()),
            None => self.add(builder, sum, builder.binary("arith.muli", a, b)),
        }
    }

    /// Adds a scalar or a vector to the output.
    fn accumulate(&self, builder: &Builder<'a>, offset: Index<'a>, value: Value<'a>) {
        let output = self.nest.accesses[self.nest.first_output].buffer;
        let old = lanes_of(value.ty()).map_or_else(
            || builder.read(output, &[offset]),
            |lanes| builder.load(output, offset, lanes),
        );
        builder.store(self.add(builder, old, value), output, offset);
    }

    /// A unit of work is one element of the result, summed in vectors along the summed loop.
    fn launch_dots(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let (nest, depth, length) = (self.nest, self.depth(), DOT_REGISTERS * self.register_lanes);
        let (units, count) = units_of(host, &nest.extents[..self.parallel], Index::Static(1));
        let grain =
            host.divide_up(nest.elements_per_grain(self.register_lanes), host.max(depth, 1));
        let in_vectors = host.multiply(host.divide(depth, length as i64), length as i64);
        let add_term = |builder: &Builder<'a>, scope: &Scope<'a, '_>, sum: Value<'a>| {
            let value = |id| {
                lanes_of(sum.ty())
                    .map_or(scope.value(id), |lanes| builder.splat(scope.value(id), lanes))
            };
            vec![self.factors.map_or_else(
                || self.add(builder, sum, value(self.term)),
                |factors| self.add_product(builder, sum, factors.map(value)),
            )]
        };
        launcher.launch(
            host,
            count,
            grain,
            &[nest.accesses[nest.first_output].buffer],
            |builder, range| {
                Scope::root(nest, builder).walk(builder, 0, &units, range, &|builder, scope, _| {
                    let mut sum = builder.constant(self.element(), 0);
                    if in_vectors != Index::Static(0) {
                        let lanes =
                            Block { level: self.parallel, length, packed: None }.vectors()[0];
                        let bounds = [Index::Static(0), in_vectors, Index::Static(length as i64)];
                        let sums = builder.fold_loop(
                            bounds,
                            &[builder.splat(sum, length)],
                            |builder, start, sum| {
                                add_term(builder, &lanes.enter(builder, scope, start), sum[0])
                            },
                        );
                        let halves = (0..length.ilog2()).rev().map(|level| 1 << level);
                        sum = builder.lane(
                            halves.fold(sums[0], |sums, half| {
                                self.add(
                                    builder,
                                    builder.slice(sums, 0, half),
                                    builder.slice(sums, half, half),
                                )
                            }),
                            0,
                        );
                    }
                    let sum = builder.fold_loop(
                        [in_vectors, depth, Index::Static(1)],
                        &[sum],
                        |builder, index, sum| {
                            add_term(builder, &self.enter_depth(builder, scope, index), sum[0])
                        },
                    );
                    self.accumulate(builder, scope.offsets[nest.first_output], sum[0]);
                });
            },
        );
    }
}
