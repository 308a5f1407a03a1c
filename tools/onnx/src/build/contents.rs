//! The elements of small tensors, as far as they are known while compiling.

use super::dim::Atom;
use super::{Dim, Tensor, all_known};
use crate::element::{self, I64};
use ferrolect_framework::prelude::*;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The most elements that a tensor can have for the importer to follow their values.
pub const MAX_CONTENTS: usize = 1024;

impl<'a> Tensor<'a> {
    pub fn contents(self) -> Option<Rc<[Dim<'a>]>> {
        self.graph.facts.borrow()[&self.value].contents.clone()
    }

    pub(super) fn remember(self, contents: Vec<Dim<'a>>) -> Self {
        let mut facts = self.graph.facts.borrow_mut();
        facts.get_mut(&self.value).expect("every tensor is recorded").contents =
            Some(contents.into());
        self
    }

    /// Its shape, if that is static and small enough for its contents to be followed.
    fn small_shape(self) -> Option<Vec<i64>> {
        let r#type = self.value.ty();
        r#type.static_shape().filter(|_| r#type.element_count() <= Some(MAX_CONTENTS as i64))
    }

    /// The index of each element in row-major order, if it is small.
    pub(super) fn positions(self) -> Option<impl Iterator<Item = Vec<i64>>> {
        let shape = self.small_shape()?;
        Some((0..shape.iter().product()).map(move |mut rest: i64| {
            let mut index = shape.clone();
            for entry in index.iter_mut().rev() {
                (*entry, rest) = (rest % *entry, rest / *entry);
            }
            index
        }))
    }

    /// What reads one of its known elements. The index broadcasts.
    pub(super) fn reader(self) -> Option<impl Fn(&[i64]) -> Option<Dim<'a>>> {
        let (contents, shape) = (self.contents()?, self.small_shape()?);
        Some(move |index: &[i64]| {
            let own = &index[index.len() - shape.len()..];
            let step = |offset, (&extent, &at): (&i64, &i64)| offset * extent + at.min(extent - 1);
            contents.get(usize::try_from(shape.iter().zip(own).fold(0, step)).ok()?).copied()
        })
    }

    /// This tensor, or a simpler one that equals it, if `contents` can tell what it holds.
    pub(super) fn holding(self, contents: impl FnOnce() -> Option<Vec<Dim<'a>>>) -> Result<Self> {
        let Some(shape) = self.small_shape() else { return Ok(self) };
        let Some(contents) = (if shape.contains(&0) { Some(Vec::new()) } else { contents() })
        else {
            return Ok(self);
        };
        match all_known(&contents) {
            Some(held) => self.graph.constant(self.element(), &shape, &held),
            None if self.element() == I64 => self.graph.integers(&shape, contents),
            None => Ok(self.remember(contents)),
        }
    }

    /// [`Self::holding`], where each element is the one of `source` that `from` gives the index of.
    pub(super) fn holding_from(
        self,
        source: Self,
        from: impl Fn(Vec<i64>) -> Option<Vec<i64>>,
    ) -> Result<Self> {
        self.holding(|| {
            let read = source.reader()?;
            self.positions()?.map(|index| read(&from(index)?)).collect()
        })
    }

    /// The names of the model's inputs that its values come from. If the caller has given the
    /// values of them all, the import will start over with those as constants.
    pub fn ask_for_sources(self) -> Vec<&'a str> {
        let graph = self.graph;
        let (mut pending, mut seen, mut sources) =
            (vec![self.value], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            match value.definer() {
                _ if !seen.insert(value) => {}
                Some(op) if op.name() == "dims.of" => {}
                Some(op) => {
                    pending.extend([op].into_iter().chain(op.descendants()).flat_map(Op::operands))
                }
                None if value.block() == Some(graph.body) => sources.push(value.position()),
                None => {}
            }
        }
        sources.sort_unstable();
        if sources.iter().all(|&index| graph.inputs[index].values.is_some()) {
            graph.wanted.borrow_mut().extend(&sources);
        }
        sources.into_iter().map(|index| graph.inputs[index].name.as_str()).collect()
    }

    /// Its elements as [`element::from_bits`] holds them, if they are known.
    pub fn held(self) -> Option<Vec<i64>> {
        all_known(&self.contents()?)
    }

    fn required(self, what: &str) -> Result<Vec<i64>> {
        self.held().ok_or_else(|| {
            let problem = format!("the value of its {what} must be known while compiling");
            Error::Message(match self.ask_for_sources()[..] {
                [] => format!("{problem}; try pinning inputs with --shape"),
                [first, ..] => format!(
                    "{problem}, but comes from input '{}'; only `run` and `bench` specialize on \
                     values, of up to {MAX_CONTENTS} elements",
                    first.escape_debug()
                ),
            })
        })
    }

    /// Its elements, which must be known. The error calls them `what`.
    pub fn numbers(self, what: &str) -> Result<Vec<f64>> {
        let decode = |held| element::decode(self.element(), held);
        Ok(self.required(what)?.into_iter().map(decode).collect())
    }

    /// Its one element, which must be known.
    pub fn number(self, what: &str) -> Result<f64> {
        Ok(self.reshape(&[])?.numbers(what)?[0])
    }

    /// Its elements as integers, which must be known.
    pub fn integers(self, what: &str) -> Result<Vec<i64>> {
        self.cast(I64)?.required(what)
    }

    /// Its elements as integers, which need not be known, but are better off so.
    pub fn dims(self) -> Result<Vec<Dim<'a>>> {
        // Someone who leaves shapes dynamic wants code that serves many calls.
        let is_static = |argument: &Value| argument.ty().static_shape().is_some();
        if self.contents().is_none() && self.graph.body.arguments().iter().all(is_static) {
            self.ask_for_sources();
        }
        self.entries()
    }

    /// Its one element, as by [`Self::dims`].
    pub fn dim(self) -> Result<Dim<'a>> {
        Ok(self.reshape(&[])?.dims()?[0])
    }

    /// Its one element as an integer, without specializing to the data that it comes from.
    pub fn measure(self) -> Result<Dim<'a>> {
        Ok(self.reshape(&[])?.entries()?[0])
    }

    fn entries(self) -> Result<Vec<Dim<'a>>> {
        let (graph, integers) = (self.graph, self.cast(I64)?);
        if let Some(contents) = integers.contents() {
            return Ok(contents.to_vec());
        }
        let length = self.count().known().ok_or_else(|| self.too_dynamic())? as usize;
        ensure!(length <= MAX_CONTENTS, "a shape cannot have {length} entries");
        let (flat, r#type) = (integers.flatten()?, graph.shape_type(length));
        let shape = graph.builder().value("dims.from_tensor", &[flat.value], r#type);
        Ok((0..length).map(|index| graph.symbols.atom(Atom::Entry(shape, index))).collect())
    }
}
