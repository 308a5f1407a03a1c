//! Builds ops of the `vector` dialect.

use super::{Index, IndexOps};
use ferrolect_framework::ir::Elements;
use ferrolect_framework::prelude::*;

/// The lane count of a one-dimensional vector type.
pub fn lanes_of(r#type: Type) -> Option<usize> {
    r#type.is_vector().then(|| r#type.element_count()).flatten().map(|lanes| lanes as usize)
}

/// A vector of `element`, or `element` itself for no lanes.
pub fn with_lanes(element: Type<'_>, lanes: Option<usize>) -> Type<'_> {
    lanes.map_or(element, |lanes| element.vector(lanes))
}

/// Shorthands for one-dimensional vectors.
pub trait VectorOps<'a>: IndexOps<'a> {
    /// A scalar in every lane. A vector is returned as it is, and a constant stays a constant.
    fn splat(&self, value: Value<'a>, lanes: usize) -> Value<'a> {
        if value.ty().is_vector() {
            return value;
        }
        let r#type = value.ty().vector(lanes);
        match value.constant().and_then(Attr::as_bits) {
            Some(bits) => self.constant(r#type, bits as i64),
            None => self.builder().value("vector.broadcast", &[value], r#type),
        }
    }

    /// A constant vector of integers.
    fn integers(&self, element: Type<'a>, values: &[i64]) -> Value<'a> {
        let (r#type, bits) = (
            element.vector(values.len()),
            values.iter().map(|&value| value as u64).collect::<Vec<_>>(),
        );
        self.builder()
            .op("arith.constant")
            .attribute("value", Elements::new(r#type, &bits))
            .value(r#type)
    }

    /// Picks lanes from two vectors laid end to end; -1 leaves a lane undefined.
    fn shuffle(
        &self,
        first: Value<'a>,
        second: Value<'a>,
        lanes: impl IntoIterator<Item = i64>,
    ) -> Value<'a> {
        let lanes: Vec<_> = lanes.into_iter().collect();
        if lanes.iter().copied().eq(0..first.ty().element_count().unwrap_or(0)) {
            return first;
        }
        let shuffle = self.builder().op("vector.shuffle").operands([first, second]);
        shuffle
            .attribute("mask", self.builder().context().integers_attr(&lanes))
            .value(first.ty().element().vector(lanes.len()))
    }

    /// `count` lanes from `start` on; those past the end repeat the last.
    fn slice(&self, vector: Value<'a>, start: usize, count: usize) -> Value<'a> {
        let last = lanes_of(vector.ty()).unwrap_or(1) - 1;
        self.shuffle(vector, vector, (start..start + count).map(|lane| lane.min(last) as i64))
    }

    /// The vectors laid end to end.
    fn concatenate(&self, parts: &[Value<'a>]) -> Value<'a> {
        if let [only] = parts {
            return *only;
        }
        let (front, back) = parts.split_at(parts.len().div_ceil(2));
        let (front, back) = (self.concatenate(front), self.concatenate(back));
        let [front_lanes, back_lanes] = [front, back].map(|part| lanes_of(part.ty()).unwrap_or(1));
        // Upstream lowers a shuffle of unequal vectors lane by lane.
        self.shuffle(front, self.slice(back, 0, front_lanes), 0..(front_lanes + back_lanes) as i64)
    }

    /// The columns of a square, whose side is a power of two, from its rows.
    fn transpose(&self, mut rows: Vec<Value<'a>>) -> Vec<Value<'a>> {
        let side = rows.len();
        // Each round swaps the two off-diagonal quarters of every square of some size.
        for bit in (0..side.ilog2()).map(|level| 1 << level) {
            for upper in (0..side).filter(|row| row & bit == 0) {
                let (a, b) = (rows[upper], rows[upper | bit]);
                for half in [0, bit] {
                    let pick =
                        |lane: usize| (lane & !bit | half) + usize::from(lane & bit != 0) * side;
                    rows[upper | half] =
                        self.shuffle(a, b, (0..side).map(|lane| pick(lane) as i64));
                }
            }
        }
        rows
    }

    /// `memref.prefetch`. A `locality` of 3 asks for the L1 cache, and 2 for L2.
    fn prefetch(&self, buffer: Value<'a>, offset: Index<'a>, is_write: bool, locality: i64) {
        let context = self.builder().context();
        (self.builder().op("memref.prefetch").operands([buffer, self.materialize(offset)]))
            .attribute("isWrite", context.bool_attr(is_write))
            .attribute("localityHint", context.integer(32).integer_attr(locality))
            .attribute("isDataCache", context.bool_attr(true))
            .build();
    }

    /// One lane.
    fn lane(&self, vector: Value<'a>, lane: usize) -> Value<'a> {
        let extract = self.builder().op("vector.extract").operands([vector]);
        extract
            .attribute("static_position", self.builder().context().integers_attr(&[lane as i64]))
            .value(vector.ty().element())
    }

    /// A vector of these scalars.
    fn join_lanes(&self, scalars: &[Value<'a>]) -> Value<'a> {
        self.builder().value("vector.from_elements", scalars, scalars[0].ty().vector(scalars.len()))
    }

    /// The same bits as a vector of another element type.
    fn reinterpret(&self, vector: Value<'a>, element: Type<'a>) -> Value<'a> {
        let bits =
            lanes_of(vector.ty()).unwrap_or(1) * vector.ty().element().bits().unwrap_or(1) as usize;
        let to = element.vector(bits / element.bits().unwrap_or(1) as usize);
        if to == vector.ty() {
            vector
        } else {
            self.builder().value("vector.bitcast", &[vector], to)
        }
    }

    /// Consecutive elements of a one-dimensional memref.
    fn load(&self, buffer: Value<'a>, offset: Index<'a>, lanes: usize) -> Value<'a> {
        self.builder().value(
            "vector.load",
            &[buffer, self.materialize(offset)],
            buffer.ty().element().vector(lanes),
        )
    }

    /// Stores a vector or a scalar in a one-dimensional memref.
    fn store(&self, value: Value<'a>, buffer: Value<'a>, offset: Index<'a>) {
        let name = if value.ty().is_vector() { "vector.store" } else { "memref.store" };
        self.builder().op(name).operands([value, buffer, self.materialize(offset)]).build();
    }
}

impl<'a> VectorOps<'a> for Builder<'a> {}
