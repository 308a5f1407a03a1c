// RUN: clock-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{modulus 1 is not from 2 to 2^31}}
func.func private @stopped() -> !clock.mod<1>

// -----

// expected-error @+1 {{'clock.constant' op 12 is not on a clock of 12}}
%noon = clock.constant 12 : !clock.mod<12>

// -----

func.func @other_argument(%n: i64, %hour: !clock.mod<12>) {
  // expected-error @+1 {{must take [!clock.mod<12>] in its body}}
  clock.repeat %n from %hour : !clock.mod<12> {
  ^step(%minute: !clock.mod<60>):
    clock.yield %hour : !clock.mod<12>
  }
  return
}

// -----

func.func @other_yield(%n: i64, %hour: !clock.mod<12>, %minute: !clock.mod<60>) {
  // expected-error @+1 {{must yield [!clock.mod<12>]}}
  clock.repeat %n from %hour : !clock.mod<12> {
  ^step(%now: !clock.mod<12>):
    clock.yield %minute : !clock.mod<60>
  }
  return
}
