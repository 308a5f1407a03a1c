// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{has 1 operands for a tuple of 0 fields}}
  %result = graph.tuple %x : (tensor<2xf32>) -> tuple<>
  return
}

// -----

func.func @f(%x: tensor<?xf32>) {
  // expected-error @below {{field 0 is tensor<2xf32>, but its operand is tensor<?xf32>}}
  %result = graph.tuple %x : (tensor<?xf32>) -> tuple<tensor<2xf32>>
  return
}

// -----

func.func @f(%x: tensor<?x3xf32>, %shape: !dims.shape<0>) {
  // expected-error @below {{cannot reshape an extent of 3 to rank 0}}
  %result = graph.reshape %x, %shape : (tensor<?x3xf32>, !dims.shape<0>) -> tensor<f32>
  return
}

// -----

func.func @f(%t: tuple<i32>) {
  // expected-error @below {{index 1 is out of range for tuple<i32>}}
  %result = graph.tuple_get %t[1] : tuple<i32>
  return
}

// -----

func.func @f(%t: tuple<i32>) {
  // expected-error @below {{index -1 is out of range}}
  %result = graph.tuple_get %t[-1] : tuple<i32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{callee @k does not exist}}
  %result = graph.call_kernel @k(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

memref.global "private" @k : memref<2xf32>
func.func @f() {
  // expected-error @below {{callee @k is not a func.func}}
  %result = graph.call_kernel @k() : () -> tensor<2xf32>
  return
}

// -----

func.func private @k() -> memref<2xf32>
func.func @f() {
  // expected-error @below {{must write its outputs, not return them}}
  %result = graph.call_kernel @k() : () -> tensor<2xf32>
  return
}

// -----

func.func private @k(memref<2xf32>)
func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{takes 1 arguments, but is given 1 inputs and 1 outputs}}
  %result = graph.call_kernel @k(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func private @k(memref<3xf32>)
func.func @f() {
  // expected-error @below {{argument 0 of callee @k is memref<3xf32>}}
  %result = graph.call_kernel @k() : () -> tensor<2xf32>
  return
}

// -----

func.func private @k(memref<2xf64>)
func.func @f() {
  // expected-error @below {{argument 0 of callee @k is memref<2xf64>}}
  %result = graph.call_kernel @k() : () -> tensor<2xf32>
  return
}

// -----

func.func private @k(memref<2xf32, strided<[2]>>)
func.func @f() {
  // expected-error @below {{not a row-major, signless memref for tensor<2xf32>}}
  %result = graph.call_kernel @k() : () -> tensor<2xf32>
  return
}

// -----

func.func private @k(memref<?xf32>)
func.func @f() {
  // expected-error @below {{needs a !dims.shape operand for each of its 1 results with dynamic extents, but has 0}}
  %result = graph.call_kernel @k() : () -> tensor<?xf32>
  return
}

// -----

func.func private @k(memref<?xf32>)
func.func @f(%s: !dims.shape<2>) {
  // expected-error @below {{result 0 is tensor<?xf32>, but its shape operand gives tensor<?x?xf32>}}
  %result = graph.call_kernel @k(%s) : (!dims.shape<2>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%s: !dims.shape<1>, %x: tensor<2xf32>) {
  // expected-error @below {{takes its tensors first and its shapes last}}
  %result = graph.call_kernel @k(%s, %x) : (!dims.shape<1>, tensor<2xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @below {{cannot multiply rows of length 3 by columns of length 2}}
  %result = graph.matmul %x, %x : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x1x1xf32>, %y: tensor<3x1x1xf32>) {
  // expected-error @below {{cannot broadcast extents 2 and 3}}
  %result = graph.matmul %x, %y : (tensor<2x1x1xf32>, tensor<3x1x1xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%x: tensor<f32>) {
  // expected-error @below {{cannot multiply a tensor of rank 0}}
  %result = graph.matmul %x, %x : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>, %y: tensor<2xf16>) {
  // expected-error @below {{mixes f32 and f16}}
  %result = graph.matmul %x, %y : (tensor<2xf32>, tensor<2xf16>) -> tensor<f32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @below {{result is tensor<1xf32>, but the operands give tensor<f32>}}
  %result = graph.matmul %x, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @below {{axes [0, -2] are not a permutation of 2 dimensions}}
  %result = graph.permute_dims %x {axes = array<i64: 0, -2>} : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @below {{axes [0, 3] are not a permutation}}
  %result = graph.permute_dims %x {axes = array<i64: 0, 3>} : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @below {{has 1 axes for tensor<2x3xf32>}}
  %result = graph.permute_dims %x {axes = array<i64: 0>} : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%x: tensor<6x8xf32>, %shape: !dims.shape<3>) {
  // expected-error @below {{cannot reshape 48 elements to 144}}
  %result = graph.reshape %x, %shape : (tensor<6x8xf32>, !dims.shape<3>) -> tensor<6x3x8xf32>
  return
}
