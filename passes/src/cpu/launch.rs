//! Outlines a kernel as a function over a range of work units, and calls it.

use crate::buffers::{PERSISTENT, RESULT};
use crate::emit::{Emit, Index, IndexOps, Names, update_signature};
use ferrolect_framework::ir::{Mapping, Use};
use ferrolect_framework::prelude::*;
use ferrolect_scalar::IntPredicate;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// On a function: disjoint ranges of its work may run on different threads.
pub const KERNEL: &str = "ferrolect.kernel";
/// A kernel's first arguments: the begin and end of its range, and the units that are worth a thread.
pub const KERNEL_CONTROL_ARGUMENTS: usize = 3;

pub struct Launcher<'a, 'r> {
    module: Op<'a>,
    pub rewriter: &'r Rewriter<'a>,
    names: RefCell<Names>,
    /// Equal kernels are compiled once.
    kernels: RefCell<FxHashMap<Vec<Token<'a>>, String>>,
    /// The tables that are kept between calls, and the scalars that decide their contents.
    tables: RefCell<FxHashMap<Op<'a>, Vec<Value<'a>>>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Token<'a> {
    Op(&'a str, Attr<'a>),
    Operand(usize),
    Defines(Type<'a>),
}

impl<'a, 'r> Launcher<'a, 'r> {
    pub fn new(module: Op<'a>, rewriter: &'r Rewriter<'a>) -> Self {
        Self {
            module,
            rewriter,
            names: Names::of(module).into(),
            kernels: RefCell::default(),
            tables: RefCell::default(),
        }
    }

    /// Calls `body` on units `0..count`. It may use any value that is in scope at `host`.
    pub fn launch(
        &self,
        host: &Builder<'a>,
        count: Index<'a>,
        grain: Index<'a>,
        written: &[Value<'a>],
        body: impl FnOnce(&Builder<'a>, [Index<'a>; 2]),
    ) {
        let (context, name) = (host.context(), self.names.borrow_mut().fresh("kernel"));
        let control = [context.index(); KERNEL_CONTROL_ARGUMENTS];
        let module = self
            .rewriter
            .at_end(self.module.body().expect("a module has a body"))
            .at(host.location());
        let function = module.function(&name, &control, &[]);
        self.rewriter.set_attribute(function, KERNEL, context.unit_attr());
        let builder = module.add_block(function.region(0), &control);
        let [begin, end] = [0, 1].map(|index| Index::Dynamic(builder.block().argument(index)));
        // The body may read before it loops, which an empty range must not do.
        builder.when(builder.test(begin, IntPredicate::Slt, end), |builder| {
            body(builder, [begin, end])
        });
        builder.op("func.return").build();
        self.rewriter.erase_dead_ops(function);

        let captured = self.capture(function);
        let shared = self
            .kernels
            .borrow_mut()
            .entry(tokens(function))
            .or_insert_with(|| name.clone())
            .clone();
        if shared != name {
            self.rewriter.erase(function);
        }
        let call = |host: &Builder<'a>| {
            host.call(
                &shared,
                &[
                    &[Index::Static(0), count, grain].map(|index| host.materialize(index))[..],
                    &captured,
                ]
                .concat(),
                &[],
            );
        };
        match self.keep_as_tables(written, &captured, count) {
            Some(key) => self.when_changed(host, &key, call),
            None => call(host),
        }
    }

    /// Makes arguments of the outside values that a function uses, and returns those values.
    fn capture(&self, function: Op<'a>) -> Vec<Value<'a>> {
        let entry = function.body().expect("a kernel has a body");
        let (mut inside, mut captured) = (Mapping::default(), Vec::new());
        for user in function.descendants() {
            for (index, operand) in user.operands().into_iter().enumerate() {
                if operand
                    .block()
                    .and_then(Block::parent)
                    .is_some_and(|owner| function.contains(owner))
                {
                    continue;
                }
                let value = *inside.entry(operand).or_insert_with(|| {
                    match operand.defined_by("arith.constant") {
                        Some(constant) => self
                            .rewriter
                            .at_start(entry)
                            .copy(constant, &mut Mapping::default())
                            .result(0),
                        None => {
                            captured.push(operand);
                            self.rewriter.add_argument(entry, operand.ty())
                        }
                    }
                });
                self.rewriter.set_operand(Use { user, index }, value);
            }
        }
        update_signature(function, &[], self.rewriter);
        captured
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
                None if is_constant(source(value)) => {}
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

/// A buffer on the stack of the function that holds `block`, aligned to a cache line.
pub fn stack_buffer<'a>(
    rewriter: &Rewriter<'a>,
    block: Block<'a>,
    element: Type<'a>,
    length: usize,
) -> Value<'a> {
    let function =
        std::iter::successors(block.parent(), |op| op.parent()).find(|op| op.name() == "func.func");
    let entry = rewriter.at_start(function.and_then(Op::body).unwrap_or(block));
    let buffer = entry
        .op("memref.alloca")
        .operand_groups(&[&[], &[]])
        .attribute("alignment", entry.context().integer(64).integer_attr(64));
    buffer.value(element.memref(&[Some(length as i64)]))
}

/// The buffer that `view` shows.
fn source(view: Value<'_>) -> Value<'_> {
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
    source(buffer).defined_by("memref.alloc")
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

/// All that makes a function what it is, apart from its name and locations.
fn tokens(function: Op<'_>) -> Vec<Token<'_>> {
    let (mut tokens, mut numbers) = (Vec::new(), FxHashMap::default());
    for op in [function].into_iter().chain(function.descendants()) {
        tokens.extend((op != function).then(|| Token::Op(op.name(), op.attributes())));
        tokens.extend(op.operands().iter().map(|operand| Token::Operand(numbers[operand])));
        let arguments =
            op.regions().into_iter().flat_map(Region::blocks).flat_map(Block::arguments);
        for value in op.results().into_iter().chain(arguments) {
            numbers.insert(value, numbers.len());
            tokens.push(Token::Defines(value.ty()));
        }
    }
    tokens
}
