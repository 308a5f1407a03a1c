//! Lays out constants anew, in the order in which a kernel reads them.

use super::deferred;
use crate::buffers::{CONSTANT, constant_buffer, referenced_symbols};
use crate::emit::{Index, Names};
use crate::kernel::nest::{Access, Nest, Origin, Step, flatten};
use crate::kernel::viewed_buffer;
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Mutex;
use std::thread;

/// Smaller constants are not worth starting threads for.
const THREADED_BYTES: usize = 512 << 10;

/// What tells the layouts of one constant apart: a schedule's name, and its parameters.
pub type Recipe = (&'static str, Vec<usize>);

pub struct Weights<'a, 'r> {
    module: Op<'a>,
    rewriter: &'r Rewriter<'a>,
    globals: FxHashMap<&'a str, Op<'a>>,
    names: RefCell<Names>,
    derived: RefCell<FxHashMap<(Attr<'a>, Origin, Recipe), Op<'a>>>,
}

impl<'a, 'r> Weights<'a, 'r> {
    pub fn new(module: Op<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        let ops = module.body().into_iter().flat_map(Block::ops);
        let globals = ops.filter(|op| op.name() == "memref.global");
        Self {
            module,
            rewriter,
            globals: globals.filter_map(|global| Some((global.symbol_name()?, global))).collect(),
            names: Names::of(module).into(),
            derived: RefCell::default(),
        }
    }

    /// The value of a constant buffer, if its bytes can be read.
    pub fn value(&self, buffer: Value<'a>) -> Option<Attr<'a>> {
        let get = viewed_buffer(buffer).defined_by("memref.get_global")?;
        let global =
            self.globals.get(get.attribute(CONSTANT).and(get.attribute("name"))?.as_symbol()?)?;
        let is_whole_bytes = matches!(buffer.ty().element().bits(), Some(8 | 16 | 32 | 64));
        global
            .attribute("initial_value")
            .filter(|value| is_whole_bytes && value.as_bytes().is_some())
    }

    /// A flat constant of `blocks` blocks with `length` elements each. `fill` gets the bytes that
    /// `access` reads now, the number of a block, and the block's own.
    pub fn derive(
        &self,
        host: &Builder<'a>,
        access: &Access<'a>,
        recipe: Recipe,
        [blocks, length]: [usize; 2],
        fill: impl Fn(&[u8], usize, &mut [u8]) + Sync + 'static,
    ) -> Value<'a> {
        let (value, origin) =
            self.value(access.buffer).zip(access.origin.clone()).expect("it is a weight");
        let (element, size) = (access.buffer.ty().element(), (blocks * length) as i64);
        let global =
            *self.derived.borrow_mut().entry((value, origin, recipe)).or_insert_with(|| {
                let block_bytes = length * access.element_bytes();
                let blob = deferred::packed(value, blocks * block_bytes, move |source, bytes| {
                    fill_blocks(bytes, block_bytes, |index, block| fill(source, index, block));
                });
                let name = self.names.borrow_mut().fresh("packed");
                let value = element.tensor(&[Some(size)]).resource_attr(&name, blob);
                let module = self.rewriter.at_end(self.module.body().expect("a module has a body"));
                constant_buffer::declare(
                    &module.at(host.location()),
                    &name,
                    element.memref(&[Some(size)]),
                    value,
                )
            });
        flatten(constant_buffer::get(host, global), Index::Static(size), host)
    }

    /// Makes each weight but `skipped` row-major, with `last` as the last of its merged loops.
    pub fn arrange(
        &self,
        host: &Builder<'a>,
        nest: &mut Nest<'a>,
        last: usize,
        skipped: Option<usize>,
    ) {
        for (_, access) in nest.accesses.iter_mut().enumerate().filter(|own| Some(own.0) != skipped)
        {
            let Some(origin) = &access.origin else { continue };
            let moves = |&level: &usize| !origin.levels[level].is_empty();
            let order: Vec<_> = (0..origin.levels.len())
                .filter(|&own| own != last)
                .chain([last])
                .filter(moves)
                .collect();
            let (mut steps, mut size, mut is_arranged) =
                (vec![Step::of(0); origin.levels.len()], 1, true);
            for &level in order.iter().rev() {
                steps[level] = Step::of(size);
                for &(extent, stride) in origin.levels[level].iter().rev() {
                    is_arranged &= stride == size;
                    size *= extent;
                }
            }
            if !is_arranged {
                let (outer, inner) = order.split_at(order.len() - 1);
                let ([rows, columns], bytes) =
                    ([outer, inner].map(|own| origin.offsets(own)), access.element_bytes());
                let (first, shape) = (origin.first, [rows.len(), columns.len()]);
                access.buffer =
                    self.derive(host, access, ("rows", order), shape, move |source, row, block| {
                        gather(bytes, source, [first + rows[row]], &columns, block, columns.len());
                    });
                (access.size, access.steps, access.indirect) = (size.into(), steps, Vec::new());
            }
            access.origin = None;
        }
    }

    /// Erases the constants that no kernel reads any more in their first layout.
    pub fn erase_unused(&self) {
        let (used, derived) = (referenced_symbols(self.module), self.derived.borrow());
        let sources: rustc_hash::FxHashSet<_> = derived.keys().map(|key| key.0).collect();
        for (name, &global) in &self.globals {
            let is_source =
                global.attribute("initial_value").is_some_and(|own| sources.contains(&own));
            if is_source && !crate::emit::is_public(global) && !used.contains(name) {
                self.rewriter.erase(global);
            }
        }
    }
}

fn fill_blocks(bytes: &mut [u8], block_bytes: usize, fill: impl Fn(usize, &mut [u8]) + Sync) {
    let threads =
        thread::available_parallelism().map_or(1, usize::from).min(bytes.len() / THREADED_BYTES);
    let per_thread = (bytes.len() / block_bytes).div_ceil(threads.max(1));
    let shares = Mutex::new(bytes.chunks_mut(per_thread * block_bytes).enumerate());
    let work = || {
        while let Some((share, bytes)) = shares.lock().ok().and_then(|mut shares| shares.next()) {
            (share * per_thread..)
                .zip(bytes.chunks_mut(block_bytes))
                .for_each(|(index, own)| fill(index, own));
        }
    };
    thread::scope(|scope| {
        // If a thread cannot start, the others take its share.
        (1..threads).for_each(|_| _ = thread::Builder::new().spawn_scoped(scope, work));
        work();
    });
}

/// Fills rows of `stride` elements, each with the elements at its offset plus those of `columns`.
pub fn gather(
    element_bytes: usize,
    source: &[u8],
    rows: impl IntoIterator<Item = i64>,
    columns: &[i64],
    target: &mut [u8],
    stride: usize,
) {
    fn copy<const N: usize>(source: &[u8], row: i64, columns: &[i64], target: &mut [u8]) {
        let source = source.as_chunks::<N>().0;
        for (element, column) in target.as_chunks_mut::<N>().0.iter_mut().zip(columns) {
            *element = source[(row + column) as usize];
        }
    }
    let copy = [copy::<1>, copy::<2>, copy::<4>, copy::<8>][element_bytes.ilog2() as usize];
    let (is_run, length) =
        (columns.windows(2).all(|pair| pair[1] == pair[0] + 1), columns.len() * element_bytes);
    for (row, target) in rows.into_iter().zip(target.chunks_mut(stride * element_bytes)) {
        if is_run {
            target[..length]
                .copy_from_slice(&source[(row + columns[0]) as usize * element_bytes..][..length]);
        } else {
            copy(source, row, columns, target);
        }
    }
}
