//! Vectors in rows and columns, which a transform maps first one way and then the other.

use crate::emit::{Index, IndexOps, VectorOps};
use ferrolect_framework::prelude::*;

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub buffer: Value<'a>,
    pub first: Index<'a>,
    pub strides: [Index<'a>; 2],
}

impl<'a> Grid<'a> {
    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    pub fn place(self, builder: &Builder<'a>, row: Index<'a>, column: Index<'a>) -> Index<'a> {
        let start = builder.add(self.first, builder.multiply(row, self.strides[0]));
        builder.add(start, builder.multiply(column, self.strides[1]))
    }

    /// Stores in each row of `target` what `map` makes of that row of this grid.
    pub fn map_rows(
        self,
        builder: &Builder<'a>,
        target: Self,
        [rows, columns, lanes]: [i64; 3],
        map: impl Fn(&Builder<'a>, &[Value<'a>]) -> Vec<Value<'a>>,
    ) {
        builder.repeat(rows.into(), |builder, row| {
            let load = |column: i64| {
                builder.load(self.buffer, self.place(builder, row, column.into()), lanes as usize)
            };
            for (column, value) in
                (0..).zip(map(builder, &(0..columns).map(load).collect::<Vec<_>>()))
            {
                builder.store(
                    value,
                    target.buffer,
                    target.place(builder, row, Index::Static(column)),
                );
            }
        });
    }
}
