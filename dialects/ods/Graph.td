#ifndef GRAPH_TD
#define GRAPH_TD

include "graph/Base.td"

def Graph_ConstantOp
    : Graph_Op<"constant", [ConstantLike, AlwaysSpeculatable, AllTypesMatch<["value", "output"]>]> {
  let summary = "A constant tensor";
  let description = [{
    ```mlir
    %mean = graph.constant dense<[123.675, 116.28, 103.53]> : tensor<3xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs Graph_StoredTensor:$output);
  let assemblyFormat = "attr-dict $value";
}

def Graph_TupleOp : Graph_Op<"tuple", [AlwaysSpeculatable]> {
  let summary = "Several values as one";
  let description = [{
    A tensor may have a more static type than its field.

    ```mlir
    %pair = graph.tuple %a, %b : (tensor<2xf32>, tensor<i32>) -> tuple<tensor<2xf32>, tensor<i32>>
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$fields);
  let results = (outs AnyTuple:$output);
  let hasVerifier = 1;
}

def Graph_TupleGetOp
    : Graph_Op<"tuple_get", [AlwaysSpeculatable, DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let summary = "One field of a tuple";
  let description = [{
    ```mlir
    %b = graph.tuple_get %pair[1] : tuple<tensor<2xf32>, tensor<i32>>
    ```
  }];
  let arguments = (ins AnyTuple:$tuple, I64Attr:$index);
  let results = (outs AnyType:$output);
  let assemblyFormat = "$tuple `[` $index `]` attr-dict `:` type($tuple)";
}

def Graph_CallKernelOp
    : Graph_Op<"call_kernel", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a function on memrefs as if it were one on tensors";
  let description = [{
    The callee is a `func.func` with no results. It takes a row-major memref of
    signless elements for each tensor operand, and then one for each result. It
    must write all of its outputs and nothing else.

    After the tensors comes one `!dims.shape` for each result that has a dynamic
    extent, which gives all of that result's extents.

    ```mlir
    %y = graph.call_kernel @scan(%x, %shape) : (tensor<?xf32>, !dims.shape<1>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins FlatSymbolRefAttr:$callee,
                       Variadic<AnyTypeOf<[Graph_StoredTensor, Dims_ShapeType]>>:$arguments);
  let results = (outs Variadic<Graph_StoredTensor>:$outputs);
  let assemblyFormat = "$callee `(` $arguments `)` attr-dict `:` functional-type(operands, results)";
  let hasVerifier = 1;
  let hasFolder = 0;
}

include "graph/Elementwise.td"
include "graph/Indexing.td"
include "graph/Layout.td"
include "graph/Network.td"
include "graph/Reduction.td"

#endif // GRAPH_TD
