// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics

// test/ops/verifier.py crosses every op with every element type.

func.func @no_promotion(%a: tensor<2xf32>, %b: tensor<2xf64>) {
  // expected-error @below {{mixes f32 and f64; convert one with graph.astype}}
  %0 = graph.add %a, %b : (tensor<2xf32>, tensor<2xf64>) -> tensor<2xf64>
  return
}

// -----

func.func @signedness_is_part_of_the_type(%a: tensor<2xi8>, %b: tensor<2xui8>) {
  // expected-error @below {{mixes i8 and ui8}}
  %0 = graph.less %a, %b : (tensor<2xi8>, tensor<2xui8>) -> tensor<2xi1>
  return
}

// -----

func.func @third_operand(%a: tensor<2xf32>, %b: tensor<f32>, %c: tensor<f16>) {
  // expected-error @below {{mixes f32 and f16}}
  %0 = graph.clip %a, %b, %c : (tensor<2xf32>, tensor<f32>, tensor<f16>) -> tensor<2xf32>
  return
}

// -----

func.func @branches_of_where(%a: tensor<2xi1>, %b: tensor<2xi1>, %c: tensor<2xi8>) {
  // expected-error @below {{mixes i1 and i8}}
  %0 = graph.where %a, %b, %c : (tensor<2xi1>, tensor<2xi1>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @condition_of_where(%a: tensor<2xi8>, %b: tensor<2xi8>, %c: tensor<2xi8>) {
  // expected-error @below {{operand #0 must be tensor of i1}}
  %0 = graph.where %a, %b, %c : (tensor<2xi8>, tensor<2xi8>, tensor<2xi8>) -> tensor<2xi8>
  return
}

// -----

func.func @result_element(%a: tensor<2xf32>) {
  // expected-error @below {{result has element type f16, but the operands give f32}}
  %0 = graph.exp %a : (tensor<2xf32>) -> tensor<2xf16>
  return
}

// -----

func.func @result_of_a_comparison(%a: tensor<2xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{result #0 must be tensor of i1}}
  %0 = graph.equal %a, %b : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @extents(%a: tensor<2x3xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{cannot broadcast extents 3 and 2 in tensor<2x3xf32>, tensor<2xf32>}}
  %0 = graph.add %a, %b : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @extents_beside_an_unranked_operand(%a: tensor<3xf32>, %b: tensor<*xf32>, %c: tensor<2xf32>) {
  // expected-error @below {{cannot broadcast extents 3 and 2}}
  %0 = graph.fma %a, %b, %c : (tensor<3xf32>, tensor<*xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @empty_does_not_stretch(%a: tensor<0xf32>, %b: tensor<2xf32>) {
  // expected-error @below {{cannot broadcast extents 0 and 2}}
  %0 = graph.add %a, %b : (tensor<0xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @result_extent(%a: tensor<?xf32>, %b: tensor<3xf32>) {
  // expected-error @below {{result is tensor<4xf32>, but the operands give tensor<3xf32>}}
  %0 = graph.add %a, %b : (tensor<?xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @result_rank(%a: tensor<3xf32>) {
  // expected-error @below {{result is tensor<1x3xi8>, but the operands give tensor<3xi8>}}
  %0 = graph.astype %a : (tensor<3xf32>) -> tensor<1x3xi8>
  return
}

// -----

func.func @not_a_tensor(%a: f32) {
  // expected-error @below {{operand #0 must be tensor of}}
  %0 = graph.exp %a : (f32) -> f32
  return
}

// -----

func.func @operand_count(%a: tensor<f32>) {
  // expected-error @below {{expected 2 operands, but found 1}}
  %0 = "graph.add"(%a) : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @type_of_a_constant() {
  // expected-error @below {{all of {value, output} have same type}}
  %0 = "graph.constant"() {value = dense<1> : tensor<i8>} : () -> tensor<ui8>
  return
}
