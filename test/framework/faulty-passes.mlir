// DEFINE: %{fails} = not probe-opt %s --mlir-print-op-on-diagnostic=false
// DEFINE: %{says} = 2>&1 | FileCheck %s --check-prefix
// RUN: %{fails} --probe-faulty=fault=panic %{says}=PANIC
// RUN: %{fails} --probe-faulty=fault=erase-used %{says}=USED
// RUN: %{fails} --probe-faulty=fault=erase-twice %{says}=TWICE
// RUN: %{fails} --probe-faulty=fault=erase-root %{says}=ROOT
// RUN: %{fails} --probe-faulty=fault=change-sibling %{says}=SIBLING
// RUN: %{fails} --probe-faulty=fault=invalidate %{says}=INVALID
// RUN: %{fails} --probe-faulty=fault=no-pattern %{says}=NO-PATTERN
// RUN: %{fails} --probe-faulty=fault=no-values %{says}=NO-VALUES
// RUN: %{fails} --probe-faulty=fault=cycle %{says}=CYCLE
// RUN: %{fails} --probe-faulty=fault=other %{says}=ERROR
// RUN: %{fails} --probe-rebuild=shift=far %{says}=OPTION
// RUN: %{fails} --probe-rebuild-often=rounds=0 %{says}=PIPELINE

// OPTION: error: probe-rebuild: invalid value 'far' for option 'shift': invalid digit
// PIPELINE: it takes at least one round

// PANIC: :[[@LINE+6]]:1: error: 'probe.func' op panicked at {{.*}}faults.rs:{{.*}}: on purpose
// USED: :[[@LINE+5]]:1: error: {{.*}} pass erased a `probe.constant` that is still used
// TWICE: :[[@LINE+4]]:1: error: {{.*}} the block lies in no op
// ROOT: :[[@LINE+3]]:1: error: {{.*}} `builtin.module` is erased or lies outside the op
// SIBLING: :[[@LINE+2]]:1: error: {{.*}} `probe.func` is erased or lies outside the op
// ERROR: :[[@LINE+1]]:1: error: 'probe.func' op knows no fault 'other'
probe.func @first() -> i64 {
  // INVALID: :[[@LINE+4]]:8: error: 'probe.constant' op requires attribute 'value'
  // NO-PATTERN: :[[@LINE+3]]:8: error: 'probe.constant' op has no conversion
  // NO-VALUES: :[[@LINE+2]]:8: error: 'probe.constant' op was converted to 0 values
  // CYCLE: :[[@LINE+1]]:8: error: 'probe.constant' op is still illegal after 64 conversions
  %c = probe.constant 1
  probe.return %c : i64
}

probe.func private @second()
