//! Axes, and orders of them.

use ferrolect_framework::prelude::*;

/// The dimension that `axis` names, counting from the end if it is negative.
pub fn dimension(axis: i64, rank: usize) -> Result<usize> {
    let rank = rank as i64;
    ensure!((-rank..rank).contains(&axis), "axis {axis} is out of range for rank {rank}");
    Ok(axis.rem_euclid(rank) as usize)
}

/// The dimensions that `axes` name, in that order, or else all of them.
pub fn dimensions(axes: Option<&[i64]>, rank: usize) -> Result<Vec<usize>> {
    let Some(axes) = axes else { return Ok((0..rank).collect()) };
    let mut found = Vec::new();
    for &axis in axes {
        let next = dimension(axis, rank)?;
        ensure!(!found.contains(&next), "axes {axes:?} name dimension {next} twice");
        found.push(next);
    }
    Ok(found)
}

/// The items at `axes`, in that order.
pub fn pick<T: Copy>(items: &[T], axes: &[usize]) -> Vec<T> {
    axes.iter().map(|&axis| items[axis]).collect()
}

/// The inverse of [`pick`] for a permutation: item `i` goes to `axes[i]`.
pub fn place<T: Copy>(items: &[T], axes: &[usize]) -> Vec<T> {
    let mut placed = items.to_vec();
    axes.iter().zip(items).for_each(|(&axis, &item)| placed[axis] = item);
    placed
}

/// All of `rank` dimensions, with `axis` moved to the end.
pub fn with_last(axis: usize, rank: usize) -> Vec<usize> {
    (0..rank).filter(|&other| other != axis).chain([axis]).collect()
}
