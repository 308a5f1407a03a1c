//! Runs a chain of reductions a band of rows at a time, as attention needs.
//!
//! Where each op takes whole rows of the one before and nothing else reads them, a thread computes
//! all of the ops for a few rows. What passes between them lies on its stack, and stays in its cache.

use super::launch::{Launcher, stack_buffer};
use crate::buffers::Part;
use crate::emit::{Emit, Index, IndexOps};
use crate::extents::Extents;
use crate::kernel::nest::{Nest, flatten};
use crate::kernel::scope::divide;
use crate::kernel::{Generic, Kernel, Node, allocation, viewed_buffer};
use ferrolect_framework::ir::Mapping;
use ferrolect_framework::prelude::*;
use std::ops::RangeInclusive;

/// What passes between two ops stays in the cache anyway if it is smaller.
const LARGE_BYTES: i64 = 512 << 10;
/// Its part for one band.
const BAND_BYTES: i64 = 256 << 10;
/// Each band packs the other factors again, which takes a longer one to pay for.
const BAND_ROWS: RangeInclusive<i64> = 32..=128;
/// Only a chain whose rows are no longer than this at both ends is held back by what lies between.
const SHORT_ROW: f64 = 256.0;
const MAX_LINKS: usize = 3;
/// How many ops may lie between two links.
const MAX_DISTANCE: usize = 64;

struct Link<'a> {
    generic: Generic<'a>,
    kernel: Kernel<'a>,
    /// Its loops that bands are cut from. The last counts the rows.
    loops: Vec<usize>,
}

pub struct Chain<'a> {
    links: Vec<Link<'a>>,
    /// Those of the loops that are cut.
    extents: Vec<i64>,
    band_rows: i64,
}

impl<'a> Chain<'a> {
    /// The chain that starts at `first`. Products with weights have none, since those are packed ahead.
    pub fn find(
        first: &Generic<'a>,
        extents: &Extents<'a, '_>,
        is_constant: impl Fn(Value<'a>) -> bool,
    ) -> Option<Self> {
        let output = first.outputs[0].ty();
        let shape: Vec<_> = output.shape()?.into_iter().collect::<Option<_>>()?;
        let (&length, outer) = shape.split_last()?;
        let element_bytes = i64::from(output.element().bits()?.div_ceil(8));
        let (&rows, row_bytes) = (outer.last()?, length * element_bytes);
        if output.element_count()? * element_bytes < LARGE_BYTES {
            return None;
        }
        let link = |generic: &Generic<'a>, loops: &dyn Fn(&Kernel<'a>) -> Option<Vec<usize>>| {
            let kernel = generic.kernel(extents);
            let loops =
                loops(&kernel).filter(|loops| suits(generic, &kernel, loops, &is_constant))?;
            Some(Link { generic: generic.clone(), kernel, loops })
        };
        let mut links = vec![link(first, &|_| Some((0..outer.len()).collect()))?];
        while let Some(last) = links.last().filter(|_| links.len() < MAX_LINKS)
            && last.row_length() == length as f64
            && let Some(reader) = only_reader(&links)
            && let Some(next) = link(&reader, &|kernel| last.loops_in(kernel))
        {
            links.push(next);
        }
        let [first, .., last] = &links[..] else { return None };
        let depth =
            first.kernel.iterations(first.kernel.all_loops() & !first.kernel.parallel_loops())?;
        let bands =
            (rows as u64).div_ceil((BAND_BYTES / row_bytes).clamp(1, *BAND_ROWS.end()) as u64);
        let band_rows = (rows as u64).div_ceil(bands) as i64;
        let suits = BAND_ROWS.contains(&band_rows)
            && depth.max(last.row_length()) <= SHORT_ROW
            && last.has_own_loops();
        suits.then(|| Self { links, extents: outer.to_vec(), band_rows })
    }

    /// Replaces its ops by one kernel. `generate` builds a link for one band.
    pub fn replace(
        &self,
        extents: &Extents<'a, '_>,
        launcher: &Launcher<'a, '_>,
        generate: impl Fn(Kernel<'a>, &[Value<'a>], &Builder<'a>),
    ) {
        let (last, earlier) = self.links.split_last().expect("it has links");
        let locations: Vec<_> = self.links.iter().map(|link| link.generic.op.location()).collect();
        let location = last.generic.op.context().fused_location(&locations);
        let (host, result) =
            (launcher.rewriter.before(last.generic.op).at(location), last.generic.outputs[0]);
        let is_outside =
            |&buffer: &Value<'a>| earlier.iter().all(|link| link.generic.outputs[0] != buffer);
        let sources = self.links.iter().flat_map(|link| link.kernel.sources()).filter(is_outside);
        let flat = |buffer| (buffer, flatten(buffer, host.product(&extents.of(buffer)), &host));
        let buffers: Vec<_> = [result].into_iter().chain(sources).map(flat).collect();
        let (&rows, batches) = self.extents.split_last().expect("it has rows");
        let bands = host.divide_up(rows, self.band_rows);
        let count = host.multiply(bands, batches.iter().product::<i64>());
        let products = self.links.iter().filter(|link| link.has_own_loops());
        let work: f64 =
            products.filter_map(|link| link.kernel.iterations(link.kernel.all_loops())).sum();
        launcher.launch_product(
            &host,
            (work as i64).into(),
            count,
            1.into(),
            &[buffers[0].1],
            |builder, [begin, end]| {
                let view = |&(buffer, flat): &(Value<'a>, _)| {
                    (buffer, builder.reshape_buffer(flat, &extents.of(buffer)))
                };
                let mut views: Mapping = buffers.iter().map(view).collect();
                for link in earlier {
                    let (passed, shape) =
                        (link.generic.outputs[0], &self.band_extents(link)[..link.kernel.rank]);
                    let length = builder.product(shape).as_static().expect("a chain is static");
                    let buffer = stack_buffer(
                        launcher.rewriter,
                        builder.block(),
                        passed.ty().element(),
                        length as usize,
                    );
                    views.insert(passed, builder.reshape_buffer(buffer, shape));
                }
                builder.for_loop([begin, end, 1.into()], |builder, unit| {
                    let (mut batch, band) = divide(builder, unit, bands);
                    let row = builder.multiply(band, self.band_rows);
                    let mut corner = vec![
                        builder.moved_back(row, self.band_rows, rows.into());
                        self.extents.len()
                    ];
                    for (index, &extent) in corner.iter_mut().zip(batches).rev() {
                        (batch, *index) = divide(builder, batch, extent.into());
                    }
                    for (position, link) in self.links.iter().enumerate() {
                        let (kernel, mut output) = (
                            self.band(position, &corner, &views, builder),
                            views[&link.generic.outputs[0]],
                        );
                        if position == earlier.len() {
                            let offsets: Vec<_> =
                                (0..kernel.rank).map(|axis| link.start(axis, &corner)).collect();
                            output = Part::build(
                                output,
                                &offsets,
                                &kernel.extents[..kernel.rank],
                                builder,
                            )
                            .expect("a band is not empty");
                        }
                        launcher.inline(|| generate(kernel, &[output], builder));
                    }
                });
            },
        );
        self.links.iter().for_each(|link| launcher.rewriter.erase(link.generic.op));
    }

    fn band_extents(&self, link: &Link<'a>) -> Vec<Index<'a>> {
        let mut extents = link.kernel.extents.clone();
        link.loops.iter().for_each(|&axis| extents[axis] = Index::Static(1));
        extents[*link.loops.last().expect("it has rows")] = self.band_rows.into();
        extents
    }

    /// A link's kernel for the band at `corner`, reading `views` in place of the buffers.
    fn band(
        &self,
        position: usize,
        corner: &[Index<'a>],
        views: &Mapping<'a>,
        builder: &Builder<'a>,
    ) -> Kernel<'a> {
        let (link, earlier) = (&self.links[position], self.links[..position].last());
        let mut band = Kernel::new(builder.context(), self.band_extents(link));
        band.rank = link.kernel.rank;
        let ids = link.kernel.copy_into(&mut band, |band, node| match node {
            Node::Loop(axis) if link.loops.contains(&axis) => {
                let operands = [band.index(link.start(axis, corner), builder), band.add(node)];
                band.apply("arith.addi", operands, builder)
            }
            Node::Read(source, mut indices) => {
                if let Some(earlier) = earlier.filter(|own| own.generic.outputs[0] == source) {
                    for (&dimension, &axis) in earlier.loops.iter().zip(&link.loops) {
                        indices[dimension] = band.add(Node::Loop(axis));
                    }
                }
                band.add(Node::Read(views[&source], indices))
            }
            node => band.add(node),
        });
        band.results = vec![ids[link.kernel.results[0]]];
        band.compacted(&Default::default())
    }
}

impl<'a> Link<'a> {
    /// Where the band at `corner` starts along one of its loops.
    fn start(&self, axis: usize, corner: &[Index<'a>]) -> Index<'a> {
        self.loops.iter().position(|&own| own == axis).map_or(Index::Static(0), |own| corner[own])
    }

    fn row_length(&self) -> f64 {
        let cut: u64 = self.loops.iter().map(|axis| 1 << axis).sum();
        self.kernel.iterations(self.kernel.parallel_loops() & !cut).unwrap_or(f64::INFINITY)
    }

    /// Whether it reduces other loops than its rows, as a product does.
    fn has_own_loops(&self) -> bool {
        self.kernel.all_loops() != self.kernel.parallel_loops()
    }

    /// The loops of `reader` that stand for those that are cut, if it reads each row in its own place.
    fn loops_in(&self, reader: &Kernel<'a>) -> Option<Vec<usize>> {
        let (passed, mut found) = (self.generic.outputs[0], None);
        for node in &reader.nodes {
            let Node::Read(source, ref indices) = *node else { continue };
            if viewed_buffer(source) != passed {
                continue;
            }
            let mut units =
                (0..reader.rank).filter(|&axis| reader.extents[axis] == Index::Static(1));
            let loop_of = |&dimension: &usize| match (
                &reader.nodes[*indices.get(dimension)?],
                self.kernel.extents[dimension],
            ) {
                (_, Index::Static(1)) => units.next(),
                (&Node::Loop(axis), extent) => {
                    (axis < reader.rank && reader.extents[axis] == extent).then_some(axis)
                }
                _ => None,
            };
            let loops: Vec<_> = self.loops.iter().map(loop_of).collect::<Option<_>>()?;
            if source != passed || *found.get_or_insert_with(|| loops.clone()) != loops {
                return None;
            }
        }
        found
    }
}

/// Whether a kernel can run for a part of `loops`, by a schedule that needs only the stack.
fn suits<'a>(
    generic: &Generic<'a>,
    kernel: &Kernel<'a>,
    loops: &[usize],
    is_constant: impl Fn(Value<'a>) -> bool,
) -> bool {
    let cut = loops.iter().fold(0u64, |all, axis| all | 1 << axis);
    let is_plain = |(id, node): (usize, &Node<'a>)| match *node {
        Node::Read(source, ref indices) => {
            source.ty().element_count().is_some()
                && indices.iter().all(|&index| !kernel.follows_read(index))
                && !(is_constant(source) && kernel.loops_of(id) >> kernel.rank != 0)
        }
        Node::Reduce(reduction, _) => reduction.loops & cut == 0,
        _ => true,
    };
    generic.initial.is_none()
        && generic.outputs.len() == 1
        && cut.count_ones() as usize == loops.len()
        && kernel.iterations(kernel.all_loops()).is_some_and(|iterations| iterations > 0.0)
        && kernel.reductions().next().is_some()
        && kernel.nodes.iter().enumerate().all(is_plain)
        && Nest::suits(kernel, &generic.outputs)
}

/// The one generic that reads the last link's output, if all links can wait until it runs.
fn only_reader<'a>(links: &[Link<'a>]) -> Option<Generic<'a>> {
    let Generic { op: last, ref outputs, .. } = links.last()?.generic;
    let alloc = outputs[0].defined_by("memref.alloc")?;
    let uses = |op: Op<'a>| {
        op.descendants().into_iter().chain([op]).any(|own| own.operands().contains(&outputs[0]))
    };
    let is_read = |output: &Value<'a>| {
        let whole = allocation(Part::of(*output).map_or(*output, |part| part.whole));
        let mut sources = links.iter().flat_map(|link| link.kernel.sources());
        whole.is_none() || sources.any(|source| allocation(source) == whole)
    };
    for op in std::iter::successors(last.next(), |op| op.next()).take(MAX_DISTANCE) {
        match Generic::reducing(op) {
            Some(generic) if uses(op) => {
                let is_private = alloc.attribute(crate::buffers::RESULT).is_none()
                    && outputs[0].all_uses(|place| place.user == last || op.contains(place.user));
                return is_private.then_some(generic);
            }
            Some(generic) if !generic.outputs.iter().any(is_read) => {}
            None if op.is_effect_free() || matches!(op.name(), "memref.alloc" | "cf.assert") => {}
            _ => break,
        }
    }
    None
}
