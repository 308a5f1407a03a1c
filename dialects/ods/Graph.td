#ifndef GRAPH_TD
#define GRAPH_TD

include "Dims.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/SymbolInterfaces.td"

def Graph_Dialect : Dialect, RustInliner {
  let name = "graph";
  let cppNamespace = "::ferrolect::graph";
  let summary = "Tensor ops with NumPy's broadcasting and values";
  let description = [{
    Ops carry the names that TVM Relax gives them. Operands share one element
    type, since nothing is promoted. Signless integers are signed.
  }];
  let dependentDialects = ["::ferrolect::dims::DimsDialect"];
  let hasConstantMaterializer = 1;
}

defvar Graph_Integers = [I8, I16, I32, I64, UI8, UI16, UI32, UI64];
defvar Graph_Floats = [F16, BF16, F32, F64];

class Graph_TensorOf<list<Type> elements, string what>
    : TensorOf<[AnyTypeOf<elements>], [], "tensor"> {
  let summary = "tensor of " # what;
}

def Graph_BoolTensor : Graph_TensorOf<[I1], "i1">;
def Graph_IntegerTensor : Graph_TensorOf<Graph_Integers, "8- to 64-bit integers">;
def Graph_BitTensor : Graph_TensorOf<[I1] # Graph_Integers, "i1 or 8- to 64-bit integers">;
def Graph_FloatTensor : Graph_TensorOf<Graph_Floats, "f16, bf16, f32 or f64">;
def Graph_NumberTensor : Graph_TensorOf<Graph_Integers # Graph_Floats, "integers or floats">;
def Graph_Tensor : Graph_TensorOf<[I1] # Graph_Integers # Graph_Floats, "i1, integers or floats">;
// i48 is TOSA's accumulator. It can be made, moved and converted, but has no arithmetic.
def Graph_StoredTensor
    : Graph_TensorOf<[I1, I<48>] # Graph_Integers # Graph_Floats, "i1, integers (i48 too) or floats">;

// Not `Pure`: dynamic shapes that do not broadcast are an error at run time.
class Graph_Op<string mnemonic, list<Trait> traits = []>
    : Op<Graph_Dialect, mnemonic, traits # [NoMemoryEffect]> {
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let hasFolder = 1;
}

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
  let arguments = (ins Graph_StoredTensor:$input, OptionalAttr<DenseI64ArrayAttr>:$axes);
  let results = (outs Graph_StoredTensor:$output);
  let hasVerifier = 1;
}

def Graph_MatmulOp : Graph_Op<"matmul"> {
  let summary = "The matrix product, as `numpy.matmul`";
  let description = [{
    The last two dimensions are the matrices, and those before them broadcast.
    An operand of rank 1 is a row on the left or a column on the right, and adds
    no dimension to the result. Integers wrap. f16 and bf16 are summed in f32.
    The sum may be taken in any order, and with fused multiply-adds.

    ```mlir
    %y = graph.matmul %x, %w : (tensor<8x2x3xf32>, tensor<3x4xf32>) -> tensor<8x2x4xf32>
    ```
  }];
  let arguments = (ins Graph_NumberTensor:$lhs, Graph_NumberTensor:$rhs);
  let results = (outs Graph_NumberTensor:$output);
  let hasVerifier = 1;
  let hasFolder = 0;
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

//===----------------------------------------------------------------------===//
// Elementwise ops. Their scalar functions are in graph/functions.rs.
//===----------------------------------------------------------------------===//

class Graph_ElementwiseOp<string mnemonic, dag inputs, Type output, string what>
    : Graph_Op<mnemonic>, RustFamily<"Elementwise"> {
  let summary = what;
  let arguments = inputs;
  let results = (outs output:$output);
  let hasVerifier = 1;
}

class Graph_UnaryOp<string mnemonic, Type type, string what>
    : Graph_ElementwiseOp<mnemonic, (ins type:$x), type, what>;
class Graph_BinaryOp<string mnemonic, Type type, string what>
    : Graph_ElementwiseOp<mnemonic, (ins type:$lhs, type:$rhs), type, what>;
class Graph_ComparisonOp<string mnemonic, string what>
    : Graph_ElementwiseOp<mnemonic, (ins Graph_Tensor:$lhs, Graph_Tensor:$rhs), Graph_BoolTensor, what>;
class Graph_TestOp<string mnemonic, string what>
    : Graph_ElementwiseOp<mnemonic, (ins Graph_Tensor:$x), Graph_BoolTensor, what>;

def Graph_AddOp : Graph_BinaryOp<"add", Graph_NumberTensor, "The sum; integers wrap">;
def Graph_SubtractOp : Graph_BinaryOp<"subtract", Graph_NumberTensor, "The difference; integers wrap">;
def Graph_MultiplyOp : Graph_BinaryOp<"multiply", Graph_NumberTensor, "The product; integers wrap">;
def Graph_DivideOp : Graph_BinaryOp<"divide", Graph_NumberTensor,
    "The quotient; integers truncate, and give 0 for a divisor of 0">;
def Graph_FloorDivideOp : Graph_BinaryOp<"floor_divide", Graph_NumberTensor,
    "The quotient rounded down; integers give 0 for a divisor of 0">;
def Graph_ModOp : Graph_BinaryOp<"mod", Graph_NumberTensor, "The remainder with the dividend's sign">;
def Graph_FloorModOp : Graph_BinaryOp<"floor_mod", Graph_NumberTensor,
    "The remainder with the divisor's sign">;
def Graph_PowerOp : Graph_BinaryOp<"power", Graph_NumberTensor, "`lhs` raised to `rhs`">;
def Graph_MaximumOp : Graph_BinaryOp<"maximum", Graph_NumberTensor,
    "The larger; NaN if either is, and -0 is below +0">;
def Graph_MinimumOp : Graph_BinaryOp<"minimum", Graph_NumberTensor,
    "The smaller; NaN if either is, and -0 is below +0">;
def Graph_Atan2Op : Graph_BinaryOp<"atan2", Graph_FloatTensor, "The angle of the point (`rhs`, `lhs`)">;
def Graph_LogAddExpOp : Graph_BinaryOp<"log_add_exp", Graph_FloatTensor,
    "`log(exp(lhs) + exp(rhs))`, with no overflow on the way">;
def Graph_BitwiseAndOp : Graph_BinaryOp<"bitwise_and", Graph_BitTensor, "The bits set in both">;
def Graph_BitwiseOrOp : Graph_BinaryOp<"bitwise_or", Graph_BitTensor, "The bits set in either">;
def Graph_BitwiseXorOp : Graph_BinaryOp<"bitwise_xor", Graph_BitTensor, "The bits set in exactly one">;
def Graph_LeftShiftOp : Graph_BinaryOp<"left_shift", Graph_IntegerTensor,
    "`lhs` shifted left; 0 for an amount that is negative or too large">;
def Graph_RightShiftOp : Graph_BinaryOp<"right_shift", Graph_IntegerTensor,
    "`lhs` shifted right; an amount that is negative or too large leaves only the sign">;
def Graph_LogicalAndOp : Graph_BinaryOp<"logical_and", Graph_BoolTensor, "Whether both hold">;
def Graph_LogicalOrOp : Graph_BinaryOp<"logical_or", Graph_BoolTensor, "Whether either holds">;
def Graph_LogicalXorOp : Graph_BinaryOp<"logical_xor", Graph_BoolTensor, "Whether exactly one holds">;

def Graph_EqualOp : Graph_ComparisonOp<"equal", "`lhs == rhs`">;
def Graph_NotEqualOp : Graph_ComparisonOp<"not_equal", "`lhs != rhs`; true for a NaN">;
def Graph_GreaterOp : Graph_ComparisonOp<"greater", "`lhs > rhs`">;
def Graph_GreaterEqualOp : Graph_ComparisonOp<"greater_equal", "`lhs >= rhs`">;
def Graph_LessOp : Graph_ComparisonOp<"less", "`lhs < rhs`">;
def Graph_LessEqualOp : Graph_ComparisonOp<"less_equal", "`lhs <= rhs`">;

def Graph_AbsOp : Graph_UnaryOp<"abs", Graph_NumberTensor, "The magnitude">;
def Graph_NegativeOp : Graph_UnaryOp<"negative", Graph_NumberTensor, "`-x`; integers wrap">;
def Graph_SignOp : Graph_UnaryOp<"sign", Graph_NumberTensor, "-1, 0 or 1; NaN for a NaN">;
def Graph_ReluOp : Graph_UnaryOp<"relu", Graph_NumberTensor, "`maximum(x, 0)`">;
def Graph_SquareOp : Graph_UnaryOp<"square", Graph_NumberTensor, "`x * x`">;
def Graph_FloorOp : Graph_UnaryOp<"floor", Graph_NumberTensor, "Rounds down">;
def Graph_CeilOp : Graph_UnaryOp<"ceil", Graph_NumberTensor, "Rounds up">;
def Graph_TruncOp : Graph_UnaryOp<"trunc", Graph_NumberTensor, "Rounds toward zero">;
def Graph_RoundOp : Graph_UnaryOp<"round", Graph_NumberTensor, "Rounds to nearest, ties to even">;
def Graph_NearbyintOp : Graph_UnaryOp<"nearbyint", Graph_NumberTensor, "The same as `round`">;
def Graph_SqrtOp : Graph_UnaryOp<"sqrt", Graph_FloatTensor, "The square root">;
def Graph_RsqrtOp : Graph_UnaryOp<"rsqrt", Graph_FloatTensor, "`1 / sqrt(x)`">;
def Graph_ReciprocalOp : Graph_UnaryOp<"reciprocal", Graph_FloatTensor, "`1 / x`">;
def Graph_ExpOp : Graph_UnaryOp<"exp", Graph_FloatTensor, "e raised to `x`">;
def Graph_Exp2Op : Graph_UnaryOp<"exp2", Graph_FloatTensor, "2 raised to `x`">;
def Graph_Exp10Op : Graph_UnaryOp<"exp10", Graph_FloatTensor, "10 raised to `x`">;
def Graph_Expm1Op : Graph_UnaryOp<"expm1", Graph_FloatTensor, "`exp(x) - 1`, accurate near 0">;
def Graph_LogOp : Graph_UnaryOp<"log", Graph_FloatTensor, "The natural logarithm">;
def Graph_Log2Op : Graph_UnaryOp<"log2", Graph_FloatTensor, "The logarithm to base 2">;
def Graph_Log10Op : Graph_UnaryOp<"log10", Graph_FloatTensor, "The logarithm to base 10">;
def Graph_Log1pOp : Graph_UnaryOp<"log1p", Graph_FloatTensor, "`log(1 + x)`, accurate near 0">;
def Graph_SinOp : Graph_UnaryOp<"sin", Graph_FloatTensor, "The sine">;
def Graph_CosOp : Graph_UnaryOp<"cos", Graph_FloatTensor, "The cosine">;
def Graph_TanOp : Graph_UnaryOp<"tan", Graph_FloatTensor, "The tangent">;
def Graph_AsinOp : Graph_UnaryOp<"asin", Graph_FloatTensor, "The inverse sine">;
def Graph_AcosOp : Graph_UnaryOp<"acos", Graph_FloatTensor, "The inverse cosine">;
def Graph_AtanOp : Graph_UnaryOp<"atan", Graph_FloatTensor, "The inverse tangent">;
def Graph_SinhOp : Graph_UnaryOp<"sinh", Graph_FloatTensor, "The hyperbolic sine">;
def Graph_CoshOp : Graph_UnaryOp<"cosh", Graph_FloatTensor, "The hyperbolic cosine">;
def Graph_TanhOp : Graph_UnaryOp<"tanh", Graph_FloatTensor, "The hyperbolic tangent">;
def Graph_AsinhOp : Graph_UnaryOp<"asinh", Graph_FloatTensor, "The inverse hyperbolic sine">;
def Graph_AcoshOp : Graph_UnaryOp<"acosh", Graph_FloatTensor, "The inverse hyperbolic cosine">;
def Graph_AtanhOp : Graph_UnaryOp<"atanh", Graph_FloatTensor, "The inverse hyperbolic tangent">;
def Graph_ErfOp : Graph_UnaryOp<"erf", Graph_FloatTensor, "The error function">;
def Graph_SigmoidOp : Graph_UnaryOp<"sigmoid", Graph_FloatTensor, "`1 / (1 + exp(-x))`">;
def Graph_BitwiseNotOp : Graph_UnaryOp<"bitwise_not", Graph_BitTensor, "Every bit flipped">;
def Graph_LogicalNotOp : Graph_UnaryOp<"logical_not", Graph_BoolTensor, "Whether it does not hold">;
def Graph_PopcountOp : Graph_UnaryOp<"popcount", Graph_IntegerTensor, "The number of bits that are set">;
def Graph_ClzOp : Graph_UnaryOp<"clz", Graph_IntegerTensor, "The number of leading zero bits">;

def Graph_IsNanOp : Graph_TestOp<"isnan", "Whether it is a NaN">;
def Graph_IsInfOp : Graph_TestOp<"isinf", "Whether it is infinite">;
def Graph_IsFiniteOp : Graph_TestOp<"isfinite", "Whether it is neither infinite nor a NaN">;

def Graph_FmaOp : Graph_ElementwiseOp<"fma",
    (ins Graph_FloatTensor:$a, Graph_FloatTensor:$b, Graph_FloatTensor:$c), Graph_FloatTensor,
    "`a * b + c`, rounded once">;
def Graph_WhereOp : Graph_ElementwiseOp<"where",
    (ins Graph_BoolTensor:$condition, Graph_Tensor:$a, Graph_Tensor:$b), Graph_Tensor,
    "`a` where the condition holds, else `b`">;
def Graph_ClipOp : Graph_ElementwiseOp<"clip",
    (ins Graph_NumberTensor:$x, Graph_NumberTensor:$low, Graph_NumberTensor:$high), Graph_NumberTensor,
    "`minimum(maximum(x, low), high)`">;
def Graph_AstypeOp : Graph_ElementwiseOp<"astype", (ins Graph_StoredTensor:$x), Graph_StoredTensor,
    "Converts to the result's element type; floats to integers truncate and saturate">;

#endif // GRAPH_TD
