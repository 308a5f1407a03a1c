// Ops that read or write where a tensor of indices says. A negative index counts from the end,
// and one that is out of range is an error.

def Graph_IndexTensor : Graph_TensorOf<[I32, I64], "i32 or i64">;

class Graph_GatherOp<string mnemonic, dag attributes, string what> : Graph_RuledOp<mnemonic, what> {
  let arguments = !con((ins Graph_StoredTensor:$input, Graph_IndexTensor:$indices), attributes);
  let results = (outs Graph_StoredTensor:$output);
}

def Graph_TakeOp
    : Graph_GatherOp<"take", (ins Graph_IntegerOr<"0">:$axis), "Picks slices along an axis, as `numpy.take`"> {
  let description = [{
    The dimensions of `indices` take the place of `axis`. A negative index counts
    from the end. One that is out of range is an error, here as in every gather
    and scatter.

    ```mlir
    %y = graph.take %table, %ids : (tensor<1000x64xf32>, tensor<?x?xi64>) -> tensor<?x?x64xf32>
    ```
  }];
}

def Graph_GatherElementsOp
    : Graph_GatherOp<"gather_elements", (ins Graph_IntegerOr<"0">:$axis), "Picks elements along an axis"> {
  let description = [{
    For an `axis` of 1, `output[i, j] = input[i, indices[i, j]]`. `indices` has the
    input's rank and, along the other axes, no greater extents.

    ```mlir
    %y = graph.gather_elements %x, %i {axis = 1} : (tensor<2x5xf32>, tensor<2x3xi64>) -> tensor<2x3xf32>
    ```
  }];
}

def Graph_GatherNdOp
    : Graph_GatherOp<"gather_nd", (ins Graph_IntegerOr<"0">:$batch_dims), "Picks slices by tuples of indices"> {
  let description = [{
    The operands share their first `batch_dims` extents. The last dimension of
    `indices`, which must be static, holds an index for each of the input's next
    dimensions.

    ```mlir
    %y = graph.gather_nd %x, %i : (tensor<4x5x6xf32>, tensor<7x2xi64>) -> tensor<7x6xf32>
    ```
  }];
}

def Graph_ScatterReduction : Graph_Enum<"ScatterReduction", "how an update meets the element that is there",
                                        ["update", "add", "mul", "max", "min"]>;
def Graph_ScatterReductionAttr : EnumAttr<Graph_Dialect, Graph_ScatterReduction, "reduction">;

class Graph_ScatterOp<string mnemonic, dag attributes, string what> : Graph_RuledOp<mnemonic, what> {
  let arguments = !con((ins Graph_Tensor:$input, Graph_IndexTensor:$indices, Graph_Tensor:$updates,
                            Graph_ScatterReductionAttr:$reduction), attributes);
  let results = (outs Graph_Tensor:$output);
  let assemblyFormat = "`` $reduction operands attr-dict `:` functional-type(operands, results)";
}

def Graph_ScatterElementsOp : Graph_ScatterOp<"scatter_elements", (ins Graph_IntegerOr<"0">:$axis),
    "The input, with `updates` put where `gather_elements` would read them"> {
  let description = [{
    Updates apply in row-major order, so with `update` the last one for an element
    wins. On `i1`, `add` and `max` are "or", and `mul` and `min` are "and".

    ```mlir
    %y = graph.scatter_elements add %x, %i, %updates {axis = 1}
        : (tensor<2x5xf32>, tensor<2x3xi64>, tensor<2x3xf32>) -> tensor<2x5xf32>
    ```
  }];
}

def Graph_ScatterNdOp : Graph_ScatterOp<"scatter_nd", (ins),
    "The input, with `updates` put where `gather_nd` would read them"> {
  let description = [{
    Updates apply as in `graph.scatter_elements`.

    ```mlir
    %y = graph.scatter_nd update %x, %i, %updates
        : (tensor<4x5x6xf32>, tensor<7x2xi64>, tensor<7x6xf32>) -> tensor<4x5x6xf32>
    ```
  }];
}
