//! The schedule for kernels whose reads follow tables along a row, such as a resize.
//!
//! A row is the last loop, or the last two when the very last is short, like the channels of a
//! pixel. Every row reads at the same offsets, so they are planned once: the row is cut into
//! blocks, each as long as it can be while every read stays within one vector's window of memory.
//! A block is then plain loads and a permute per window, with no gather. It stores a whole vector,
//! and the next block overwrites what lay beyond its end.
//!
//! Ops on values of one window run before the permute. So a bilinear resize converts and mixes its
//! two rows as they lie in memory, and permutes twice rather than four times.

use super::launch::Launcher;
use super::nest::{Access, Nest};
use super::scope::{Scope, units_of};
use super::window_plan::Plan;
use crate::buffers::from_storage;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::{Id, Node};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::Sle;
use rustc_hash::FxHashMap;

pub struct Schedule<'a, 'n> {
    pub nest: &'n Nest<'a>,
    architecture: Architecture,
    /// The first of the loops that make up a row.
    pub first_column_loop: usize,
    /// For each window, one of the accesses that read through it.
    pub windows: Vec<usize>,
    /// How each read that changes both along a row and from row to row gets its lanes.
    reads: Vec<(usize, Source)>,
    /// The nodes that are the same in every row, and that the rest of the kernel uses.
    pub tabulated: Vec<Id>,
    lanes: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    /// It runs along the row as the output does.
    Direct,
    Window(usize),
}

impl<'a, 'n> Schedule<'a, 'n> {
    /// `None` unless tables drive the last loops, and drive them the same way in every row.
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Option<Self> {
        let last = nest.extents.len() - 1;
        let first_column_loop = (last.saturating_sub(1).max(1)..=last)
            .rev()
            .find(|level| nest.indirect_loops() >> level & 1 == 1)?;
        let row_loops = (1 << first_column_loop) - 1;
        let (along_row, across_rows) =
            (|id| nest.loops_of(id) & !row_loops != 0, |id| nest.loops_of(id) & row_loops != 0);
        let is_mixed = |id| along_row(id) && across_rows(id);
        if nest.accesses.iter().flat_map(|access| &access.indirect).any(|term| is_mixed(term.0)) {
            return None;
        }

        let pattern = |access: &Access<'a>| {
            (
                access.steps[first_column_loop..].to_vec(),
                access
                    .indirect
                    .iter()
                    .filter(|term| along_row(term.0))
                    .cloned()
                    .collect::<Vec<_>>(),
            )
        };
        let mut windows: Vec<usize> = Vec::new();
        let reads =
            (0..nest.first_output).filter(|&read| is_mixed(nest.accesses[read].node)).map(|read| {
                let same_as = |other: &usize| {
                    pattern(&nest.accesses[*other]) == pattern(&nest.accesses[read])
                };
                if same_as(&nest.first_output) {
                    return (read, Source::Direct);
                }
                let window = windows.iter().position(same_as).unwrap_or(windows.len());
                windows.extend((window == windows.len()).then_some(read));
                (read, Source::Window(window))
            });
        let reads: Vec<_> = reads.collect();

        let nodes = nest.kernel.nodes.iter().enumerate();
        let mixed_ops = nodes.filter(|&(id, node)| {
            nest.is_computed[id] && is_mixed(id) && !matches!(node, Node::Read(..))
        });
        let mut tabulated: Vec<_> = mixed_ops
            .flat_map(|(_, node)| node.operands())
            .chain(&nest.kernel.results)
            .copied()
            .collect();
        tabulated.retain(|&id| along_row(id) && !across_rows(id));
        tabulated.sort_unstable();
        tabulated.dedup();
        let lanes = architecture.permute_lanes(nest.widest_bytes(is_mixed));
        (!windows.is_empty()).then_some(Self {
            nest,
            architecture,
            first_column_loop,
            windows,
            reads,
            tabulated,
            lanes,
        })
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// The extent of the last loop, if no table drives it.
    pub fn linear_extent(&self) -> Option<Index<'a>> {
        self.nest.extents.get(self.first_column_loop + 1).copied()
    }

    pub fn launch(&self, host: &Builder<'a>, launcher: &Launcher<'a, '_>) {
        let nest = self.nest;
        let (rows, columns) = nest.extents.split_at(self.first_column_loop);
        let row_length = host.product(columns);
        let (units, count) = units_of(host, rows, host.min(row_length, 1));
        // With no rows the columns may be absurdly many, and are not worth a plan.
        let plan = Plan::new(self, host.multiply(row_length, host.min(count, 1)), host, launcher);
        // Blocks are about half full, and permuting costs about as much again.
        let grain =
            host.divide_up(nest.elements_per_grain(self.lanes) / 2 + 1, host.max(row_length, 1));
        let outputs: Vec<_> = nest.outputs().map(|output| nest.accesses[output].buffer).collect();
        launcher.launch(host, count, grain, &outputs, |builder, range| {
            let own_end = builder.multiply(range[1], row_length);
            Scope::root(nest, builder).walk(builder, 0, &units, range, &|builder, scope, _| {
                self.row(builder, scope, &plan, row_length, own_end)
            });
        });
    }

    fn row(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        plan: &Plan<'a>,
        row_length: Index<'a>,
        own_end: Index<'a>,
    ) {
        let nest = self.nest;
        // No vector may reach past the end of a buffer, or into the rows of another thread.
        let room = |end, access: usize| {
            builder.subtract(builder.subtract(end, scope.offsets[access]), self.lanes as i64)
        };
        let mut last_start =
            builder.min(builder.subtract(row_length, 1), room(own_end, nest.first_output));
        for &(read, source) in &self.reads {
            let room = room(nest.accesses[read].size, read);
            last_start = match source {
                Source::Direct => builder.min(last_start, room),
                Source::Window(window) => builder.choose(
                    builder.test(plan.highest_base(builder, window), Sle, room),
                    last_start,
                    -1,
                ),
            };
        }
        let first = [builder.materialize(0); 2];
        let stopped = builder.while_loop(
            &first,
            |builder, carried| builder.test(carried[1], Sle, last_start),
            |builder, carried| {
                let (block, start) = (Index::Dynamic(carried[0]), Index::Dynamic(carried[1]));
                self.block(builder, scope, plan, block, start);
                let next = plan.next(builder, block);
                vec![builder.materialize(next), builder.materialize(plan.start(builder, next))]
            },
        );
        builder.for_loop([stopped[1].into(), row_length, Index::Static(1)], |builder, column| {
            self.enter_column(builder, scope, column).store_scalars(builder)
        });
    }

    /// The scope of one element of a row.
    pub fn enter_column<'s>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 's>,
        column: Index<'a>,
    ) -> Scope<'a, 's> {
        let level = self.first_column_loop;
        let Some(inner) = self.linear_extent() else { return scope.enter(builder, level, column) };
        let outer = builder.divide(column, inner);
        scope.enter(builder, level, outer).enter(
            builder,
            level + 1,
            builder.subtract(column, builder.multiply(outer, inner)),
        )
    }

    fn block(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        plan: &Plan<'a>,
        block: Index<'a>,
        start: Index<'a>,
    ) {
        let nest = self.nest;
        let mut scope = row.clone();
        // Values that still lie as they do in memory, and the window that they were read through.
        let mut unpermuted = FxHashMap::default();
        for (&id, &table) in self.tabulated.iter().zip(&plan.tables) {
            scope.values[id] = Some(from_storage(
                builder,
                builder.load(table, start, self.lanes),
                nest.kernel.type_of(id),
            ));
        }
        for &(read, source) in &self.reads {
            let Access { buffer, node, .. } = nest.accesses[read];
            let load =
                |offset| builder.load(buffer, builder.add(row.offsets[read], offset), self.lanes);
            match source {
                Source::Direct => scope.values[node] = Some(load(start)),
                Source::Window(window) => {
                    _ = unpermuted.insert(node, (window, load(plan.base(builder, block, window))))
                }
            }
        }
        let in_order =
            |scope: &mut Scope<'a, '_>, unpermuted: &FxHashMap<Id, (usize, Value<'a>)>, id: Id| {
                *scope.values[id].get_or_insert_with(|| {
                    let (window, values) = unpermuted[&id];
                    self.architecture.permute(
                        builder,
                        values,
                        builder.load(plan.lanes[window], start, self.lanes),
                    )
                })
            };
        let depends_on_row = |&id: &Id| {
            nest.loops_of(id) & row.entered != 0 && !matches!(nest.kernel.nodes[id], Node::Read(..))
        };
        for id in scope.ready(u64::MAX).into_iter().filter(depends_on_row) {
            let operands = nest.kernel.nodes[id].operands();
            let mut windows = operands
                .iter()
                .filter(|&&operand| row.values[operand].is_none())
                .map(|operand| unpermuted.get(operand).map(|value| value.0));
            let shared = windows
                .next()
                .flatten()
                .filter(|&first| windows.all(|window| window == Some(first)));
            if let Some(window) = shared {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|operand| {
                        unpermuted.get(operand).map_or_else(|| row.value(*operand), |value| value.1)
                    })
                    .collect();
                unpermuted.insert(id, (window, scope.compute(builder, id, &operands)));
            } else {
                let operands: Vec<_> = operands
                    .iter()
                    .map(|&operand| in_order(&mut scope, &unpermuted, operand))
                    .collect();
                scope.values[id] = Some(scope.compute(builder, id, &operands));
            }
        }
        for output in nest.outputs() {
            let Access { buffer, node, .. } = nest.accesses[output];
            builder.store(
                builder.splat(in_order(&mut scope, &unpermuted, node), self.lanes),
                buffer,
                builder.add(row.offsets[output], start),
            );
        }
    }
}
