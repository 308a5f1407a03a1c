//! Lets the library find MLIR when it is loaded.

fn main() {
    ferrolect_build::link();
}
