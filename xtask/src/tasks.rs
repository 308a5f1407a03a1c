//! One module per task.

pub mod accuracy;
pub mod bench;
pub mod demo;
pub mod differential;
pub mod docs;
pub mod fuzz;
pub mod gpu_bundle;
pub mod lit;
pub mod onnx_models;
pub mod onnx_tests;
pub mod scale;
pub mod test;
pub mod tosa_reference;
