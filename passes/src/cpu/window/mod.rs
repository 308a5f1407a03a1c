//! The schedule for kernels whose reads follow tables along a row, such as a resize.
//!
//! A row is the last loop, or the last two when the very last is short, like the channels of a
//! pixel. Every row reads at the same offsets, so they are planned once: the row is cut into
//! blocks, each as long as it can be while every read stays within one vector's window of memory.
//! A block is then plain loads and a permute per window, with no gather.
//!
//! [`rows`] computes each row by itself, [`lines`] keeps what the next rows need again, and
//! [`columns`] takes short rows through one block at a time.

mod columns;
mod lines;
mod plan;
mod rows;
mod vectors;

use super::flags::one_of;
use super::launch::Launcher;
use super::permute::Permute;
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::{Scope, units_of};
use crate::kernel::{Id, Node};
use crate::target::Architecture;
use columns::Columns;
use ferrolect_framework::prelude::*;
use lines::Lines;
use plan::Plan;
use rows::{Pieces, Rows};

/// The plan for an image of this size stays in the L1 cache.
const SMALL_IMAGE_ELEMENTS: i64 = 2048;

pub struct Schedule<'a, 'n> {
    nest: &'n Nest<'a>,
    architecture: Architecture,
    /// The first of the loops that make up a row.
    first_column_loop: usize,
    /// For each window, one of the accesses that read through it.
    windows: Vec<usize>,
    /// For each window, the first of those that lie at the same place, and so share their loads.
    leaders: Vec<usize>,
    roles: Vec<Role>,
    /// The [`Role::Column`] nodes that are kept in tables, since later nodes use them.
    tabulated: Vec<Id>,
    permute: Permute,
}

/// Where a node is computed.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// Once per row, or not at all.
    Row,
    /// Once per column, by the plan.
    Column,
    /// It is a read through this window.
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
            leaders: Vec::new(),
            roles: Vec::new(),
            tabulated: Vec::new(),
            permute: Permute::new(architecture, 1, 1, Some),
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
        needed.retain(|&id| schedule.roles[id] == Role::Column);
        schedule.tabulated = needed;
        let reads = || schedule.window_reads().map(|(read, _)| read);
        let widest_read = reads().map(|read| nest.accesses[read].element_bytes()).max()?;
        let widest = nest.widest_bytes(|id| schedule.is_mixed(id));
        let stride = reads().try_fold(0f64, |most, read| Some(most.max(schedule.stride(read)?)));
        let leader = |&own: &usize| {
            let is_beside = |&other: &usize| schedule.are_neighbours(own, other);
            schedule.windows.iter().position(is_beside).expect("a window is beside itself")
        };
        let leaders: Vec<_> = schedule.windows.iter().map(leader).collect();
        let pixel = schedule.linear_extent().map_or(Some(1), Index::as_static);
        let reach = |lanes: usize| {
            let taps =
                (0..leaders.len()).map(|own| leaders.iter().filter(|&&of| of == own).count());
            Some((stride? * lanes as f64) as usize + taps.max()? * pixel? as usize)
        };
        let permute = Permute::new(architecture, widest, widest_read, reach);
        let has_room =
            permute.span >= reach(permute.lanes).unwrap_or(usize::MAX).min(2 * permute.lanes);
        schedule.leaders = if has_room { leaders } else { (0..leaders.len()).collect() };
        schedule.permute = permute;
        Some(schedule)
    }

    /// Whether two reads differ along a row only in their last computed index, as a filter's taps do.
    fn are_neighbours(&self, a: usize, b: usize) -> bool {
        let outline = |read: usize| {
            let access = &self.nest.accesses[read];
            let terms = access.indirect.iter().filter(|term| self.changes_along_row(term.0));
            let mut terms: Vec<_> = terms.collect();
            let last_step = terms.pop().map(|term| &term.1);
            (access.buffer, &access.steps[self.first_column_loop..], terms, last_step)
        };
        outline(a) == outline(b)
    }

    /// About how far `read` moves from one column to the next, if static extents tell.
    fn stride(&self, read: usize) -> Option<f64> {
        let (outer, columns) = self.nest.extents.split_at(self.first_column_loop);
        let access = &self.nest.accesses[read];
        let linear_step = access.steps[..outer.len()]
            .iter()
            .map(|step| step.value)
            .rfind(|&step| step != Index::Static(0));
        let source = self.source_row_step(read).or(linear_step).unwrap_or(access.size);
        let divide = |stride, extent: &Index| Some(stride / extent.as_static()? as f64);
        columns.iter().try_fold(source.as_static()? as f64, divide)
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
        Role::Output
    }

    /// The accesses that read through a window, each with its window.
    fn window_reads(&self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.nest.first_output).filter_map(|read| {
            match self.roles[self.nest.accesses[read].node] {
                Role::Window(window) => Some((read, window)),
                _ => None,
            }
        })
    }

    /// The accesses that read in the order of the output.
    fn reads_in_order(&self) -> impl Iterator<Item = usize> {
        let is_in_order = |&read: &usize| self.roles[self.nest.accesses[read].node] == Role::Output;
        (0..self.nest.first_output).filter(is_in_order)
    }

    /// Computes some columns of a row one at a time.
    fn store_scalars(
        &self,
        builder: &Builder<'a>,
        row: &Scope<'a, '_>,
        [first, end]: [Index<'a>; 2],
    ) {
        builder.for_loop([first, end, Index::Static(1)], |builder, column| {
            self.enter_column(builder, row, column).store_scalars(builder)
        });
    }

    /// The elements from a row's offset in a buffer to that buffer's end.
    fn room(&self, builder: &Builder<'a>, row: &Scope<'a, '_>, access: usize) -> Index<'a> {
        builder.subtract(self.nest.accesses[access].size, row.offsets[access])
    }

    /// How far apart the rows of the source lie, if a table picks the one that `read` takes.
    fn source_row_step(&self, read: usize) -> Option<Index<'a>> {
        let terms = &self.nest.accesses[read].indirect;
        let picks_row = |id: Id| !self.changes_along_row(id) && self.nest.loops_of(id) != 0;
        terms.iter().rfind(|term| picks_row(term.0)).map(|term| term.1.value)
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

    /// The most columns in a block.
    pub fn lanes(&self) -> usize {
        self.permute.lanes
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
        let pieces = Pieces::choose(self, row_length, host);
        let planned = host.multiply(row_length, host.min(count, 1));
        let plan = Plan::new(self, planned, pieces.as_ref(), host, launcher);
        // Blocks are about half full, and permuting costs about as much again.
        let grain =
            host.divide_up(nest.elements_per_grain(self.lanes()) / 2 + 1, host.max(row_length, 1));
        let outputs = nest.written();
        let row_by_row = |host: &Builder<'a>| {
            launcher.launch(host, count, grain, &outputs, |builder, range| {
                let rows = Rows::new(self, &plan, pieces.as_ref(), row_length, range[1], builder);
                Scope::root(nest, builder)
                    .walk(builder, 0, &units, range, &|builder, row, _| rows.compute(builder, row));
            })
        };
        let columns = Columns { schedule: self, plan: &plan, length: row_length };
        let by_columns = |host: &Builder<'a>| {
            launcher.launch(host, count, grain, &outputs, |builder, range| {
                columns.compute(builder, &units, range)
            })
        };
        let afresh = |host: &Builder<'a>| one_of(host, columns.pay(host), by_columns, row_by_row);
        let Some(lines) = Lines::find(self, &plan) else { return afresh(host) };
        let by_lines = |host: &Builder<'a>| {
            launcher.launch(host, count, grain, &outputs, |builder, range| {
                lines.compute(builder, &units, range, launcher.rewriter)
            })
        };
        one_of(host, lines.pay(host, count, row_length), by_lines, afresh);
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
