//! Lets the program find MLIR when it runs.

fn main() {
    ferrolect_build::link();
}
