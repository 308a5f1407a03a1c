// Ops that combine the elements along some axes.

class Graph_ReduceOp<string mnemonic, Type type, string what>
    : Graph_RuledOp<mnemonic, what>, RustFamily<"Reduce"> {
  let description = [{
    These reduce along `axes`, or along all if that attribute is absent; an empty
    array reduces along none. With `keepdims` those dimensions stay, with extent 1.
    Elements may be combined in any order, and f16 and bf16 are combined in f32.

    ```mlir
    %y = graph.sum %x {axes = array<i64: -1>, keepdims} : (tensor<?x3xf32>) -> tensor<?x1xf32>
    ```
  }];
  let arguments = (ins type:$input, Graph_OptionalIntegers:$axes, UnitAttr:$keepdims);
  let results = (outs type:$output);
}

def Graph_SumOp : Graph_ReduceOp<"sum", Graph_NumberTensor, "The sum, which is 0 for no elements; integers wrap">;
def Graph_ProdOp : Graph_ReduceOp<"prod", Graph_NumberTensor,
    "The product, which is 1 for no elements; integers wrap">;
def Graph_MaxOp : Graph_ReduceOp<"max", Graph_Tensor,
    "The largest; NaN if any is, and the type's least value for no elements">;
def Graph_MinOp : Graph_ReduceOp<"min", Graph_Tensor,
    "The smallest; NaN if any is, and the type's greatest value for no elements">;
def Graph_MeanOp : Graph_ReduceOp<"mean", Graph_NumberTensor,
    "The sum over the count, as `graph.divide` gives it; integers are summed in 64 bits">;
def Graph_VarianceOp : Graph_ReduceOp<"variance", Graph_FloatTensor, "The mean squared distance from the mean">;

class Graph_SearchOp<string mnemonic, string what> : Graph_RuledOp<mnemonic, what>, RustFamily<"Search"> {
  let description = [{
    These give the first such index along `axis`, or the last with
    `select_last_index`. A NaN beats every number. The axis must not be empty.

    ```mlir
    %label = graph.argmax %logits {axis = 1} : (tensor<?x1000xf32>) -> tensor<?xi64>
    ```
  }];
  let arguments = (ins Graph_Tensor:$input, Graph_IntegerOr<"-1">:$axis, UnitAttr:$keepdims,
                       UnitAttr:$select_last_index);
  let results = (outs Graph_TensorOf<[I64], "i64">:$output);
}

def Graph_ArgmaxOp : Graph_SearchOp<"argmax", "The index of the largest element">;
def Graph_ArgminOp : Graph_SearchOp<"argmin", "The index of the smallest element">;

class Graph_ScanOp<string mnemonic, string what> : Graph_RuledOp<mnemonic, what>, RustFamily<"Scan"> {
  let description = [{
    Each element of the result combines the input's up to its own position along
    `axis`, leaving out its own if `exclusive`, and starting from the end if
    `reverse`. They may be combined in any order, and f16 and bf16 are combined in f32.

    ```mlir
    %y = graph.cumsum %x {axis = 1, exclusive} : (tensor<2x?xi64>) -> tensor<2x?xi64>
    ```
  }];
  let arguments = (ins Graph_NumberTensor:$input, Graph_IntegerOr<"-1">:$axis, UnitAttr:$exclusive,
                       UnitAttr:$reverse);
  let results = (outs Graph_NumberTensor:$output);
}

def Graph_CumsumOp : Graph_ScanOp<"cumsum", "The running sum">;
def Graph_CumprodOp : Graph_ScanOp<"cumprod", "The running product">;

def Graph_TopkOp : Graph_RuledOp<"topk", "The `k` largest elements along an axis, in order, and their indices"> {
  let description = [{
    With `smallest` it gives the smallest instead. Equal elements keep their order,
    and a NaN is above every number. `k` is from 0 to the axis's extent.

    ```mlir
    %values, %indices = graph.topk %x, %k
        : (tensor<?x1000xf32>, !dims.shape<1>) -> (tensor<?x5xf32>, tensor<?x5xi64>)
    ```
  }];
  let arguments = (ins Graph_NumberTensor:$input, Dims_ShapeOf<1>:$k, Graph_IntegerOr<"-1">:$axis,
                       UnitAttr:$smallest);
  let results = (outs Graph_NumberTensor:$values, Graph_TensorOf<[I64], "i64">:$indices);
  let hasFolder = 0;
}
