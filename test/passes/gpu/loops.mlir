// RUN: ferrolect-opt %s --split-input-file --ferrolect-outline-gpu-loops | FileCheck %s

// CHECK-LABEL: func.func @sum_rows
// CHECK-NOT:     scf.
// CHECK:         gpu.launch_func
// CHECK:       gpu.func
// CHECK-NOT:     scf.parallel
// CHECK:         scf.for
func.func @sum_rows(%in: memref<300x4xf32>, %out: memref<300xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c300 = arith.constant 300 : index
  %zero = arith.constant 0.0 : f32
  scf.parallel (%row) = (%c0) to (%c300) step (%c1) {
    %sum = scf.for %column = %c0 to %c4 step %c1 iter_args(%before = %zero) -> f32 {
      %x = memref.load %in[%row, %column] : memref<300x4xf32>
      %after = arith.addf %before, %x : f32
      scf.yield %after : f32
    }
    memref.store %sum, %out[%row] : memref<300xf32>
  }
  return
}

// -----

// Only the host can report a failed check.
// CHECK-LABEL: func.func @checks
// CHECK:         scf.for
// CHECK-NOT:   gpu.
func.func @checks(%in: memref<4xi1>, %c0: index, %c1: index, %c4: index) {
  scf.for %index = %c0 to %c4 step %c1 {
    %holds = memref.load %in[%index] : memref<4xi1>
    cf.assert %holds, "a flag is false"
  }
  return
}
