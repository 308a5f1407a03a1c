// Elementwise ops. Their scalar functions are in graph/functions.rs.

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

class Graph_ActivationOp<string mnemonic, string alpha, string what>
    : Graph_ElementwiseOp<mnemonic, (ins Graph_FloatTensor:$x, DefaultValuedAttr<F64Attr, alpha>:$alpha),
                          Graph_FloatTensor, what>;

def Graph_GeluOp : Graph_UnaryOp<"gelu", Graph_FloatTensor, "`x * (1 + erf(x / sqrt(2))) / 2`">;
def Graph_GeluTanhOp : Graph_UnaryOp<"gelu_tanh", Graph_FloatTensor,
    "`x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2`">;
def Graph_SiluOp : Graph_UnaryOp<"silu", Graph_FloatTensor, "`x * sigmoid(x)`">;
def Graph_SoftplusOp : Graph_UnaryOp<"softplus", Graph_FloatTensor,
    "`log(1 + exp(x))`, with no overflow on the way">;
def Graph_MishOp : Graph_UnaryOp<"mish", Graph_FloatTensor, "`x * tanh(softplus(x))`">;
def Graph_HardsigmoidOp : Graph_UnaryOp<"hardsigmoid", Graph_FloatTensor, "`clip(x + 3, 0, 6) / 6`">;
def Graph_HardswishOp : Graph_UnaryOp<"hardswish", Graph_FloatTensor, "`x * hardsigmoid(x)`">;
def Graph_SeluOp : Graph_UnaryOp<"selu", Graph_FloatTensor,
    "`1.0507009873554805 * elu(x)` with an `alpha` of 1.6732632423543772">;
def Graph_EluOp : Graph_ActivationOp<"elu", "1.0", "`alpha * expm1(x)` below 0, else `x`">;
def Graph_LeakyreluOp : Graph_ActivationOp<"leakyrelu", "0.01", "`alpha * x` below 0, else `x`">;
def Graph_PreluOp : Graph_BinaryOp<"prelu", Graph_NumberTensor,
    "`lhs * rhs` where `lhs` is below 0, else `lhs`">;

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
