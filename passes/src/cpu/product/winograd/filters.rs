//! Transforms the filters while compiling, in f64.

use super::Schedule;
use super::transforms::TAPS;
use crate::kernel::weights::Weights;
use ferrolect_framework::prelude::*;

impl<'a> Schedule<'a, '_> {
    /// For each panel, point and channel, a tile's width of filters.
    pub(super) fn transform_filters(
        &self,
        weights: &Weights<'a, '_>,
        host: &Builder<'a>,
    ) -> Value<'a> {
        let (access, columns) = (&self.nest.accesses[self.weight], self.columns);
        let origin = access.origin.as_ref().expect("it is a weight");
        let [taps, all] =
            [&self.product.fold.levels[..], &[columns.level]].map(|levels| origin.offsets(levels));
        let panels: Vec<_> = (0..all.len().div_ceil(columns.width))
            .map(|panel| columns.slice(&all, panel).to_vec())
            .collect();
        let (factors, channels, width) =
            (self.transform.filter(), self.channels as usize, self.tile.width());
        let shape = [panels.len(), self.points() as usize * channels * width];
        let recipe = (
            "winograd",
            [&[factors.len(), columns.level, width][..], &self.product.fold.levels].concat(),
        );
        let first = origin.first;
        weights.derive(host, access, recipe, shape, move |source, panel, target| {
            let (source, target) = (source.as_chunks::<4>().0, target.as_chunks_mut::<4>().0);
            let dot = |a: &[f64; TAPS], b: [f64; TAPS]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
            for channel in 0..channels {
                for (lane, filter) in panels[panel].iter().enumerate() {
                    let tap = |y: usize, x: usize| {
                        let position = first + filter + taps[(y * TAPS + x) * channels + channel];
                        f64::from(f32::from_le_bytes(source[position as usize]))
                    };
                    let columns = [0, 1, 2].map(|x| [0, 1, 2].map(|y| tap(y, x)));
                    for (y, down) in factors.iter().enumerate() {
                        let row = columns.map(|column| dot(down, column));
                        for (x, across) in factors.iter().enumerate() {
                            let step = (y * factors.len() + x) * channels + channel;
                            target[step * width + lane] = (dot(across, row) as f32).to_le_bytes();
                        }
                    }
                }
            }
        })
    }
}
