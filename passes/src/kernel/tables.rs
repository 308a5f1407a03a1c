//! Keeps the tables that kernels compute from shapes alone from one call to the next.

use crate::buffers::{PERSISTENT, RESULT};
use crate::emit::{Emit, Index};
use ferrolect_framework::ir::Use;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

pub struct Tables<'a, 'r> {
    rewriter: &'r Rewriter<'a>,
    /// The tables that are kept between calls, and the scalars that decide their contents.
    tables: RefCell<FxHashMap<Op<'a>, Vec<Value<'a>>>>,
}

impl<'a, 'r> Tables<'a, 'r> {
    pub fn new(rewriter: &'r Rewriter<'a>) -> Self {
        Self { rewriter, tables: RefCell::default() }
    }

    /// Builds `launch` of a kernel, such that calls skip it while what it writes is up to date.
    pub fn write(
        &self,
        host: &Builder<'a>,
        written: &[Value<'a>],
        captured: &[Value<'a>],
        count: Index<'a>,
        launch: impl FnOnce(&Builder<'a>),
    ) {
        // In a branch, the kernel may have a twin in the other one that writes the same buffers.
        let is_unconditional =
            written.iter().all(|&buffer| viewed_buffer(buffer).block() == Some(host.block()));
        match is_unconditional.then(|| self.keep_as_tables(written, captured, count)).flatten() {
            Some(key) => self.when_changed(host, &key, launch),
            None => launch(host),
        }
    }

    /// If a kernel fills one-dimensional buffers from nothing but integers, constants and other
    /// such tables, makes those buffers persistent and returns the integers.
    fn keep_as_tables(
        &self,
        written: &[Value<'a>],
        captured: &[Value<'a>],
        count: Index<'a>,
    ) -> Option<Vec<Value<'a>>> {
        let is_table = |alloc: &Op| {
            alloc.result(0).ty().rank() == Some(1) && alloc.attribute(RESULT).is_none()
        };
        let allocs = written
            .iter()
            .map(|&buffer| allocation(buffer).filter(is_table))
            .collect::<Option<Vec<_>>>()?;
        let mut key: Vec<_> =
            allocs.iter().flat_map(|alloc| alloc.operands()).chain(count.as_value()).collect();
        let mut tables = self.tables.borrow_mut();
        for &value in captured {
            match allocation(value) {
                Some(alloc) if allocs.contains(&alloc) => {}
                Some(alloc) => key.extend(tables.get(&alloc)?),
                None if is_constant(viewed_buffer(value)) => {}
                None => key.push(Some(value).filter(|value| {
                    value.ty().is_index()
                        || value.ty().as_integer().is_some_and(|(bits, _)| bits <= 64)
                })?),
            }
        }
        // A table that anything else writes, such as a reduction that starts from it, would go stale.
        if !allocs.iter().all(|alloc| is_written_once(alloc.result(0))) {
            return None;
        }
        let mut seen = rustc_hash::FxHashSet::default();
        key.retain(|&value| seen.insert(value));
        for alloc in allocs {
            self.rewriter.set_attribute(alloc, PERSISTENT, alloc.context().unit_attr());
            tables.insert(alloc, key.clone());
        }
        Some(key)
    }

    /// Runs `body` on the first call, and whenever `key` differs from what it was the last time.
    fn when_changed(&self, host: &Builder<'a>, key: &[Value<'a>], body: impl FnOnce(&Builder<'a>)) {
        let integer = host.context().integer(64);
        let key: Vec<_> = [host.constant(integer, 1)]
            .into_iter()
            .chain(key.iter().map(|&value| host.resize_integer(value, integer)))
            .collect();
        let last = host.allocate(integer, &[Index::Static(key.len() as i64)]);
        self.rewriter.set_attribute(
            allocation(last).expect("allocated above"),
            PERSISTENT,
            host.context().unit_attr(),
        );
        let differences = (0..).zip(&key).map(|(index, &value)| {
            host.compare(IntPredicate::Ne, host.read(last, &[Index::Static(index)]), value)
        });
        host.when(
            differences
                .reduce(|any, differs| host.binary("arith.ori", any, differs))
                .expect("a key is not empty"),
            |host| {
                body(host);
                (0..)
                    .zip(&key)
                    .for_each(|(index, &value)| host.write(value, last, &[Index::Static(index)]));
            },
        );
    }
}

/// The buffer that `view` shows.
pub fn viewed_buffer(view: Value<'_>) -> Value<'_> {
    let views = std::iter::successors(Some(view), |view| {
        Some(view.definer().filter(|&op| is_view(op))?.operand(0))
    });
    views.last().unwrap_or(view)
}

fn is_view(op: Op) -> bool {
    matches!(
        op.name(),
        "memref.cast" | "memref.reinterpret_cast" | "memref.collapse_shape" | "memref.expand_shape"
    )
}

/// The `memref.alloc` behind a buffer or a view of one.
pub fn allocation(buffer: Value<'_>) -> Option<Op<'_>> {
    viewed_buffer(buffer).defined_by("memref.alloc")
}

fn is_constant(buffer: Value) -> bool {
    buffer
        .defined_by("memref.get_global")
        .is_some_and(|get| get.attribute(crate::buffers::CONSTANT).is_some())
}

/// Whether at most one generic writes a buffer, and no other kind of op can.
fn is_written_once(buffer: Value) -> bool {
    fn writers(buffer: Value) -> usize {
        let writes = |place: Use| match place.user.name() {
            _ if is_view(place.user) => writers(place.user.result(0)),
            "memref.load" | "memref.dim" => 0,
            "linalg.generic" => usize::from(
                place
                    .user
                    .attribute("operandSegmentSizes")
                    .and_then(Attr::as_segment_sizes)
                    .is_none_or(|sizes| place.index >= sizes[0]),
            ),
            _ => 2,
        };
        buffer.uses().into_iter().map(writes).sum()
    }
    writers(buffer) <= 1
}
