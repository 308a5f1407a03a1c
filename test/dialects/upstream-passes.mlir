// MLIR's own passes on our ops, and our ops among MLIR's.
// RUN: ferrolect-opt %s --canonicalize | FileCheck %s --check-prefix=CANONICALIZE
// RUN: ferrolect-opt %s --cse | FileCheck %s --check-prefix=CSE
// RUN: ferrolect-opt %s --sccp | FileCheck %s --check-prefix=SCCP
// RUN: ferrolect-opt %s --symbol-dce | FileCheck %s --check-prefix=DCE
// RUN: ferrolect-opt %s --inline | FileCheck %s --check-prefix=INLINE
// RUN: ferrolect-opt %s --ferrolect-to-linalg | mlir-opt | FileCheck %s --check-prefix=LINALG
// RUN: ferrolect-opt %s -o %t
// RUN: ferrolect-opt %s --emit-bytecode | ferrolect-opt | diff %t -
// RUN: ferrolect-opt %s --mlir-print-op-generic | ferrolect-opt | diff %t -

!small = tensor<1x2x2x1xf32>
!large = tensor<1x4x4x1xf32>

// DCE-NOT: @unused
// DCE: func.func private @enlarge
func.func private @unused(%x: !small) -> !small {
  %y = graph.exp %x : (!small) -> !small
  return %y : !small
}

func.func private @enlarge(%x: !small, %scale: !dims.shape<4>) -> !large {
  %offset = dims.const [0, 0]
  %border = dims.const [1, 1]
  %y = image.resize nearest %x, %scale, %offset, %border : !small -> !large
  %z = graph.abs %y : (!large) -> !large
  return %z : !large
}

// INLINE-LABEL: @calls
// INLINE-NOT: call
// INLINE: image.resize nearest %arg0
// INLINE-NEXT: graph.abs
func.func @calls(%x: !small) -> !large {
  %scale = dims.const [2, 1, 2, 1]
  %y = call @enlarge(%x, %scale) : (!small, !dims.shape<4>) -> !large
  return %y : !large
}

// CSE-LABEL: @repeats
// CSE: %[[ONCE:.*]] = image.resize bilinear
// CSE-NEXT: %[[OTHER:.*]] = image.resize nearest
// CSE-NEXT: %[[SUM:.*]] = graph.add %[[ONCE]], %[[OTHER]]
// CSE-NEXT: return %[[SUM]], %[[SUM]]
func.func @repeats(%x: !small) -> (!large, !large) {
  %scale = dims.const [2, 1, 2, 1]
  %offset = dims.const [0, 0]
  %border = dims.const [1, 1]
  %same_border = dims.const [1, 1]
  %a = image.resize bilinear %x, %scale, %offset, %border : !small -> !large
  %b = image.resize bilinear %x, %scale, %offset, %same_border : !small -> !large
  %c = image.resize nearest %x, %scale, %offset, %border : !small -> !large
  %first = graph.add %a, %c : (!large, !large) -> !large
  %second = graph.add %b, %c : (!large, !large) -> !large
  return %first, %second : !large, !large
}

// CANONICALIZE-LABEL: @mixed_constants
// CANONICALIZE-NEXT: %[[SEVEN:.*]] = arith.constant 7 : i32
// CANONICALIZE-NEXT: return %[[SEVEN]]
func.func @mixed_constants(%x: tensor<2xi32>) -> i32 {
  %dead = graph.negative %x : (tensor<2xi32>) -> tensor<2xi32>
  %ours = graph.constant dense<[1, 2]> : tensor<2xi32>
  %theirs = arith.constant dense<5> : tensor<2xi32>
  %sum = graph.add %ours, %theirs : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %one = arith.constant 1 : index
  %last = tensor.extract %sum[%one] : tensor<2xi32>
  return %last : i32
}

// Only -sccp sees that the value stays 1 around the loop.
// SCCP-LABEL: @constant_in_a_loop
// SCCP: %[[ONE:.*]] = {{.*}}constant dense<1> : tensor<2xi32>
// SCCP-NOT: graph.square
// SCCP: return %[[ONE]]
func.func @constant_in_a_loop(%count: index, %step: index) -> tensor<2xi32> {
  %one = graph.constant dense<1> : tensor<2xi32>
  %last = scf.for %i = %step to %count step %step iter_args(%x = %one) -> tensor<2xi32> {
    %square = graph.square %x : (tensor<2xi32>) -> tensor<2xi32>
    scf.yield %square : tensor<2xi32>
  }
  return %last : tensor<2xi32>
}

// LINALG-LABEL: @in_control_flow(%arg0: tensor<?xi8> {graph.unsigned}
// LINALG: scf.for {{.*}} -> (tensor<?xi8>)
// LINALG: scf.if {{.*}} -> (tensor<?xi8>)
// LINALG: tensor.insert
// LINALG: linalg.generic
// LINALG: arith.maxui
func.func @in_control_flow(%x: tensor<?xui8>, %floor: tensor<ui8>, %flag: i1) -> tensor<?xui8> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = tensor.dim %x, %zero : tensor<?xui8>
  %last = scf.for %i = %zero to %count step %one iter_args(%now = %x) -> tensor<?xui8> {
    %next = scf.if %flag -> tensor<?xui8> {
      %first = tensor.extract %now[%zero] : tensor<?xui8>
      %spread = tensor.insert %first into %now[%i] : tensor<?xui8>
      %raised = graph.maximum %spread, %floor : (tensor<?xui8>, tensor<ui8>) -> tensor<?xui8>
      scf.yield %raised : tensor<?xui8>
    } else {
      scf.yield %now : tensor<?xui8>
    }
    scf.yield %next : tensor<?xui8>
  }
  return %last : tensor<?xui8>
}
