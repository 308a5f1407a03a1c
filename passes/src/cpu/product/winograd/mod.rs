//! 3×3 convolutions with fewer multiplications, by Winograd's method.
//!
//! The result is cut into square patches. For a band of them at a time, one kernel transforms the
//! inputs. A second takes a matrix product at each point of the transform, turns those back into
//! pixels, and runs the epilogue.

mod filters;
mod grid;
mod inputs;
mod products;
mod transforms;

use super::blocks::even_share;
use super::{Columns, Product, Tile, extent_of};
use crate::cpu::launch::Launcher;
use crate::emit::{Emit, Index, IndexOps};
use crate::kernel::nest::{Nest, flatten};
use crate::kernel::scope::{Scope, divide};
use crate::kernel::weights::Weights;
use crate::target::Architecture;
use ferrolect_framework::prelude::*;
use transforms::Transform;

/// With fewer channels or filters, the transforms cost more than they save.
const MIN_CHANNELS: i64 = 16;
/// With fewer patches, the kernel would wait for its weights, which the transform makes larger.
const MIN_PATCHES: i64 = 32;
/// The transformed inputs of a band, in elements.
const BAND_ELEMENTS: usize = 1 << 19;
const MAX_TILE_ROWS: usize = 12;
/// Keeps the rows of a tile out of each other's cache sets.
const PADDING: i64 = 16;

pub struct Schedule<'a, 'n> {
    product: &'n Product<'a>,
    nest: &'n Nest<'a>,
    transform: Transform,
    input: usize,
    weight: usize,
    channels: i64,
    /// The loops over images, and then those down and across one.
    images: &'n [usize],
    axes: [Axis<'a>; 2],
    tile: Tile<'a>,
    columns: Columns<'a>,
}

#[derive(Clone, Copy)]
struct Axis<'a> {
    level: usize,
    extent: Index<'a>,
    /// In the input.
    stride: Index<'a>,
}

/// Patches that are transformed together.
#[derive(Clone, Copy)]
struct Band<'a> {
    /// For each patch and point, all channels.
    inputs: Value<'a>,
    first: Index<'a>,
    count: Index<'a>,
    /// The count in every band but the last.
    capacity: Index<'a>,
}

impl<'a, 'n> Schedule<'a, 'n> {
    pub fn choose(
        product: &'n Product<'a>,
        nest: &'n Nest<'a>,
        architecture: Architecture,
    ) -> Option<Self> {
        let (images, &levels) = product.rows.split_last_chunk::<2>()?;
        let input = nest.read_of(product.left)?;
        let steps = &nest.accesses[input].steps;
        let axes = levels.map(|level| Axis {
            level,
            extent: nest.extent(level),
            stride: steps[level].value,
        });
        let (&top, rest) = product.fold.levels.split_first()?;
        let measure =
            |&level: &usize| nest.extent(level).as_static().zip(steps[level].symbolic.as_static());
        let pixel = steps[levels[1]].symbolic.as_static()?;
        let channels = match rest.iter().map(measure).collect::<Option<Vec<_>>>()?[..] {
            [(run, 1)] if run == 3 * pixel => pixel,
            [(3, across), (channels, 1)] if across == pixel => channels,
            _ => return None,
        };
        let (element, filters) =
            (nest.kernel.type_of(product.left), nest.extent(product.column).as_static()?);
        let suits = product.batches.is_empty()
            && nest.extent(top) == Index::Static(3)
            && steps[top] == steps[levels[0]]
            && element.as_float().is_some()
            && element.bits() == Some(32)
            && channels.min(filters) >= MIN_CHANNELS
            && nest.accesses[input].indirect.iter().all(|term| nest.loops_of(term.0) == 0);
        let weight = product.weight.and(nest.read_of(product.right)).filter(|_| suits)?;
        // A dynamic batch counts as one image.
        let known: i64 =
            images.iter().filter_map(|&level| nest.extent(level).as_static()).product();
        let patches = |transform: Transform| {
            let size = transform.outputs() as i64;
            let [down, across] =
                axes.map(|axis| Some((axis.extent.as_static()? + size - 1) / size));
            Some(known * down? * across?)
        };
        let transform = [Transform::F4, Transform::F2].into_iter().find(|&transform| {
            let fits = |axis: &Axis| {
                axis.extent.as_static().is_none_or(|own| own >= transform.outputs() as i64)
            };
            patches(transform).is_none_or(|patches| patches >= MIN_PATCHES) && axes.iter().all(fits)
        })?;
        let tile =
            Tile::choose(element, [patches(transform), Some(filters)], MAX_TILE_ROWS, architecture);
        let columns = Columns::new(nest, product.column, tile);
        Some(Self {
            product,
            nest,
            transform,
            input,
            weight,
            channels,
            images,
            axes,
            tile,
            columns,
        })
    }

    fn points(&self) -> i64 {
        self.transform.points().pow(2) as i64
    }

    /// From one patch to the next in a band.
    fn patch_stride(&self) -> i64 {
        self.points() * self.channels + PADDING
    }

    /// The patches down and across an image.
    fn patches(&self, builder: &Builder<'a>) -> [Index<'a>; 2] {
        self.axes.map(|axis| builder.divide_up(axis.extent, self.transform.outputs() as i64))
    }

    /// Calls whose images turn out too small take the other way.
    pub fn launch(
        &self,
        weights: &Weights<'a, '_>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
        otherwise: impl FnOnce(&Builder<'a>),
    ) {
        let per_image = host.product(&self.patches(host));
        let patches = host.multiply(extent_of(self.nest, self.images, host), per_image);
        let side = host.min(self.axes[0].extent, self.axes[1].extent);
        let mut spare = host.subtract(side, self.transform.outputs() as i64);
        if per_image.as_static().is_none() {
            spare = host.min(spare, host.subtract(patches, MIN_PATCHES));
        }
        let in_bands = |host: &Builder<'a>| {
            self.launch_bands(patches, self.transform_filters(weights, host), host, launcher);
        };
        host.if_at_least(spare, 0, in_bands, otherwise);
    }

    fn launch_bands(
        &self,
        patches: Index<'a>,
        filters: Value<'a>,
        host: &Builder<'a>,
        launcher: &Launcher<'a, '_>,
    ) {
        let height = self.tile.rows as i64;
        // Every band reads all weights, so it is long enough to be worth that.
        let limit = (BAND_ELEMENTS as i64 / self.patch_stride()).max(2 * MIN_PATCHES) / height;
        let capacity =
            host.multiply(even_share(host, host.divide_up(patches, height), limit), height);
        let size =
            Index::Static(capacity.as_static().unwrap_or(limit * height) * self.patch_stride());
        // Of rank 2, so that it is never taken for a table to keep between calls.
        let inputs = flatten(host.allocate(self.tile.element, &[1.into(), size]), size, host);
        host.repeat(host.divide_up(patches, capacity), |host, band| {
            let first = host.multiply(band, capacity);
            let count = host.min(host.subtract(patches, first), capacity);
            let band = Band { inputs, first, count, capacity };
            self.launch_inputs(band, host, launcher);
            self.launch_products(band, filters, host, launcher);
        });
    }

    /// The scope of a patch's image, and along each axis the first pixel that the patch stores and
    /// the first that it computes. The last patch of a row or column moves back to end with it.
    fn locate<'s>(
        &self,
        builder: &Builder<'a>,
        root: &Scope<'a, 's>,
        patch: Index<'a>,
    ) -> (Scope<'a, 's>, [[Index<'a>; 2]; 2]) {
        let (size, [down, across]) = (self.transform.outputs() as i64, self.patches(builder));
        let (rest, x) = divide(builder, patch, across);
        let (image, y) = divide(builder, rest, down);
        let corner = [(y, self.axes[0]), (x, self.axes[1])].map(|(patch, axis)| {
            let first = builder.multiply(patch, size);
            [first, builder.moved_back(first, size, axis.extent)]
        });
        (root.enter_all(builder, self.images, image), corner)
    }
}
