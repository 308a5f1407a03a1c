//! Computes the nodes of a window schedule as vectors of columns.

use super::plan::{Plan, Record};
use super::{Role, Schedule};
use crate::buffers::from_storage;
use crate::cpu::masks;
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::scope::Scope;
use crate::kernel::{Id, Node};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;

/// How the reads through windows get their elements into the order of the output.
#[derive(Clone, Copy)]
pub enum Gather<'a, 'v> {
    /// By a permute of each window of a block.
    Block(&'v Record<'a>),
    /// The same, with a mask of the elements that each window may read.
    Masked(&'v Record<'a>, &'v [Value<'a>]),
    /// Each part is a pixel, whose channels lie in that order already.
    Pixels,
    /// The two windows read neighbours, which one load for each column brings.
    Pairs,
}

/// Nodes at some columns of a row, each computed on demand.
pub struct Vectors<'a, 'v> {
    pub schedule: &'v Schedule<'a, 'v>,
    pub plan: &'v Plan<'a>,
    pub row: &'v Scope<'a, 'v>,
    /// The first column of each of the equal parts of a vector.
    pub starts: Vec<Index<'a>>,
    pub lanes: usize,
    /// `None` if all that depends on a window is `known`.
    pub gather: Option<Gather<'a, 'v>>,
    pub known: FxHashMap<Id, Value<'a>>,
}

impl<'a, 'v> Vectors<'a, 'v> {
    /// The columns from `start` on.
    pub fn new(
        schedule: &'v Schedule<'a, 'v>,
        plan: &'v Plan<'a>,
        row: &'v Scope<'a, 'v>,
        start: Index<'a>,
        gather: Option<Gather<'a, 'v>>,
    ) -> Self {
        let (starts, lanes, known) = (vec![start], schedule.lanes(), FxHashMap::default());
        Self { schedule, plan, row, starts, lanes, gather, known }
    }

    /// A scalar, if the node is the same along the row.
    pub fn get(&mut self, builder: &Builder<'a>, id: Id) -> Value<'a> {
        let Self { schedule, row, .. } = *self;
        if let Some(value) = row.values[id].or(self.known.get(&id).copied()) {
            return value;
        }
        let (nest, r#type) = (row.nest, row.nest.kernel.type_of(id));
        let table = schedule.tabulated.iter().position(|&tabulated| tabulated == id);
        let value = match (table, &nest.kernel.nodes[id], schedule.roles[id]) {
            (Some(table), ..) => {
                let stored = match self.gather {
                    Some(Gather::Block(record) | Gather::Masked(record, _)) => record.tables[table],
                    _ => self.load(builder, self.plan.tables[table], |start| start),
                };
                from_storage(builder, stored, r#type)
            }
            (_, _, Role::Window(window)) => self.gathered(builder, nest.access_of(id), window),
            (_, Node::Read(..), _) => {
                let read = nest.access_of(id);
                let offset = |start| builder.add(row.offsets[read], start);
                self.load(builder, nest.accesses[read].buffer, offset)
            }
            (_, node, _) => {
                let operands: Vec<_> =
                    node.operands().iter().map(|&id| self.get(builder, id)).collect();
                self.of_widened(builder, id, &operands)
                    .unwrap_or_else(|| row.compute(builder, id, &operands))
            }
        };
        self.known.insert(id, value);
        value
    }

    pub fn store_results(&mut self, builder: &Builder<'a>) {
        let part_lanes = self.lanes / self.starts.len();
        for output in self.row.nest.outputs() {
            let access = &self.row.nest.accesses[output];
            let value = builder.splat(self.get(builder, access.node), self.lanes);
            for (part, &start) in self.starts.iter().enumerate() {
                let offset = builder.add(self.row.offsets[output], start);
                builder.store(
                    builder.slice(value, part * part_lanes, part_lanes),
                    access.buffer,
                    offset,
                );
            }
        }
    }

    fn load(
        &self,
        builder: &Builder<'a>,
        buffer: Value<'a>,
        offset: impl Fn(Index<'a>) -> Index<'a>,
    ) -> Value<'a> {
        let part = |&start| builder.load(buffer, offset(start), self.lanes / self.starts.len());
        builder.concatenate(&self.starts.iter().map(part).collect::<Vec<_>>())
    }

    fn gathered(&self, builder: &Builder<'a>, read: usize, window: usize) -> Value<'a> {
        let Self { schedule, plan, row, .. } = *self;
        let buffer = row.nest.accesses[read].buffer;
        let at =
            |column, window| builder.add(row.offsets[read], plan.offset(builder, column, window));
        match self.gather.expect("only `known` nodes depend on a window") {
            gather @ (Gather::Block(record) | Gather::Masked(record, _)) => {
                let offset = builder.add(row.offsets[read], record.bases[window]);
                let values = match gather {
                    Gather::Masked(_, masks) => masks::load(builder, buffer, offset, masks[window]),
                    _ => builder.load(buffer, offset, schedule.permute.span),
                };
                schedule.permute.apply(builder, values, record.lanes[window])
            }
            Gather::Pixels => self.load(builder, buffer, |start| at(start, window)),
            Gather::Pairs => {
                let both = builder.context().parse_type("f64");
                let pair = |lane: i64| {
                    let loaded = builder.load(buffer, at(builder.add(self.starts[0], lane), 0), 2);
                    builder.lane(builder.reinterpret(loaded, both), 0)
                };
                // In this order, parting the pairs moves nothing between the halves of a register.
                let [front, back] = [[0, 1, 4, 5], [2, 3, 6, 7]].map(|lanes| {
                    builder.reinterpret(builder.join_lanes(&lanes.map(pair)), buffer.ty().element())
                });
                builder.shuffle(
                    front,
                    back,
                    [0, 2, 8, 10, 4, 6, 12, 14].map(|lane| lane + window as i64),
                )
            }
        }
    }

    /// Converts bytes that a permute has widened already, in which LLVM cannot see the zeros.
    fn of_widened(
        &self,
        builder: &Builder<'a>,
        id: Id,
        operands: &[Value<'a>],
    ) -> Option<Value<'a>> {
        let Node::Apply(op, ids) = &self.row.nest.kernel.nodes[id] else { return None };
        let is_read = matches!(self.schedule.roles[*ids.first()?], Role::Window(_));
        let wide = operands[0].defined_by("arith.trunci").filter(|_| is_read)?.operand(0);
        let element = op.result(0).ty();
        match op.name() {
            _ if !self.schedule.permute.widens_bytes => None,
            "arith.uitofp" => {
                Some(builder.value("arith.sitofp", &[wide], element.vector(self.lanes)))
            }
            "arith.extui" => Some(builder.resize_integer(wide, element)),
            _ => None,
        }
    }
}
