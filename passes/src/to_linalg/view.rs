//! Reshapes, as the least `tensor.collapse_shape` and `tensor.expand_shape`.

use super::site::{Site, Tensor};
use crate::emit::{Emit, ReshapeOps};
use ferrolect_dialects::graph::Count;
use ferrolect_framework::prelude::*;
use ferrolect_scalar::Expr;

/// A place between dimensions of the source, and the matching one of the result.
type Cut = [usize; 2];

impl<'a, 'p> Site<'a, 'p> {
    /// `tensor` with other extents. Runs of dimensions that are known to hold as many elements on both
    /// sides stay apart from the rest, and that rest must hold as many on both sides too.
    pub fn view(&self, tensor: &Tensor<'a, 'p>, extents: &[Expr<'p>]) -> Result<Tensor<'a, 'p>> {
        self.regroup(tensor, extents, false)
    }

    /// The same where only the totals are equal. If a dynamic run turns out to be empty, then the
    /// rest need not match.
    pub fn reshape(&self, tensor: &Tensor<'a, 'p>, extents: &[Expr<'p>]) -> Result<Tensor<'a, 'p>> {
        self.regroup(tensor, extents, true)
    }

    fn regroup(
        &self,
        tensor: &Tensor<'a, 'p>,
        extents: &[Expr<'p>],
        is_loose: bool,
    ) -> Result<Tensor<'a, 'p>> {
        let mut sides = [tensor.extents.clone(), extents.to_vec()];
        if sides.iter().flatten().any(|&extent| self.proves(extent.eq(0))) {
            return Ok(self.empty(tensor.element, extents));
        }
        let (cuts, element) = (self.cuts(&mut sides, is_loose)?, tensor.element);
        let mut asked = tensor.extents.iter().chain(extents).zip(sides.iter().flatten());
        if asked.any(|(&asked, &used)| self.proves(asked.ne(used))) {
            // No call gets past the op's checks.
            return Ok(self.empty(element, extents));
        }
        let groups = [0, 1]
            .map(|side| -> Vec<_> { cuts.windows(2).map(|it| it[0][side]..it[1][side]).collect() });
        let source = self.builder.cast_shape(tensor.value, self.type_of(element, &sides[0]));
        let mut value = self.builder.collapse(source, &groups[0]);
        if groups[1].len() < sides[1].len() {
            value = self.builder.expand(value, &groups[1], &self.indices(&sides[1]));
        }
        let [_, extents] = sides;
        Ok(Tensor { value, extents, element })
    }

    /// Cuts both sides into groups, none of them empty. Extents that must be 1 are set to that.
    fn cuts(&self, sides: &mut [Vec<Expr<'p>>; 2], is_loose: bool) -> Result<Vec<Cut>> {
        let end = [sides[0].len(), sides[1].len()];
        let mut cuts = self.matching_prefixes([&sides[0], &sides[1]])?;
        let last = cuts[cuts.len() - 1];
        let reversed = [0, 1]
            .map(|side| -> Vec<_> { sides[side][last[side]..].iter().rev().copied().collect() });
        let suffixes = self.matching_prefixes([&reversed[0], &reversed[1]])?;
        cuts.extend(suffixes.into_iter().rev().map(|cut| [end[0] - cut[0], end[1] - cut[1]]));
        cuts.dedup();

        let count = |side: usize, pair: &[Cut]| {
            Count::of(self.checks(), &sides[side][pair[0][side]..pair[1][side]])
        };
        let counts = cuts.windows(2).map(|pair| Ok([count(0, pair)?, count(1, pair)?]));
        let counts = counts.collect::<Result<Vec<_>>>()?;
        if is_loose && counts.iter().any(|[from, to]| from != to) {
            let is_open = |[from, to]: &[Count<'p>; 2]| from != to || !from.unknowns.is_empty();
            let open = counts.iter().position(is_open).zip(counts.iter().rposition(is_open));
            cuts.drain(open.map_or(0..0, |(first, last)| first + 1..last + 1));
        }
        let is_one_sided = |pair: &[Cut]| pair[0][0] == pair[1][0] || pair[0][1] == pair[1][1];
        if let Some(group) = cuts.windows(2).position(is_one_sided) {
            for (side, extents) in sides.iter_mut().enumerate() {
                extents[cuts[group][side]..cuts[group + 1][side]].fill(self.constant(1));
            }
            cuts.remove(group.max(1));
        }
        Ok(cuts)
    }

    /// The start, and then the ends of the shortest runs that are known to hold as many elements.
    fn matching_prefixes(&self, sides: [&[Expr<'p>]; 2]) -> Result<Vec<Cut>> {
        let prefixes = |extents: &[Expr<'p>]| -> Result<Vec<_>> {
            (0..=extents.len()).map(|end| Count::of(self.checks(), &extents[..end])).collect()
        };
        let (from, to, mut cuts) = (prefixes(sides[0])?, prefixes(sides[1])?, vec![[0, 0]]);
        for (index, count) in from.iter().enumerate().skip(1) {
            let mut later = cuts[cuts.len() - 1][1] + 1..to.len();
            cuts.extend(later.find(|&other| to[other] == *count).map(|other| [index, other]));
        }
        Ok(cuts)
    }
}
