// Running sums, and how many there are. It has scratch memory and a check of its own.
func.func private @scan(%in: memref<?xi32>, %sums: memref<?xi32>, %count: memref<i64>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %length = memref.dim %in, %zero : memref<?xi32>
  %room = memref.dim %sums, %zero : memref<?xi32>
  %fits = arith.cmpi eq, %length, %room : index
  cf.assert %fits, "needs a sum for each element"
  %total = memref.alloc() : memref<i32>
  %nothing = arith.constant 0 : i32
  memref.store %nothing, %total[] : memref<i32>
  scf.for %i = %zero to %length step %one {
    %before = memref.load %total[] : memref<i32>
    %element = memref.load %in[%i] : memref<?xi32>
    %after = arith.addi %before, %element : i32
    memref.store %after, %total[] : memref<i32>
    memref.store %after, %sums[%i] : memref<?xi32>
  }
  memref.dealloc %total : memref<i32>
  %number = arith.index_cast %length : index to i64
  memref.store %number, %count[] : memref<i64>
  return
}

func.func @dynamic(%x: tensor<?xui32>, %length: tensor<1xi64>) -> tuple<tensor<?xui32>, tensor<i64>> {
  %shape = dims.from_tensor %length : tensor<1xi64> -> !dims.shape<1>
  %y:2 = graph.call_kernel @scan(%x, %shape) : (tensor<?xui32>, !dims.shape<1>) -> (tensor<?xui32>, tensor<i64>)
  %both = graph.tuple %y#0, %y#1 : (tensor<?xui32>, tensor<i64>) -> tuple<tensor<?xui32>, tensor<i64>>
  return %both : tuple<tensor<?xui32>, tensor<i64>>
}

func.func private @differ(%a: memref<70xi1>, %b: memref<70xi1>, %out: memref<70xi1>) {
  linalg.map { arith.xori } ins(%a, %b : memref<70xi1>, memref<70xi1>) outs(%out : memref<70xi1>)
  return
}

func.func private @is_odd(%in: memref<70xi32>, %out: memref<70xi1>) {
  linalg.map ins(%in : memref<70xi32>) outs(%out : memref<70xi1>) (%x: i32, %old: i1) {
    %odd = arith.trunci %x : i32 to i1
    linalg.yield %odd : i1
  }
  return
}

func.func @booleans(%x: tensor<?xi32>, %mask: tensor<70xi1>) -> tensor<70xi1> {
  %odd = graph.call_kernel @is_odd(%x) : (tensor<?xi32>) -> tensor<70xi1>
  %y = graph.call_kernel @differ(%odd, %mask) : (tensor<70xi1>, tensor<70xi1>) -> tensor<70xi1>
  return %y : tensor<70xi1>
}

func.func private @square(%in: memref<4x4xf32>, %out: memref<4x4xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%out : memref<4x4xf32>)
  linalg.matmul ins(%in, %in : memref<4x4xf32>, memref<4x4xf32>) outs(%out : memref<4x4xf32>)
  return
}

// The eighth power, and the fourth, carried in a tuple.
func.func @repeated(%x: tensor<4x4xf32>) -> tuple<tensor<4x4xf32>, tensor<4x4xf32>> {
  %start = graph.tuple %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tuple<tensor<4x4xf32>, tensor<4x4xf32>>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %end = scf.for %i = %zero to %three step %one iter_args(%powers = %start) -> tuple<tensor<4x4xf32>, tensor<4x4xf32>> {
    %old = graph.tuple_get %powers[0] : tuple<tensor<4x4xf32>, tensor<4x4xf32>>
    %new = graph.call_kernel @square(%old) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %next = graph.tuple %new, %old : (tensor<4x4xf32>, tensor<4x4xf32>) -> tuple<tensor<4x4xf32>, tensor<4x4xf32>>
    scf.yield %next : tuple<tensor<4x4xf32>, tensor<4x4xf32>>
  }
  return %end : tuple<tensor<4x4xf32>, tensor<4x4xf32>>
}
