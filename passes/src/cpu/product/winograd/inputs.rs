//! The kernel that transforms a band's inputs.

use super::grid::Grid;
use super::{Band, Schedule};
use crate::cpu::launch::{Launcher, stack_buffer};
use crate::emit::{Emit, Index, IndexOps, VectorOps};
use crate::kernel::scope::Scope;
use ferrolect_framework::prelude::*;

/// Transformed vectors that take about two microseconds.
const VECTORS_PER_GRAIN: i64 = 2000;

impl<'a> Schedule<'a, '_> {
    /// A unit of work is a patch. Those that fill up the last tile repeat the band's last.
    pub(super) fn launch_inputs(
        &self,
        band: Band<'a>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let Self { nest, channels, tile, axes: [down, across], .. } = *self;
        let (lanes, height) = (tile.lanes as i64, tile.rows as i64);
        let count = host.multiply(host.divide_up(band.count, height), height);
        let grain = host.divide_up(VECTORS_PER_GRAIN * lanes, self.points() * channels);
        launcher.launch(host, count, grain, &[band.inputs], |builder, [begin, end]| {
            let (root, length) = (Scope::root(nest, builder), (self.points() * lanes) as usize);
            let half = stack_buffer(launcher.rewriter, builder.block(), tile.element, length);
            builder.for_loop([begin, end, 1.into()], |builder, patch| {
                let own = builder.min(patch, builder.subtract(band.count, 1));
                let (scope, [[_, y], [_, x]]) =
                    self.locate(builder, &root, builder.add(band.first, own));
                let [y, x] =
                    [(y, down), (x, across)].map(|(own, axis)| builder.multiply(own, axis.stride));
                let corner = builder.add(scope.offsets[self.input], builder.add(y, x));
                let target = builder.multiply(patch, self.patch_stride());
                builder.for_loop([0, channels, lanes].map(Index::Static), |builder, channel| {
                    let channel = builder.moved_back(channel, lanes, channels.into());
                    let next = builder.add(target, self.patch_stride());
                    self.prefetch_share(
                        builder,
                        band,
                        builder.add(next, builder.multiply(channel, self.points())),
                    );
                    let [source, target] =
                        [corner, target].map(|first| builder.add(first, channel));
                    self.transform_vector(builder, source, half, (band.inputs, target));
                });
            });
        });
    }

    /// Another core may have read the next patch's place last, so a store to it would wait.
    fn prefetch_share(&self, builder: &Builder<'a>, band: Band<'a>, first: Index<'a>) {
        let (side, lanes) = (self.transform.points() as i64, self.tile.lanes as i64);
        builder.repeat(side.into(), |builder, row| {
            let first = builder.add(first, builder.multiply(row, side * lanes));
            for column in 0..side {
                builder.prefetch(band.inputs, builder.add(first, column * lanes), true, 3);
            }
        });
    }

    /// One vector of channels of a patch. `half` holds it between the two directions.
    fn transform_vector(
        &self,
        builder: &Builder<'a>,
        source: Index<'a>,
        half: Value<'a>,
        (buffer, first): (Value<'a>, Index<'a>),
    ) {
        let (side, lanes) = (self.transform.points() as i64, self.tile.lanes as i64);
        let pixels = Grid {
            buffer: self.nest.accesses[self.input].buffer,
            first: source,
            strides: self.axes.map(|axis| axis.stride),
        };
        let half = Grid {
            buffer: half,
            first: 0.into(),
            strides: [side * lanes, lanes].map(Index::Static),
        };
        let strides = [side * self.channels, self.channels].map(Index::Static);
        let points = Grid { buffer, first, strides };
        let apply =
            |builder: &Builder<'a>, values: &[Value<'a>]| self.transform.input(builder, values);
        pixels.map_rows(builder, half, [side, side, lanes], apply);
        half.transposed().map_rows(builder, points.transposed(), [side, side, lanes], apply);
    }
}
