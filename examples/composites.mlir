// A graph that has been matched for a backend "npu". The kernel between the two halves belongs to
// the host, so `ferrolect-opt --graph-merge-composites` makes two regions: {%scaled} and
// {%rescaled, %sum}. `ferrolect run` takes the file before or after that.

!row = tensor<8xf32>

func.func private @halve(%x: !row) -> !row attributes {graph.composite = "npu.scale"} {
  %half = graph.constant dense<0.5> : tensor<f32>
  %y = graph.multiply %x, %half : (!row, tensor<f32>) -> !row
  return %y : !row
}

func.func private @add_relu(%x: !row, %y: !row) -> !row attributes {graph.composite = "npu.add_relu"} {
  %sum = graph.add %x, %y : (!row, !row) -> !row
  %z = graph.relu %sum : (!row) -> !row
  return %z : !row
}

// A kernel takes its inputs, and then the outputs that it fills.
func.func private @reverse(%in: memref<8xf32>, %out: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %element = affine.load %in[7 - %i] : memref<8xf32>
    affine.store %element, %out[%i] : memref<8xf32>
  }
  return
}

func.func @main(%x: !row) -> !row {
  %scaled = func.call @halve(%x) : (!row) -> !row
  %reversed = graph.call_kernel @reverse(%scaled) : (!row) -> !row
  %both = graph.tuple %x, %reversed : (!row, !row) -> tuple<!row, !row>
  %second = graph.tuple_get %both[1] : tuple<!row, !row>
  %rescaled = func.call @halve(%second) : (!row) -> !row
  %sum = func.call @add_relu(%scaled, %rescaled) : (!row, !row) -> !row
  return %sum : !row
}
