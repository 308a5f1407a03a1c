//! The schedule for rows whose length is only known at run time, and is then less than a block.
//!
//! A vector holds as many whole rows as fit. Each read is a masked load and a permute, whose indices
//! follow from the strides once per call, so a broadcast needs no code of its own.

use super::launch::Launcher;
use super::masks::{self, in_lanes, lane_numbers};
use super::permute::Permute;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::Node;
use crate::kernel::nest::Nest;
use crate::kernel::scope::{Scope, units_of};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Eq;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    /// The loop over rows. The last is over columns.
    level: usize,
    /// The accesses that read differently in the lanes of a vector.
    reads: Vec<usize>,
    permute: Permute,
}

impl<'a, 'n> Schedule<'a, 'n> {
    /// `None` unless the last extent is dynamic, and the last two loops only move addresses.
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Option<Self> {
        let (level, reads) = reads_across_rows(nest)?;
        nest.extents[level + 1].as_value()?;
        let varies = |id| nest.is_computed[id] && nest.loops_of(id) >> level != 0;
        let bytes = |access: usize| nest.accesses[access].element_bytes();
        let mut masked = reads.iter().copied().chain(nest.outputs());
        let suits = masked.all(|access| architecture.masks(bytes(access)));
        let widest_read = reads.iter().copied().map(bytes).max().filter(|_| suits)?;
        let permute = Permute::new(architecture, nest.widest_bytes(varies), widest_read, Some);
        Some(Self { nest, level, reads, permute })
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let Self { nest, level, permute, .. } = *self;
        let length = nest.extents[level + 1];
        let rows = host.multiply(nest.extents[level], host.min(length, 1));
        let (units, count) = units_of(host, &nest.extents[..level], rows);
        let grain =
            host.divide_up(nest.elements_per_grain(permute.lanes) / 2 + 1, host.max(length, 1));
        let outputs = nest.written();
        launcher.launch(host, count, grain, &outputs, |builder, range| {
            let [rows, columns] = self.block(builder);
            let indices = self.indices(builder, columns);
            let run = builder.choose(builder.test(columns, Eq, length), length, 0);
            let root = Scope::root(nest, builder);
            root.walk(builder, 0, &units, range, &|builder, scope, [begin, end]| {
                builder.for_loop([Index::Static(0), length, columns], |builder, column| {
                    let scope = scope.advanced(builder, level + 1, column);
                    let width = builder.min(builder.subtract(length, column), columns);
                    builder.for_loop([begin, end, rows], |builder, row| {
                        let height = builder.min(builder.subtract(end, row), rows);
                        let scope = scope.advanced(builder, level, row);
                        let left = builder.multiply(builder.subtract(end, row), run);
                        self.compute(
                            builder,
                            scope,
                            &indices,
                            [builder.multiply(height, width), left],
                        );
                    });
                });
            });
        });
    }

    fn steps(&self, read: usize) -> [Index<'a>; 2] {
        [0, 1].map(|inner| self.nest.accesses[read].steps[self.level + inner].value)
    }

    /// The most rows and columns whose reads all lie within a window each.
    fn block(&self, builder: &Builder<'a>) -> [Index<'a>; 2] {
        let (lanes, last) = (self.permute.lanes as i64, self.permute.span as i64 - 1);
        let length = self.nest.extents[self.level + 1];
        // As an unsigned number, a step backwards leaves room for one element only.
        let within = |room, step| {
            let [step, one] = [step, Index::Static(1)].map(|index| builder.materialize(index));
            builder.add(builder.divide(room, builder.binary("arith.maxui", step, one)), 1)
        };
        let steps = || self.reads.iter().map(|&read| self.steps(read));
        let columns = steps().fold(builder.min(length, lanes), |columns, [_, step]| {
            builder.min(columns, within(Index::Static(last), step))
        });
        let rows = steps().fold(builder.divide(lanes, columns), |rows, [step, along]| {
            let taken = builder.multiply(builder.subtract(columns, 1), along);
            builder.min(rows, within(builder.subtract(last, taken), step))
        });
        [builder.choose(builder.test(columns, Eq, length), rows, 1), columns]
    }

    /// For each read, where in its window each lane lies.
    fn indices(&self, builder: &Builder<'a>, columns: Index<'a>) -> Vec<Value<'a>> {
        let lanes = lane_numbers(builder, self.permute.lanes);
        let splat = |index| in_lanes(builder, index, self.permute.lanes);
        let row = builder.binary("arith.divui", lanes, splat(columns));
        let first = builder.binary("arith.muli", row, splat(columns));
        let column = builder.binary("arith.subi", lanes, first);
        let of_read = |&read: &usize| {
            let [down, along] = self.steps(read).map(splat);
            let [down, along] = [(row, down), (column, along)]
                .map(|(index, step)| builder.binary("arith.muli", index, step));
            self.permute.encode(builder, builder.binary("arith.addi", down, along))
        };
        self.reads.iter().map(of_read).collect()
    }

    /// Computes a vector and stores its first `count` lanes. This thread has yet to write `left`
    /// consecutive elements, so the other lanes do no harm there, and a plain store is quicker.
    fn compute(
        &self,
        builder: &Builder<'a>,
        mut scope: Scope<'a, '_>,
        indices: &[Value<'a>],
        [count, left]: [Index<'a>; 2],
    ) {
        let Self { nest, permute, .. } = *self;
        for (&read, &indices) in self.reads.iter().zip(indices) {
            let (access, offset) = (&nest.accesses[read], scope.offsets[read]);
            let mask = masks::first(builder, builder.subtract(access.size, offset), permute.span);
            let window = masks::load(builder, access.buffer, offset, mask);
            scope.values[access.node] = Some(permute.apply(builder, window, indices));
        }
        for id in scope.ready(scope.entered) {
            scope.values[id] = Some(scope.compute(builder, id, &scope.operands(id)));
        }
        let mask = masks::first(builder, count, permute.lanes);
        for output in nest.outputs() {
            let (access, offset) = (&nest.accesses[output], scope.offsets[output]);
            let value = builder.splat(scope.value(access.node), permute.lanes);
            builder.if_at_least(
                left,
                permute.lanes as i64,
                |builder| builder.store(value, access.buffer, offset),
                |builder| masks::store(builder, value, access.buffer, offset, mask),
            );
        }
    }
}

/// The last loop but one, and the reads that vary in the last two, if those only move addresses.
pub fn reads_across_rows(nest: &Nest) -> Option<(usize, Vec<usize>)> {
    let level = nest.extents.len().checked_sub(2)?;
    let varies = |id| nest.is_computed[id] && nest.loops_of(id) >> level != 0;
    let mut nodes = nest.kernel.nodes.iter().enumerate();
    let names_loop = nodes.any(|(id, node)| varies(id) && matches!(node, Node::Loop(_)));
    let reads = (0..nest.first_output).filter(|&read| varies(nest.accesses[read].node));
    (!names_loop && nest.indirect_loops() >> level == 0).then(|| (level, reads.collect()))
}
