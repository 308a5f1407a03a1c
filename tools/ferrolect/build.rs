//! Lets the tools find MLIR when they run.

fn main() {
    ferrolect_build::link();
}
