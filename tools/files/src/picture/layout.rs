//! Which dimensions of a tensor are an image's rows, columns and channels.

use ferrolect_runtime::{Extent, TensorType};

use crate::error::Cause;

pub(super) struct Layout {
    rank: usize,
    /// Whether channels come before rows and columns.
    pub(super) planar: bool,
    /// The number of channels, unless the type leaves it open.
    pub(super) channels: Option<usize>,
}

impl Layout {
    pub(super) fn of(tensor_type: &TensorType) -> Result<Self, Cause> {
        use Extent::{Dynamic, Static};

        let rank = tensor_type.extents.len();
        let image = match &tensor_type.extents[..] {
            [batch, image @ ..] if rank == 4 && batch.admits(1) => image,
            image => image,
        };
        let (planar, channels) = match *image {
            [_, _] => (false, Some(1)),
            [_, _, Static(channels @ 1..=4)] => (false, Some(channels)),
            [Static(channels @ 1..=4), _, _] => (true, Some(channels)),
            [_, _, Dynamic] => (false, None),
            _ => return Err(Cause::NotAnImage(tensor_type.clone())),
        };
        Ok(Self { rank, planar, channels })
    }

    /// The shape of the tensor that holds an image of this size.
    pub(super) fn shape(&self, height: usize, width: usize, channels: usize) -> Vec<usize> {
        match (self.rank, self.planar) {
            (2, _) => vec![height, width],
            (rank, false) => [1, height, width, channels][4 - rank..].to_vec(),
            (rank, true) => [1, channels, height, width][4 - rank..].to_vec(),
        }
    }

    /// The height, width and channels of the image in a tensor, if a file can hold that many.
    pub(super) fn size(&self, shape: &[usize]) -> Option<(u32, u32, usize)> {
        let ((&[height, width], _) | (&[.., height, width], true) | (&[.., height, width, _], _)) =
            (shape, self.planar)
        else {
            return None;
        };
        let length = |extent| u32::try_from(extent).ok().filter(|&length| length > 0);
        Some((length(height)?, length(width)?, self.channels?))
    }
}
