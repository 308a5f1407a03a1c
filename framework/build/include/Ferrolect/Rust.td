// Mixins for what ODS itself cannot say about a dialect's Rust side.

#ifndef FERROLECT_RUST_TD
#define FERROLECT_RUST_TD

// Ops that derive from this class share one Rust view, `<name>Op`, and one
// implementation of each hook. `<name>Kind` tells the members apart.
class RustFamily<string name> {
  string rustFamily = name;
}

// A dialect that derives from this class implements `Inline` in Rust.
class RustInliner;

#endif // FERROLECT_RUST_TD
