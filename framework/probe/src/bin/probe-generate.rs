//! A build script that takes its `.td` files as arguments, so that tests can run it.

fn main() {
    ferrolect_build::dialects(std::env::args_os().skip(1));
}
