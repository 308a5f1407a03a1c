//! One module per task.

pub mod bench;
pub mod demo;
pub mod lit;
pub mod test;
