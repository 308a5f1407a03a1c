//! Compiles the C++ bridge.

fn main() {
    ferrolect_build::bridge(&[
        "bridge/Hooks.cpp",
        "bridge/Driver.cpp",
        "bridge/IR.cpp",
        "bridge/Target.cpp",
    ]);
}
