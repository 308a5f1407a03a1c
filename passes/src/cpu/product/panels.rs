//! The right factor in panels: for each step of the sum, a tile's width of consecutive elements.

use super::{Columns, Product, Tile};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::nest::{Access, Nest};
use crate::kernel::scope::Scope;
use crate::kernel::weights::{Weights, gather};
use ferrolect_framework::prelude::*;

/// All panels of a weight, by batch and then by column.
pub fn pack_weight<'a>(
    product: &Product<'a>,
    access: &Access<'a>,
    (tile, columns): (Tile<'a>, Columns<'a>),
    weights: &Weights<'a, '_>,
    host: &Builder<'a>,
) -> Value<'a> {
    let origin = access.origin.as_ref().expect("it is a weight");
    let [batches, steps, all] = [&product.batches[..], &product.fold.levels, &[product.column]]
        .map(|levels| origin.offsets(levels));
    let panels: Vec<_> = (0..all.len().div_ceil(columns.width))
        .map(|panel| columns.slice(&all, panel).to_vec())
        .collect();
    let (start, width, bytes) = (origin.first, tile.width(), access.element_bytes());
    let shape = [batches.len() * panels.len(), steps.len() * width];
    weights.derive(
        host,
        access,
        ("panels", [&[product.column, width][..], &product.fold.levels].concat()),
        shape,
        move |source, block, target| {
            let first = start + batches[block / panels.len()];
            gather(
                bytes,
                source,
                steps.iter().map(|step| first + step),
                &panels[block % panels.len()],
                target,
                width,
            );
        },
    )
}

/// Computes rows of a panel while the kernel runs.
pub struct Packer<'a, 'p> {
    pub product: &'p Product<'a>,
    pub tile: Tile<'a>,
    pub columns: Columns<'a>,
    /// The panel's first column.
    pub first: Index<'a>,
    pub panel: Value<'a>,
}

impl<'a> Packer<'a, '_> {
    /// One row, in a scope that has entered the sum's loops.
    pub fn pack_row(&self, builder: &Builder<'a>, scope: &Scope<'a, '_>, offset: Index<'a>) {
        let Self { tile, columns, panel, .. } = *self;
        // What was left in idle lanes might be subnormal, and so slow.
        let clear = |builder: &Builder<'a>| {
            builder.store(builder.constant(tile.element.vector(tile.width()), 0), panel, offset);
        };
        builder.if_at_least(columns.count, tile.width() as i64, |_| {}, clear);
        columns.for_each(builder, self.first, &|builder, lanes, start, place| {
            let right = lanes.enter(builder, scope, start).value(self.product.right);
            builder.store(right, panel, builder.add(offset, place));
        });
    }

    /// The right factor's access, if it lies along the sum's only loop, so that squares of it can
    /// be transposed in registers.
    pub fn transposed_access(&self, nest: &Nest<'a>) -> Option<usize> {
        let (product, &[depth]) = (self.product, &self.product.fold.levels[..]) else {
            return None;
        };
        let position = nest.read_of(product.right)?;
        let access = &nest.accesses[position];
        let suits = access.steps[depth].symbolic.as_static() == Some(1)
            && self.columns.width == self.tile.width()
            && nest.indirect_loops() >> product.column == 0;
        suits.then_some(position)
    }

    /// The rows for `count` steps from `start` on, which are at least as many as a vector's lanes.
    pub fn pack_squares(
        &self,
        builder: &Builder<'a>,
        scope: &Scope<'a, '_>,
        position: usize,
        [start, count]: [Index<'a>; 2],
    ) {
        let (access, lanes, width) =
            (&scope.nest.accesses[position], self.tile.lanes as i64, self.tile.width() as i64);
        let stride = access.steps[self.columns.level].value;
        builder.for_loop([0, width, lanes].map(Index::Static), |builder, place| {
            let column = builder.multiply(builder.add(self.first, place), stride);
            builder.for_loop([0.into(), count, lanes.into()], |builder, step| {
                let step = builder.min(step, builder.subtract(count, lanes));
                let corner = builder
                    .add(builder.add(scope.offsets[position], column), builder.add(start, step));
                let load = |lane| {
                    builder.load(
                        access.buffer,
                        builder.add(corner, builder.multiply(stride, lane)),
                        lanes as usize,
                    )
                };
                let corner = builder.add(builder.multiply(step, width), place);
                for (row, vector) in (0..).zip(builder.transpose((0..lanes).map(load).collect())) {
                    builder.store(vector, self.panel, builder.add(corner, row * width));
                }
            });
        });
    }
}
