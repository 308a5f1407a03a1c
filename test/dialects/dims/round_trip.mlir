// RUN: ferrolect-opt %s | ferrolect-opt | FileCheck %s
// RUN: ferrolect-opt %s --mlir-print-op-generic | ferrolect-opt | FileCheck %s
// RUN: ferrolect-opt %s --emit-bytecode | ferrolect-opt | FileCheck %s

// CHECK-LABEL: func.func @all(%arg0: tensor<?x3xf32>, %arg1: tensor<2xi32>, %arg2: !dims.shape<2>)
func.func @all(%x: tensor<?x3xf32>, %t: tensor<2xi32>, %s: !dims.shape<2>) {
  // CHECK-NEXT: %0 = dims.const [2, -9223372036854775808]
  %0 = dims.const [2, -9223372036854775808]
  // CHECK-NEXT: %1 = dims.const []
  %1 = dims.const []
  // CHECK-NEXT: %2 = dims.of %arg0 : tensor<?x3xf32> -> !dims.shape<2>
  %2 = dims.of %x : tensor<?x3xf32> -> !dims.shape<2>
  // CHECK-NEXT: %3 = dims.from_tensor %arg1 : tensor<2xi32> -> !dims.shape<2>
  %3 = dims.from_tensor %t : tensor<2xi32> -> !dims.shape<2>
  // CHECK-NEXT: %4 = dims.to_tensor %arg2 : !dims.shape<2> -> tensor<2xi64>
  %4 = dims.to_tensor %s : !dims.shape<2> -> tensor<2xi64>
  // CHECK-NEXT: %5 = dims.concat %0, %1, %2 : !dims.shape<2>, !dims.shape<0>, !dims.shape<2>
  %5 = dims.concat %0, %1, %2 : !dims.shape<2>, !dims.shape<0>, !dims.shape<2>
  // CHECK-NEXT: %6 = dims.slice %5[1 to 3] : !dims.shape<4>
  %6 = dims.slice %5[1 to 3] : !dims.shape<4>
  // CHECK-NEXT: %7 = dims.ceil_divide %6, %arg2 : !dims.shape<2>
  %7 = dims.ceil_divide %6, %s : !dims.shape<2>
  return
}
