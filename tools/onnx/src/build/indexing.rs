//! Ops that read or write where a tensor of indices says.

use super::Tensor;
use ferrolect_framework::prelude::*;

impl<'a> Tensor<'a> {
    pub fn take(self, indices: Self, axis: usize) -> Result<Self> {
        let (mut shape, extent) = (self.shape_from_rank(axis + 1)?, self.extent(axis));
        shape.splice(axis..=axis, indices.shape());
        let taken =
            self.op("graph.take").with([indices]).axis(axis).result(self.element(), &shape)?;
        let read_index = indices.reader();
        taken.holding_from(self, |mut index| {
            let own = axis..axis + indices.rank();
            let (at, extent) =
                (read_index.as_ref()?(&index[own.clone()])?.known()?, extent.known()?);
            index.splice(own, [(-extent..extent).contains(&at).then(|| at.rem_euclid(extent))?]);
            Some(index)
        })
    }

    pub fn gather_elements(self, indices: Self, axis: usize) -> Result<Self> {
        let op = self.op("graph.gather_elements").with([indices]).axis(axis);
        op.result(self.element(), &indices.shape())
    }

    /// `reduction` is one of `graph.scatter_elements`'s.
    pub fn scatter_elements(
        self,
        reduction: &str,
        indices: Self,
        updates: Self,
        axis: usize,
    ) -> Result<Self> {
        let op = self.op("graph.scatter_elements").with([indices, updates]).axis(axis);
        op.parsed("reduction", &format!("#graph<reduction {reduction}>")).result_like(self)
    }

    pub fn scatter_nd(self, reduction: &str, indices: Self, updates: Self) -> Result<Self> {
        let op = self.op("graph.scatter_nd").with([indices, updates]);
        op.parsed("reduction", &format!("#graph<reduction {reduction}>")).result_like(self)
    }

    /// The positions at which this boolean vector holds, of which there is a dynamic number.
    pub fn positions_of_true(self) -> Result<Self> {
        let (graph, [length]) = (self.graph, self.extents()?);
        let ones = self.cast(crate::element::I64)?;
        // Those that do not hold all go to a spare place at the end.
        let places = self.select(ones.scan("graph.cumsum", 0, true, false)?, length)?;
        let spread = graph.full(ones.element(), &[length + 1], 0.0)?;
        let gathered = spread.scatter_elements("update", places, graph.arange(length)?, 0)?;
        gathered.narrow(0, 0, ones.sum(&[0], false)?.measure()?)
    }
}
