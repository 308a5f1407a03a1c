// RUN: probe-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{the range from 2 to 2 is empty}}
probe.func private @f() attributes {closed = #probe.range<1, 1, true>, open = #probe.range<2, 2, false>}

// -----

// expected-error @+1 {{box 'attic' of i8 has sizes [3, 0]}}
probe.func private @f(!probe.box<"attic", i8, [3, 0]>)

// -----

// expected-error-re @+1 {{panicked at {{.*}}hooks.rs:{{.*}}: in a type's verifier}}
probe.func private @f(!probe.box<"panic", i8, [1]>)

// -----

probe.func @inference_fails(%a: i8, %b: i16) {
  // expected-error @+1 {{cannot pack [i8, i16] together}}
  %box = probe.pack "shelf"(%a, %b) : i8, i16
  probe.return
}

// -----

// expected-error @+1 {{a parameter of probe.box is of the wrong kind}}
probe.func @parameter_of_another_kind(%a: f32) {
  %box = probe.pack "shelf"(%a) : f32
  probe.return
}

// -----

probe.func @inference_panics() {
  // expected-error @+1 {{index out of bounds}}
  %box = probe.pack "shelf"()
}

// -----

// expected-error @+1 {{'probe.address' op names no probe.func}}
probe.address @missing

// -----

probe.func private @declared()
// expected-error @+1 {{'probe.address' op names @declared, which has no body}}
probe.address @declared

// -----

// expected-error @+1 {{calls @missing, which is not a function}}
probe.call @missing() : () -> ()

// -----

probe.func private @declared(i8)
// expected-error @+1 {{does not match @declared, whose type is '(i8) -> ()'}}
probe.call @declared() : () -> ()

// -----

probe.func @returns_too_little() -> i8 {
  // expected-error @+1 {{does not return the results of '() -> i8'}}
  probe.return
}

// -----

probe.func @branch_passes_too_little(%x: i64) {
  // expected-error @+1 {{branch has 0 operands for successor #0, but target block has 1}}
  probe.branch %x, ^taken, ^taken
^taken(%passed: i64):
  probe.return
}
