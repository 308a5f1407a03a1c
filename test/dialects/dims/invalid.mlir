// RUN: ferrolect-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a shape has 0 to 1024 entries, not -1}}
func.func private @negative_length(!dims.shape<-1>)

// -----

func.func @of_wrong_rank(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{gives 3 extents for tensor<2x3xf32>}}
  %0 = dims.of %x : tensor<2x3xf32> -> !dims.shape<3>
  return
}

// -----

func.func @from_matrix(%t: tensor<1x2xi64>) {
  // expected-error @+1 {{tensor<1x2xi64> does not hold 2 entries in one dimension}}
  %0 = dims.from_tensor %t : tensor<1x2xi64> -> !dims.shape<2>
  return
}

// -----

func.func @to_longer_tensor(%s: !dims.shape<2>) {
  // expected-error @+1 {{tensor<3xi64> does not hold 2 entries}}
  %0 = dims.to_tensor %s : !dims.shape<2> -> tensor<3xi64>
  return
}

// -----

func.func @slice_past_the_end(%s: !dims.shape<2>) {
  // expected-error @+1 {{cannot take entries 1 to 3 of 2}}
  %0 = dims.slice %s[1 to 3] : !dims.shape<2>
  return
}

// -----

func.func @slice_backwards(%s: !dims.shape<2>) {
  // expected-error @+1 {{cannot take entries 2 to 1 of 2}}
  %0 = dims.slice %s[2 to 1] : !dims.shape<2>
  return
}

// -----

func.func @concat_too_long(%s: !dims.shape<600>) {
  // expected-error @+1 {{a shape has 0 to 1024 entries, not 1200}}
  %0 = dims.concat %s, %s : !dims.shape<600>, !dims.shape<600>
  return
}

// -----

func.func @lengths_differ(%a: !dims.shape<1>, %b: !dims.shape<2>) {
  // expected-error @+1 {{requires the same type}}
  %0 = "dims.add"(%a, %b) : (!dims.shape<1>, !dims.shape<2>) -> !dims.shape<1>
  return
}

// -----

func.func @overflow_through_other_ops(%x: tensor<?x4294967296xi8>) {
  %0 = dims.of %x : tensor<?x4294967296xi8> -> !dims.shape<2>
  // expected-error @+1 {{overflows: 4294967296 * 4294967296}}
  %1 = dims.multiply %0, %0 : !dims.shape<2>
  return
}

// -----

func.func @unknown_by_zero(%s: !dims.shape<1>) {
  %zero = dims.const [0]
  // expected-error @+1 {{divides ? by zero}}
  %0 = dims.floor_mod %s, %zero : !dims.shape<1>
  return
}
