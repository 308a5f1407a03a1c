// Ops that rearrange, cut, join and repeat tensors.

def Graph_BroadcastToOp : Graph_Op<"broadcast_to"> {
  let summary = "Repeats a tensor along its dimensions of extent 1, and along new leading ones";
  let description = [{
    ```mlir
    %y = graph.broadcast_to %x, %shape : (tensor<1x3xf32>, !dims.shape<3>) -> tensor<?x?x3xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeType:$shape);
  let results = (outs Graph_StoredTensor:$output);
  let hasVerifier = 1;
}

def Graph_PermuteDimsOp : Graph_Op<"permute_dims"> {
  let summary = "Reorders the dimensions of a tensor";
  let description = [{
    Dimension `i` of the result is dimension `axes[i]` of the input. A negative
    axis counts from the end. With no `axes` the dimensions are reversed.

    ```mlir
    %y = graph.permute_dims %x {axes = array<i64: 0, 2, 1>} : (tensor<8x2x3xf32>) -> tensor<8x3x2xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Graph_OptionalIntegers:$axes);
  let results = (outs Graph_StoredTensor:$output);
  let hasVerifier = 1;
  let hasCanonicalizeMethod = 1;
}

def Graph_ReshapeOp : Graph_RuledOp<"reshape", "The same elements in row-major order, with other extents"> {
  let description = [{
    One entry of `shape` may be -1, which stands for the extent that keeps the
    number of elements; no other may then be 0.

    ```mlir
    %y = graph.reshape %x, %shape : (tensor<?x6xf32>, !dims.shape<3>) -> tensor<?x2x3xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeType:$shape);
  let results = (outs Graph_StoredTensor:$output);
  let hasCanonicalizeMethod = 1;
}

class Graph_UnitAxesOp<string mnemonic, string what>
    : Graph_RuledOp<mnemonic, what>, RustFamily<"UnitAxes"> {
  let arguments = (ins Graph_StoredTensor:$input, DenseI64ArrayAttr:$axes);
  let results = (outs Graph_StoredTensor:$output);
}

def Graph_ExpandDimsOp : Graph_UnitAxesOp<"expand_dims", "Inserts dimensions of extent 1"> {
  let description = [{
    `axes` are their positions in the result.

    ```mlir
    %y = graph.expand_dims %x {axes = array<i64: 0, -1>} : (tensor<3xf32>) -> tensor<1x3x1xf32>
    ```
  }];
}

def Graph_SqueezeOp : Graph_UnitAxesOp<"squeeze", "Removes dimensions, whose extents must be 1"> {
  let description = [{
    ```mlir
    %y = graph.squeeze %x {axes = array<i64: 0>} : (tensor<1x3x1xf32>) -> tensor<3x1xf32>
    ```
  }];
}

def Graph_ConcatOp : Graph_RuledOp<"concat", "Joins one or more tensors along an axis"> {
  let description = [{
    Their other extents must be equal.

    ```mlir
    %y = graph.concat %a, %b {axis = 1} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
    ```
  }];
  let arguments = (ins Variadic<Graph_StoredTensor>:$inputs, Graph_IntegerOr<"0">:$axis);
  let results = (outs Graph_StoredTensor:$output);
}

def Graph_SplitOp : Graph_CompositeOp<"split", "Cuts a tensor into parts along an axis"> {
  let description = [{
    `sizes` has the extent of each result, and must add up to the input's.

    ```mlir
    %a, %b = graph.split %x, %sizes {axis = 1}
        : (tensor<2x7xf32>, !dims.shape<2>) -> (tensor<2x3xf32>, tensor<2x4xf32>)
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeType:$sizes, Graph_IntegerOr<"0">:$axis);
  let results = (outs Variadic<Graph_StoredTensor>:$outputs);
}

def Graph_StridedSliceOp : Graph_RuledOp<"strided_slice", "NumPy's `x[begin:end:strides]` along some axes"> {
  let description = [{
    The three shapes have an entry for each of `axes`, which default to the
    leading ones. A negative `begin` or `end` counts from the end, and both are
    then clamped, so the least and greatest `i64` stand for an open end. A stride
    may be negative but not 0.

    ```mlir
    %y = graph.strided_slice %x, %begin, %end, %strides {axes = array<i64: 1>}
        : (tensor<2x9xf32>, !dims.shape<1>, !dims.shape<1>, !dims.shape<1>) -> tensor<2x?xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeType:$begin, Dims_ShapeType:$end,
                       Dims_ShapeType:$strides, Graph_OptionalIntegers:$axes);
  let results = (outs Graph_StoredTensor:$output);
}

def Graph_FlipOp : Graph_RuledOp<"flip", "Reverses the order along `axes`, or along all"> {
  let description = [{
    ```mlir
    %y = graph.flip %x {axes = array<i64: -1>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Graph_OptionalIntegers:$axes);
  let results = (outs Graph_StoredTensor:$output);
}

def Graph_PadMode : Graph_Enum<"PadMode", "what padding holds", ["constant", "reflect", "edge", "wrap"]>;
def Graph_PadModeAttr : EnumAttr<Graph_Dialect, Graph_PadMode, "pad_mode">;

def Graph_PadOp : Graph_RuledOp<"pad", "Adds elements before and after each dimension, as `numpy.pad`"> {
  let description = [{
    `before` and `after` have an entry for every dimension. A negative one crops,
    and padding repeats only what is left. `value`, of rank 0, is for the mode
    `constant` and defaults to 0. The other modes cannot pad an empty dimension.

    ```mlir
    %y = graph.pad reflect %x, %before, %after
        : (tensor<2x3xf32>, !dims.shape<2>, !dims.shape<2>) -> tensor<2x7xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeType:$before, Dims_ShapeType:$after,
                       Optional<Graph_StoredTensor>:$value, Graph_PadModeAttr:$mode);
  let results = (outs Graph_StoredTensor:$output);
  let assemblyFormat = "`` $mode operands attr-dict `:` functional-type(operands, results)";
}

def Graph_TileOp : Graph_RuledOp<"tile", "Repeats the whole tensor along each dimension"> {
  let description = [{
    `repeats` has an entry for every dimension.

    ```mlir
    %y = graph.tile %x, %repeats : (tensor<2x3xf32>, !dims.shape<2>) -> tensor<4x9xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeType:$repeats);
  let results = (outs Graph_StoredTensor:$output);
}

def Graph_ArangeOp : Graph_RuledOp<"arange", "A tensor in which each element is its own index along `axis`"> {
  let description = [{
    The index becomes the result's element type as by `graph.astype`.

    ```mlir
    %positions = graph.arange %shape {axis = 1} : (!dims.shape<2>) -> tensor<1x?xi64>
    ```
  }];
  let arguments = (ins Dims_ShapeType:$shape, Graph_IntegerOr<"0">:$axis);
  let results = (outs Graph_NumberTensor:$output);
}
