// RUN: ferrolect-opt %s --ferrolect-stage-loops=arch=avx2 | FileCheck %s

// CHECK-LABEL: @long_chain
//  CHECK-SAME: (%[[IN:.+]]: memref<?xf32>, %[[OUT:.+]]: memref<?xf32>,
//       CHECK:   %[[PASSED:.+]] = memref.alloca()
//       CHECK:   scf.for
//       CHECK:     scf.for
//       CHECK:       vector.load %[[IN]]
//       CHECK:       math.sqrt
//       CHECK:       vector.store %{{.+}}, %[[PASSED]]
//       CHECK:     scf.for
//       CHECK:       vector.load %[[PASSED]]
//       CHECK:       vector.store %{{.+}}, %[[OUT]]
func.func @long_chain(%in: memref<?xf32>, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c8 {
    %0 = vector.load %in[%i] : memref<?xf32>, vector<8xf32>
    %1 = math.sqrt %0 : vector<8xf32>
    %2 = math.sqrt %1 : vector<8xf32>
    %3 = math.sqrt %2 : vector<8xf32>
    %4 = math.sqrt %3 : vector<8xf32>
    %5 = math.sqrt %4 : vector<8xf32>
    %6 = math.sqrt %5 : vector<8xf32>
    %7 = math.sqrt %6 : vector<8xf32>
    %8 = math.sqrt %7 : vector<8xf32>
    vector.store %8, %out[%i] : memref<?xf32>, vector<8xf32>
  } {ferrolect.independent}
  return
}

// CHECK-LABEL: @short_chain
//   CHECK-NOT:   memref.alloca
//       CHECK:   scf.for
//   CHECK-NOT:   scf.for
func.func @short_chain(%in: memref<?xf32>, %out: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %n step %c8 {
    %0 = vector.load %in[%i] : memref<?xf32>, vector<8xf32>
    %1 = arith.addf %0, %0 : vector<8xf32>
    vector.store %1, %out[%i] : memref<?xf32>, vector<8xf32>
  } {ferrolect.independent}
  return
}
