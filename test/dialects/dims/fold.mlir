// RUN: ferrolect-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @scale_from_static_extents(
// CHECK-NEXT: %0 = dims.const [448, 2160]
// CHECK-NEXT: return %0
func.func @scale_from_static_extents(%x: tensor<?x1080x?x3xf32>) -> !dims.shape<2> {
  %extents = dims.of %x : tensor<?x1080x?x3xf32> -> !dims.shape<4>
  %height = dims.slice %extents[1 to 2] : !dims.shape<4>
  %target = dims.const [224]
  %ratio = dims.concat %target, %height : !dims.shape<1>, !dims.shape<1>
  %scale = dims.add %ratio, %ratio : !dims.shape<2>
  return %scale : !dims.shape<2>
}

// CHECK-LABEL: @through_tensors(
// CHECK-NEXT: arith.constant dense<[-4, 1]> : tensor<2xi64>
// CHECK-NEXT: return
func.func @through_tensors() -> tensor<2xi64> {
  %t = graph.constant dense<-7> : tensor<2xi32>
  %a = dims.from_tensor %t : tensor<2xi32> -> !dims.shape<2>
  %b = dims.const [2, -4]
  %q = dims.floor_divide %a, %b : !dims.shape<2>
  %r = dims.to_tensor %q : !dims.shape<2> -> tensor<2xi64>
  return %r : tensor<2xi64>
}

// CHECK-LABEL: @identities(
// CHECK-NEXT: return %arg0
func.func @identities(%s: !dims.shape<2>) -> !dims.shape<2> {
  %zero = dims.const [0, 0]
  %one = dims.const [1, 1]
  %none = dims.const []
  %0 = dims.add %zero, %s : !dims.shape<2>
  %1 = dims.subtract %0, %zero : !dims.shape<2>
  %2 = dims.multiply %one, %1 : !dims.shape<2>
  %3 = dims.ceil_divide %2, %one : !dims.shape<2>
  %4 = dims.maximum %3, %3 : !dims.shape<2>
  %5 = dims.concat %none, %4 : !dims.shape<0>, !dims.shape<2>
  %6 = dims.slice %5[0 to 2] : !dims.shape<2>
  %7 = dims.to_tensor %6 : !dims.shape<2> -> tensor<2xi64>
  %8 = dims.from_tensor %7 : tensor<2xi64> -> !dims.shape<2>
  return %8 : !dims.shape<2>
}

// CHECK-LABEL: @no_identities(
// CHECK: dims.subtract
// CHECK: dims.floor_divide
// CHECK: dims.add
func.func @no_identities(%s: !dims.shape<2>) -> !dims.shape<2> {
  %zero = dims.const [0, 0]
  %one = dims.const [1, 1]
  %mixed = dims.const [0, 1]
  %0 = dims.subtract %zero, %s : !dims.shape<2>
  %1 = dims.floor_divide %one, %0 : !dims.shape<2>
  %2 = dims.add %1, %mixed : !dims.shape<2>
  return %2 : !dims.shape<2>
}
