//! The schedule for kernels whose reads follow tables along a row, such as a resize.
//!
//! A row is the last loop, or the last two when the very last is short, like the channels of a
//! pixel. Every row reads at the same offsets, so they are planned once: the row is cut into
//! blocks, each as long as it can be while every read stays within one vector's window of memory.
//! A block is then plain loads and a permute per window, with no gather.
//!
//! Ops on values of one window run before the permute. So a bilinear resize converts and mixes its
//! two rows as they lie in memory, and permutes twice rather than four times.

mod permute;
mod plan;
mod rows;

use super::launch::Launcher;
use crate::emit::{Index, IndexOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Scope, units_of};
use crate::kernel::{Id, Node};
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use plan::Plan;
use rows::Rows;
use rustc_hash::FxHashSet;

/// The plan for an image of this size stays in the L1 cache.
const SMALL_IMAGE_ELEMENTS: i64 = 2048;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    architecture: Architecture,
    /// The first of the loops that make up a row.
    first_column_loop: usize,
    /// For each window, one of the accesses that read through it.
    windows: Vec<usize>,
    roles: Vec<Role>,
    /// The [`Role::Column`] nodes that are kept in tables, since later nodes use them.
    tabulated: Vec<Id>,
    /// The [`Role::Window`] nodes that are permuted for later nodes, each with its window.
    permuted: Vec<(Id, usize)>,
    lanes: usize,
}

/// Where a node is computed.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Once per row, or not at all.
    Row,
    /// Once per column, by the plan.
    Column,
    /// On elements in the order in which they lie in this window.
    Window(usize),
    /// On elements in the order of the output.
    Output,
}

impl<'a, 'n> Schedule<'a, 'n> {
    /// `None` unless tables drive the last loops, and drive them the same way in every row.
    pub fn choose(nest: &'n Nest<'a>, architecture: Architecture) -> Option<Self> {
        let last = nest.extents.len() - 1;
        let first_column_loop = (last.saturating_sub(1).max(1)..=last)
            .rev()
            .find(|level| nest.indirect_loops() >> level & 1 == 1)?;
        let narrow = Self::with_row(nest, architecture, first_column_loop)?;
        // Starting a row costs several blocks, so a small image counts as one if that adds no window.
        let columns = nest.extents[first_column_loop - 1..]
            .iter()
            .try_fold(1i64, |columns, extent| columns.checked_mul(extent.as_static()?));
        let is_small =
            first_column_loop > 1 && columns.is_some_and(|columns| columns <= SMALL_IMAGE_ELEMENTS);
        let wide =
            is_small.then(|| Self::with_row(nest, architecture, first_column_loop - 1)).flatten();
        Some(wide.filter(|wide| wide.windows.len() <= narrow.windows.len()).unwrap_or(narrow))
    }

    fn with_row(
        nest: &'n Nest<'a>,
        architecture: Architecture,
        first_column_loop: usize,
    ) -> Option<Self> {
        let mut schedule = Self {
            nest,
            architecture,
            first_column_loop,
            windows: Vec::new(),
            roles: Vec::new(),
            tabulated: Vec::new(),
            permuted: Vec::new(),
            lanes: 0,
        };
        if nest
            .accesses
            .iter()
            .flat_map(|access| &access.indirect)
            .any(|term| schedule.is_mixed(term.0))
        {
            return None;
        }
        for id in 0..nest.kernel.nodes.len() {
            let role = schedule.choose_role(id);
            schedule.roles.push(role);
        }
        let nodes = nest.kernel.nodes.iter().zip(&schedule.roles);
        let computed_last =
            nodes.filter(|&(node, &role)| role == Role::Output && !matches!(node, Node::Read(..)));
        let mut needed: Vec<_> = computed_last
            .flat_map(|(node, _)| node.operands())
            .chain(&nest.kernel.results)
            .copied()
            .collect();
        needed.sort_unstable();
        needed.dedup();
        for id in needed {
            match schedule.roles[id] {
                Role::Column => schedule.tabulated.push(id),
                Role::Window(window) => schedule.permuted.push((id, window)),
                Role::Row | Role::Output => {}
            }
        }
        schedule.lanes = architecture.permute_lanes(nest.widest_bytes(|id| schedule.is_mixed(id)));
        (!schedule.windows.is_empty()).then_some(schedule)
    }

    fn changes_along_row(&self, id: Id) -> bool {
        self.nest.loops_of(id) >> self.first_column_loop != 0
    }

    fn is_mixed(&self, id: Id) -> bool {
        self.changes_along_row(id)
            && self.nest.loops_of(id) & ((1 << self.first_column_loop) - 1) != 0
    }

    fn choose_role(&mut self, id: Id) -> Role {
        let (nest, node) = (self.nest, &self.nest.kernel.nodes[id]);
        if !nest.is_computed[id] || !self.changes_along_row(id) {
            return Role::Row;
        }
        if !self.is_mixed(id) {
            // A negation folds into the instruction that uses it, which beats a table of its own.
            return if matches!(node, Node::Apply(op, _) if op.name() == "arith.negf")
                && self.is_read_by_mixed_only(id)
            {
                Role::Output
            } else {
                Role::Column
            };
        }
        if let Node::Read(..) = node {
            let read = nest.access_of(id);
            let same_as =
                |other: &usize| self.move_alike(&nest.accesses[*other], &nest.accesses[read], true);
            if same_as(&nest.first_output) {
                return Role::Output;
            }
            let window = self.windows.iter().position(same_as).unwrap_or(self.windows.len());
            self.windows.extend((window == self.windows.len()).then_some(read));
            return Role::Window(window);
        }
        let mut roles = node
            .operands()
            .iter()
            .map(|&operand| self.roles[operand])
            .filter(|&role| role != Role::Row);
        roles
            .next()
            .filter(|&first| matches!(first, Role::Window(_)) && roles.all(|role| role == first))
            .unwrap_or(Role::Output)
    }

    fn is_read_by_mixed_only(&self, id: Id) -> bool {
        self.nest
            .kernel
            .nodes
            .iter()
            .enumerate()
            .all(|(user, node)| !node.operands().contains(&id) || self.is_mixed(user))
    }

    /// Whether two accesses move the same way along a row, or else from row to row.
    fn move_alike(&self, a: &Access<'a>, b: &Access<'a>, along_row: bool) -> bool {
        let loops = if along_row {
            self.first_column_loop..a.steps.len()
        } else {
            0..self.first_column_loop
        };
        let [a_terms, b_terms] = [a, b].map(|access| {
            access.indirect.iter().filter(|term| self.changes_along_row(term.0) == along_row)
        });
        a.steps[loops.clone()] == b.steps[loops] && a_terms.eq(b_terms)
    }

    /// Whether two nodes would be equal if they read through the same window.
    fn are_twins(&self, a: Id, b: Id) -> bool {
        let nest = self.nest;
        let mut twins = FxHashSet::from_iter([(a, b)]);
        let mut pending = vec![(a, b)];
        while let Some((a, b)) = pending.pop() {
            let are_alike = match (&nest.kernel.nodes[a], &nest.kernel.nodes[b]) {
                _ if a == b => true,
                _ if self.roles[a] == Role::Row || self.roles[b] == Role::Row => false,
                (Node::Read(a_source, _), Node::Read(b_source, _)) => {
                    a_source == b_source
                        && self.move_alike(
                            &nest.accesses[nest.access_of(a)],
                            &nest.accesses[nest.access_of(b)],
                            false,
                        )
                }
                (Node::Apply(a_op, a_operands), Node::Apply(b_op, b_operands)) => {
                    pending.extend(
                        a_operands
                            .iter()
                            .copied()
                            .zip(b_operands.iter().copied())
                            .filter(|&pair| twins.insert(pair)),
                    );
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

    /// The nodes through which the permuted values reach the rest of the kernel, once the first op
    /// that needs them all has run.
    fn merged(&self) -> Vec<Id> {
        let nodes = &self.nest.kernel.nodes;
        let mut sources = vec![FxHashSet::default(); nodes.len()];
        for (id, node) in nodes.iter().enumerate() {
            if self.permuted.iter().any(|permuted| permuted.0 == id) {
                sources[id].insert(id);
            } else if self.roles[id] == Role::Output {
                sources[id] = node
                    .operands()
                    .iter()
                    .flat_map(|&operand| &sources[operand])
                    .copied()
                    .collect();
            }
        }
        let merge = sources
            .iter()
            .position(|sources| sources.len() == self.permuted.len())
            .unwrap_or(nodes.len());
        let later = nodes
            .iter()
            .enumerate()
            .skip(merge + 1)
            .filter(|&(id, _)| self.roles[id] == Role::Output);
        let needed: Vec<_> =
            later.flat_map(|(_, node)| node.operands()).chain(&self.nest.kernel.results).collect();
        (0..nodes.len())
            .filter(|id| *id <= merge && !sources[*id].is_empty() && needed.contains(&id))
            .collect()
    }

    fn cost_of(&self, counts: impl Fn(Role) -> bool) -> usize {
        self.nest
            .kernel
            .nodes
            .iter()
            .zip(&self.roles)
            .filter(|(_, role)| counts(**role))
            .map(|(node, _)| node.cost())
            .sum()
    }

    /// The lanes of a window.
    pub fn lanes(&self) -> usize {
        self.lanes
    }

    /// The extent of the last loop, if no table drives it.
    pub fn linear_extent(&self) -> Option<Index<'a>> {
        let last = self.nest.extents.len() - 1;
        (self.nest.indirect_loops() >> last == 0).then_some(self.nest.extents[last])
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
            let rows = Rows::new(self, &plan, row_length, range[1], builder, launcher.rewriter);
            Scope::root(nest, builder)
                .walk(builder, 0, &units, range, &|builder, scope, _| rows.compute(builder, scope));
        });
    }

    /// The scope of one element of a row.
    fn enter_column<'s>(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, 's>,
        column: Index<'a>,
    ) -> Scope<'a, 's> {
        let (units, _) =
            units_of(builder, &self.nest.extents[self.first_column_loop..], Index::Static(1));
        let levels = (self.first_column_loop..).zip(units);
        let entered = levels.fold((scope.clone(), column), |(scope, rest), (level, size)| {
            let index = builder.divide(rest, size);
            (
                scope.enter(builder, level, index),
                builder.subtract(rest, builder.multiply(index, size)),
            )
        });
        entered.0
    }
}
