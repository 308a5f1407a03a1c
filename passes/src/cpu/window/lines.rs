//! Computes the rows of the window schedule from lines that they share, as in an enlargement.
//!
//! A line is a value that depends on the output's row only through which row of the source it reads,
//! such as that row resampled. Lines stay on the stack, tagged with their source's offset, and are
//! computed block by block only when a row needs a new one. The rest of the kernel then runs straight
//! along the row, on full vectors. All rows go through one tile of columns before the next.

use super::plan::{Plan, TILE_BLOCKS};
use super::vectors::{Gather, Vectors};
use super::{Role, Schedule};
use crate::buffers::{from_storage, storage_type, to_storage};
use crate::cpu::flags::at_most;
use crate::cpu::launch::stack_buffer;
use crate::cpu::stages::mark_independent;
use crate::cpu::stream::registers_per_block;
use crate::cpu::traffic::prefetch;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::scope::Scope;
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate::{Eq, Ne, Sle};
use rustc_hash::FxHashSet;

/// More lines than this would not stay in the L1 cache.
const MAX_LINES: usize = 6;
/// With this much arithmetic after the lines, full vectors pay even if no line is used twice.
const HEAVY_COST: usize = 20;
/// What it costs a row to find its lines and to start their loops, in instructions.
const ROW_COST: i64 = 100;

pub struct Lines<'a, 'r> {
    schedule: &'r Schedule<'a, 'r>,
    plan: &'r Plan<'a>,
    /// Lines that differ only in their source row, and so can stand for each other.
    twins: Vec<Vec<Line>>,
    /// The arithmetic that follows them.
    cost: usize,
}

#[derive(Clone, Copy)]
struct Line {
    node: Id,
    /// One of the reads that it depends on, which all have the same offset in a row.
    read: usize,
}

/// A slot for each of some twins.
struct Cache<'a> {
    values: Value<'a>,
    /// The source's offset in each slot, or -1.
    tags: Value<'a>,
}

impl<'a, 'r> Lines<'a, 'r> {
    pub fn find(schedule: &'r Schedule<'a, 'r>, plan: &'r Plan<'a>) -> Option<Self> {
        let (nest, nodes) = (schedule.nest, &schedule.nest.kernel.nodes);
        // For each node that could be a line, its read.
        let mut reads: Vec<Option<usize>> = Vec::with_capacity(nodes.len());
        for (id, node) in nodes.iter().enumerate() {
            let by_row = node.operands().iter().filter(|&&operand| {
                nest.loops_of(operand) & ((1 << schedule.first_column_loop) - 1) != 0
            });
            let same_row = |a: Option<usize>, b: Option<usize>| {
                a.filter(|&a| {
                    b.is_some_and(|b| {
                        schedule.move_alike(&nest.accesses[a], &nest.accesses[b], false)
                    })
                })
            };
            let read = match (schedule.roles[id], node) {
                (Role::Window(_), _) => Some(nest.access_of(id)),
                (Role::Output, Node::Apply(..)) => {
                    by_row.map(|&id| reads[id]).reduce(same_row).flatten()
                }
                _ => None,
            };
            reads.push(read);
        }

        let later: Vec<_> = (0..nodes.len())
            .filter(|&id| schedule.roles[id] == Role::Output && reads[id].is_none())
            .collect();
        let needed: FxHashSet<_> =
            later.iter().flat_map(|&id| nodes[id].operands()).chain(&nest.kernel.results).collect();
        let cost = later.iter().map(|&id| nodes[id].cost()).sum();
        let mut lines = Self { schedule, plan, twins: Vec::new(), cost };
        for node in (0..nodes.len()).filter(|id| needed.contains(id)) {
            let Some(read) = reads[node] else { continue };
            match lines.twins.iter().position(|twins| lines.are_twins(twins[0].node, node)) {
                Some(index) => lines.twins[index].push(Line { node, read }),
                None => lines.twins.push(vec![Line { node, read }]),
            }
        }
        (1..=MAX_LINES).contains(&lines.twins.iter().flatten().count()).then_some(lines)
    }

    /// Whether two nodes would be equal if they read the same row of the source.
    fn are_twins(&self, a: Id, b: Id) -> bool {
        let (nest, roles) = (self.schedule.nest, &self.schedule.roles);
        let (mut seen, mut pending) = (FxHashSet::default(), vec![(a, b)]);
        while let Some((a, b)) = pending.pop() {
            let are_alike = match (&nest.kernel.nodes[a], &nest.kernel.nodes[b]) {
                _ if a == b || !seen.insert((a, b)) => true,
                _ if roles[a] != roles[b] || matches!(roles[a], Role::Row | Role::Column) => false,
                (Node::Read(a_source, _), Node::Read(b_source, _)) => a_source == b_source,
                (Node::Apply(a_op, a_operands), Node::Apply(b_op, b_operands)) => {
                    pending.extend(a_operands.iter().copied().zip(b_operands.iter().copied()));
                    (a_op.name(), a_op.attributes(), nest.kernel.type_of(a))
                        == (b_op.name(), b_op.attributes(), nest.kernel.type_of(b))
                }
                _ => false,
            };
            if !are_alike {
                return false;
            }
        }
        true
    }

    /// The columns in one step along the row.
    fn lanes(&self) -> usize {
        registers_per_block(self.cost, self.schedule.architecture) * self.schedule.lanes()
    }

    /// About the instructions that a block of one line takes.
    fn fill_cost(&self) -> i64 {
        let Self { schedule, .. } = *self;
        let (mut seen, mut pending) = (FxHashSet::default(), vec![self.twins[0][0].node]);
        // The block's record and its window are loaded.
        let mut cost = 2;
        while let Some(id) = pending.pop() {
            let node = &schedule.nest.kernel.nodes[id];
            match schedule.roles[id] {
                _ if !seen.insert(id) => {}
                Role::Window(_) => cost += if schedule.permute.widens_bytes { 3 } else { 1 },
                Role::Output => {
                    cost += node.cost();
                    pending.extend(node.operands());
                }
                Role::Row | Role::Column => {}
            }
        }
        cost as i64
    }

    /// 1 if `rows` rows of this length are faster by lines, and otherwise 0.
    pub fn pay(&self, host: &Builder<'a>, rows: Index<'a>, length: Index<'a>) -> Index<'a> {
        let (nest, twins) = (self.schedule.nest, &self.twins[0]);
        let is_worthwhile = match self.schedule.source_row_step(twins[0].read) {
            _ if self.cost >= HEAVY_COST => Index::Static(1),
            Some(step) => {
                let (fill, count) = (self.fill_cost(), twins.len() as i64);
                let bytes = nest.accesses[nest.first_output].element_bytes().min(4) as i64;
                let blocks = host.divide_up(length, self.schedule.lanes() as i64);
                let spared = host.multiply(blocks, count * fill - (count + 1) * bytes / 4);
                let sources = host.divide(nest.accesses[twins[0].read].size, host.max(step, 1));
                let filling = host.product(&[sources, blocks, Index::Static(fill + 1)]);
                at_most(host, filling, host.multiply(rows, host.subtract(spared, ROW_COST)))
            }
            None => Index::Static(0),
        };
        host.multiply(is_worthwhile, at_most(host, self.lanes() as i64, length))
    }

    /// The elements in a slot, where a tile's last block is stored whole.
    fn slot_length(&self) -> i64 {
        ((TILE_BLOCKS + 1) * self.schedule.lanes()) as i64
    }

    pub fn compute(
        &self,
        builder: &Builder<'a>,
        units: &[Index<'a>],
        range: [Index<'a>; 2],
        rewriter: &Rewriter<'a>,
    ) {
        let (nest, plan) = (self.schedule.nest, self.plan);
        let cache = |twins: &Vec<Line>| {
            let buffer = |element, each| {
                stack_buffer(rewriter, builder.block(), element, twins.len() * each)
            };
            Cache {
                values: buffer(
                    storage_type(nest.kernel.type_of(twins[0].node)),
                    self.slot_length() as usize,
                ),
                tags: buffer(builder.context().index(), 1),
            }
        };
        let caches: Vec<_> = self.twins.iter().map(cache).collect();
        let root = Scope::root(nest, builder);
        plan.for_each_tile(builder, |builder, blocks| {
            for (twins, cache) in self.twins.iter().zip(&caches) {
                for slot in 0..twins.len() as i64 {
                    builder.write(builder.materialize(-1), cache.tags, &[Index::Static(slot)]);
                }
            }
            let [first, end] = blocks.map(|block| plan.start(builder, block));
            root.walk(builder, 0, units, range, &|builder, row, _| {
                let mut held = Vec::new();
                for (twins, cache) in self.twins.iter().zip(&caches) {
                    for &line in twins {
                        let (slot, is_missing) = cache.claim(builder, row, twins, line);
                        // Where the line's column 0 would lie.
                        let origin =
                            builder.subtract(builder.multiply(slot, self.slot_length()), first);
                        builder.when(is_missing, |builder| {
                            self.fill(builder, row, line, blocks, cache.values, origin)
                        });
                        held.push((line.node, cache.values, origin));
                    }
                }
                self.along_row(builder, row, &held, [first, end], rewriter);
            });
        });
    }

    fn fill(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        line: Line,
        [first, end]: [Index<'a>; 2],
        values: Value<'a>,
        origin: Index<'a>,
    ) {
        let Self { schedule, plan, .. } = *self;
        let accesses = &schedule.nest.accesses;
        let own_reads = schedule
            .window_reads()
            .filter(|&(read, _)| schedule.move_alike(&accesses[read], &accesses[line.read], false));
        let fits = own_reads
            .map(|(read, window)| {
                builder.test(plan.reach(builder, window), Sle, schedule.room(builder, row, read))
            })
            .reduce(|all, fits| builder.binary("arith.andi", all, fits));
        let store = |builder: &Builder<'a>, value, column| {
            builder.store(to_storage(builder, value), values, builder.add(origin, column))
        };
        let in_blocks = |builder: &Builder<'a>| {
            builder.for_loop([first, end, Index::Static(plan.record_bytes)], |builder, block| {
                let start = plan.start(builder, block);
                let record = plan.record(builder, block);
                let mut vectors =
                    Vectors::new(schedule, plan, row, start, Some(Gather::Block(&record)));
                store(builder, vectors.get(builder, line.node), start);
            })
        };
        let one_at_a_time = |builder: &Builder<'a>| {
            let [first, end] = [first, end].map(|block| plan.start(builder, block));
            builder.for_loop([first, end, Index::Static(1)], |builder, column| {
                store(builder, schedule.enter_column(builder, row, column).value(line.node), column)
            })
        };
        builder.either(fits.expect("a line has a read"), in_blocks, one_at_a_time);
    }

    fn along_row(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        held: &[(Id, Value<'a>, Index<'a>)],
        [first, end]: [Index<'a>; 2],
        rewriter: &Rewriter<'a>,
    ) {
        let lanes = self.lanes();
        let last = builder.subtract(end, lanes as i64);
        let length = builder.product(&row.nest.extents[self.schedule.first_column_loop..]);
        builder.for_loop([first, end, Index::Static(lanes as i64)], |builder, start| {
            mark_independent(builder, rewriter);
            let start = builder.min(start, last);
            // The core does not see the next row coming, since filling lines comes between.
            for output in row.nest.outputs() {
                let below = builder.add(row.offsets[output], builder.add(length, start));
                prefetch(builder, row.nest, output, below, lanes);
            }
            let known = held.iter().map(|&(node, values, origin)| {
                let stored = builder.load(values, builder.add(origin, start), lanes);
                (node, from_storage(builder, stored, row.nest.kernel.type_of(node)))
            });
            let vectors = Vectors::new(self.schedule, self.plan, row, start, None);
            Vectors { lanes, known: known.collect(), ..vectors }.store_results(builder);
        });
    }
}

impl<'a> Cache<'a> {
    /// The slot of `line` in this row, and whether it has yet to be filled. A new line takes a slot
    /// that none of its twins needs.
    fn claim(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        twins: &[Line],
        line: Line,
    ) -> (Index<'a>, Value<'a>) {
        let wanted = row.offsets[line.read];
        let (mut found, mut free) = (Index::Static(-1), Index::Static(0));
        for slot in 0..twins.len() as i64 {
            let tag = builder.read(self.tags, &[Index::Static(slot)]);
            found = builder.choose(builder.test(tag, Eq, wanted), slot, found);
            let unneeded = twins.iter().map(|twin| builder.test(tag, Ne, row.offsets[twin.read]));
            let is_free = unneeded.reduce(|all, holds| builder.binary("arith.andi", all, holds));
            free = builder.choose(is_free.expect("a line is its own twin"), slot, free);
        }
        let is_missing = builder.test(found, Eq, -1);
        let slot = builder.choose(is_missing, free, found);
        builder.write(builder.materialize(wanted), self.tags, &[slot]);
        (slot, is_missing)
    }
}
