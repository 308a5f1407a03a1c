!v = tensor<?xi32>
!m = tensor<?x?xi32>

func.func @branch(%flag: i1, %x: !v) -> (!v, !v) {
  %square = graph.square %x : (!v) -> !v
  %chosen = scf.if %flag -> !v {
    %negative = graph.negative %square : (!v) -> !v
    scf.yield %negative : !v
  } else {
    scf.yield %x : !v
  }
  return %chosen, %square : !v, !v
}

// One carried tensor is computed from both, and the other is handed on as it is.
func.func @fibonacci(%count: index, %x: !v, %y: !v) -> (!v, !v) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %last:2 = scf.for %i = %zero to %count step %one iter_args(%a = %x, %b = %y) -> (!v, !v) {
    %sum = graph.add %a, %b : (!v, !v) -> !v
    scf.yield %sum, %a : !v, !v
  }
  return %last#0, %last#1 : !v, !v
}

// The carried tensor grows, and what it starts from is needed afterwards.
func.func @doubling(%limit: index, %x: !v) -> (!v, !v) {
  %zero = arith.constant 0 : index
  %start = graph.negative %x : (!v) -> !v
  %long = scf.while (%carried = %start) : (!v) -> !v {
    %length = tensor.dim %carried, %zero : !v
    %is_short = arith.cmpi ult, %length, %limit : index
    scf.condition(%is_short) %carried : !v
  } do {
  ^bb0(%short: !v):
    %negative = graph.negative %short : (!v) -> !v
    %longer = tensor.concat dim(0) %short, %negative : (!v, !v) -> !v
    scf.yield %longer : !v
  }
  return %long, %start : !v, !v
}

// The loop must not write into the tensor that each iteration starts from.
func.func @fresh_each_time(%count: index, %x: tensor<4xi32>) -> tensor<4xi32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %seven = arith.constant 7 : i32
  %base = graph.negative %x : (tensor<4xi32>) -> tensor<4xi32>
  %last = scf.for %i = %zero to %count step %one iter_args(%unused = %x) -> tensor<4xi32> {
    %marked = tensor.insert %seven into %base[%i] : tensor<4xi32>
    scf.yield %marked : tensor<4xi32>
  }
  return %last : tensor<4xi32>
}

func.func @returned(%x: !v, %number: f64) -> (!v, !v, !v, tensor<3xi16>, tensor<2xf32>, f64) {
  %y = graph.negative %x : (!v) -> !v
  %table = graph.constant dense<[1, -2, 3]> : tensor<3xi16>
  %splat = graph.constant dense<0.5> : tensor<2xf32>
  return %x, %y, %y, %table, %splat, %number : !v, !v, !v, tensor<3xi16>, tensor<2xf32>, f64
}

func.func @storage(%flags: tensor<3xi1>, %flag: i1, %x: tensor<3xi64>)
    -> (tensor<3xi1>, tensor<3xi1>, tensor<3xi48>, tensor<2xi48>) {
  %mask = graph.constant dense<[true, false, true]> : tensor<3xi1>
  %differs = graph.logical_xor %flags, %mask : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  %empty = tensor.empty() : tensor<3xi1>
  %filled = linalg.fill ins(%flag : i1) outs(%empty : tensor<3xi1>) -> tensor<3xi1>
  %narrow = graph.astype %x : (tensor<3xi64>) -> tensor<3xi48>
  %table = graph.constant dense<[-140737488355328, 5]> : tensor<2xi48>
  return %differs, %filled, %narrow, %table : tensor<3xi1>, tensor<3xi1>, tensor<3xi48>, tensor<2xi48>
}

func.func @cast(%x: !v) -> tensor<4xi32> {
  %y = tensor.cast %x : !v to tensor<4xi32>
  return %y : tensor<4xi32>
}

// A strided part of row 1 is copied down column 2.
func.func @slices(%x: !m, %offset: index, %size: index, %stride: index) -> (!v, !m) {
  %part = tensor.extract_slice %x[1, %offset] [1, %size] [1, %stride] : !m to !v
  %whole = tensor.insert_slice %part into %x[0, 2] [%size, 1] [1, 1] : !v into !m
  return %part, %whole : !v, !m
}

func.func @joined(%x: !m, %y: !m, %low: index) -> !m {
  %both = tensor.concat dim(1) %x, %y : (!m, !m) -> !m
  %padded = tensor.pad %both low[%low, 0] high[1, 2] {
  ^bb0(%row: index, %column: index):
    %value = arith.index_cast %row : index to i32
    tensor.yield %value : i32
  } : !m to !m
  return %padded : !m
}
