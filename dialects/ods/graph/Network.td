// The layers of neural networks.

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
}

defvar Graph_Window = (ins Graph_OptionalIntegers:$strides, Graph_OptionalIntegers:$padding,
                           Graph_OptionalIntegers:$dilation);

class Graph_ConvolutionOp<string mnemonic, string what, dag attributes> : Graph_RuledOp<mnemonic, what> {
  let arguments = !con((ins Graph_NumberTensor:$input, Graph_NumberTensor:$weight), Graph_Window,
                       (ins Graph_IntegerOr<"1">:$groups), attributes);
  let results = (outs Graph_NumberTensor:$output);
  let hasFolder = 0;
}

class Graph_ConvOp<string mnemonic, string what> : Graph_ConvolutionOp<mnemonic, what, (ins)>, RustFamily<"Conv"> {
  let description = [{
    The input is `[batch, channels, spatial...]` and the weight
    `[filters, channels / groups, kernel...]`, which is not flipped. `strides` and
    `dilation` have an entry for each spatial dimension and default to 1. `padding`
    has the number of zeros before each, and then after each. No spatial extent
    may be 0, and the dilated kernel must fit in the padded input. Sums are as in
    `graph.matmul`, and a float convolution may use Winograd's algorithm.

    ```mlir
    %y = graph.conv2d %x, %w {strides = array<i64: 2, 2>, padding = array<i64: 3, 3, 3, 3>}
        : (tensor<?x3x224x224xf32>, tensor<64x3x7x7xf32>) -> tensor<?x64x112x112xf32>
    ```
  }];
}

def Graph_Conv1dOp : Graph_ConvOp<"conv1d", "Convolution over one spatial dimension">;
def Graph_Conv2dOp : Graph_ConvOp<"conv2d", "Convolution over two spatial dimensions">;
def Graph_Conv3dOp : Graph_ConvOp<"conv3d", "Convolution over three spatial dimensions">;

class Graph_ConvTransposeOp<string mnemonic, string what>
    : Graph_ConvolutionOp<mnemonic, what, (ins Graph_OptionalIntegers:$output_padding)>,
      RustFamily<"ConvTranspose"> {
  let description = [{
    The weight is `[channels, filters / groups, kernel...]`. Input position `i` and
    kernel position `k` add to output position `i * stride + k * dilation - before`.
    So `padding` crops the result, and `output_padding` lengthens its end: an input
    extent `n`, which must not be 0, gives
    `(n - 1) * stride + (kernel - 1) * dilation + 1 - before - after + output_padding`.

    ```mlir
    %y = graph.conv2d_transpose %x, %w {strides = array<i64: 2, 2>}
        : (tensor<1x8x16x16xf32>, tensor<8x4x2x2xf32>) -> tensor<1x4x32x32xf32>
    ```
  }];
}

def Graph_Conv1dTransposeOp : Graph_ConvTransposeOp<"conv1d_transpose", "The transpose of `graph.conv1d`">;
def Graph_Conv2dTransposeOp : Graph_ConvTransposeOp<"conv2d_transpose", "The transpose of `graph.conv2d`">;
def Graph_Conv3dTransposeOp : Graph_ConvTransposeOp<"conv3d_transpose", "The transpose of `graph.conv3d`">;

class Graph_PoolOp<string mnemonic, Type type, string what> : Graph_RuledOp<mnemonic, what>, RustFamily<"Pool"> {
  let description = [{
    The input is `[batch, channels, spatial...]`. `strides`, `padding` and `dilation`
    place windows of `pool_size` as in a convolution. With `ceil_mode` the last
    window may run past the padding, provided that it starts before the padding at
    the end. Padding is never the largest element. A mean counts it only with
    `count_include_pad`, and never counts what lies past it.

    ```mlir
    %y = graph.max_pool2d %x {pool_size = array<i64: 2, 2>, strides = array<i64: 2, 2>}
        : (tensor<1x8x32x32xf32>) -> tensor<1x8x16x16xf32>
    ```
  }];
  let arguments = !con((ins type:$input, DenseI64ArrayAttr:$pool_size), Graph_Window,
                       (ins UnitAttr:$ceil_mode, UnitAttr:$count_include_pad));
  let results = (outs type:$output);
  let hasFolder = 0;
}

def Graph_MaxPool1dOp : Graph_PoolOp<"max_pool1d", Graph_NumberTensor, "The largest in each 1-D window">;
def Graph_MaxPool2dOp : Graph_PoolOp<"max_pool2d", Graph_NumberTensor, "The largest in each 2-D window">;
def Graph_MaxPool3dOp : Graph_PoolOp<"max_pool3d", Graph_NumberTensor, "The largest in each 3-D window">;
def Graph_AvgPool1dOp : Graph_PoolOp<"avg_pool1d", Graph_FloatTensor, "The mean of each 1-D window">;
def Graph_AvgPool2dOp : Graph_PoolOp<"avg_pool2d", Graph_FloatTensor, "The mean of each 2-D window">;
def Graph_AvgPool3dOp : Graph_PoolOp<"avg_pool3d", Graph_FloatTensor, "The mean of each 3-D window">;

class Graph_AdaptivePoolOp<string mnemonic, string what>
    : Graph_RuledOp<mnemonic, what>, RustFamily<"AdaptivePool"> {
  let description = [{
    The input is `[batch, channels, spatial...]`. Of `m` outputs along an extent `n`,
    which must not be 0, number `i` is the mean from `floor(i * n / m)` up to
    `ceil((i + 1) * n / m)`.

    ```mlir
    %y = graph.adaptive_avg_pool2d %x {output_size = array<i64: 1, 1>}
        : (tensor<1x512x?x?xf32>) -> tensor<1x512x1x1xf32>
    ```
  }];
  let arguments = (ins Graph_FloatTensor:$input, DenseI64ArrayAttr:$output_size);
  let results = (outs Graph_FloatTensor:$output);
  let hasFolder = 0;
}

def Graph_AdaptiveAvgPool1dOp : Graph_AdaptivePoolOp<"adaptive_avg_pool1d", "Means that shrink one spatial dimension">;
def Graph_AdaptiveAvgPool2dOp : Graph_AdaptivePoolOp<"adaptive_avg_pool2d", "Means that shrink two spatial dimensions">;
def Graph_AdaptiveAvgPool3dOp : Graph_AdaptivePoolOp<"adaptive_avg_pool3d", "Means that shrink three spatial dimensions">;

class Graph_ProbabilityOp<string mnemonic, string what>
    : Graph_CompositeOp<mnemonic, what>, RustFamily<"Probability"> {
  let description = [{
    The largest element along `axis` is subtracted first, so nothing overflows.

    ```mlir
    %p = graph.softmax %logits {axis = 1} : (tensor<?x1000xf32>) -> tensor<?x1000xf32>
    ```
  }];
  let arguments = (ins Graph_FloatTensor:$input, Graph_IntegerOr<"-1">:$axis);
  let results = (outs Graph_FloatTensor:$output);
}

def Graph_SoftmaxOp : Graph_ProbabilityOp<"softmax", "`exp(x) / sum(exp(x))`">;
def Graph_LogSoftmaxOp : Graph_ProbabilityOp<"log_softmax", "`x - log(sum(exp(x)))`">;

class Graph_NormOp<string mnemonic, dag parameters, string what> : Graph_CompositeOp<mnemonic, what> {
  let arguments = !con((ins Graph_FloatTensor:$input, Graph_FloatTensor:$gamma), parameters,
                       (ins DefaultValuedAttr<F64Attr, "1e-5">:$epsilon));
  let results = (outs Graph_FloatTensor:$output);
}

class Graph_RowNormOp<string mnemonic, string what>
    : Graph_NormOp<mnemonic, (ins Optional<Graph_FloatTensor>:$beta, Graph_OptionalIntegers:$axes), what>,
      RustFamily<"RowNorm"> {
  let description = [{
    The statistics are taken along `axes`, or along the last if that attribute is
    absent. `gamma` and `beta` broadcast to the input's shape.

    ```mlir
    %y = graph.layer_norm %x, %gamma, %beta {epsilon = 1.0e-12}
        : (tensor<?x?x384xf32>, tensor<384xf32>, tensor<384xf32>) -> tensor<?x?x384xf32>
    ```
  }];
}

def Graph_LayerNormOp : Graph_RowNormOp<"layer_norm", "`(x - mean) / sqrt(variance + epsilon) * gamma + beta`">;
def Graph_RmsNormOp : Graph_RowNormOp<"rms_norm", "`x / sqrt(mean(x * x) + epsilon) * gamma + beta`">;

def Graph_BatchNormOp : Graph_NormOp<"batch_norm",
    (ins Graph_FloatTensor:$beta, Graph_FloatTensor:$mean, Graph_FloatTensor:$variance, Graph_IntegerOr<"1">:$axis),
    "Normalizes each channel by given statistics, as in inference"> {
  let description = [{
    The other operands have one element for each position along `axis`. The result
    is `x * scale + (beta - mean * scale)`, where `scale` is
    `gamma / sqrt(variance + epsilon)`.

    ```mlir
    %y = graph.batch_norm %x, %gamma, %beta, %mean, %variance
        : (tensor<?x8x4x4xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<?x8x4x4xf32>
    ```
  }];
}

def Graph_GroupNormOp : Graph_NormOp<"group_norm", (ins Graph_FloatTensor:$beta, I64Attr:$num_groups),
    "`graph.layer_norm` over each group of channels in each sample"> {
  let description = [{
    The input is `[batch, channels, ...]`, and `num_groups` must divide the channels.
    `gamma` and `beta` have one element for each channel.

    ```mlir
    %y = graph.group_norm %x, %gamma, %beta {num_groups = 2}
        : (tensor<?x8x4x4xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<?x8x4x4xf32>
    ```
  }];
}

def Graph_InstanceNormOp : Graph_NormOp<"instance_norm", (ins Graph_FloatTensor:$beta),
    "`graph.group_norm` with a group for each channel"> {
  let description = [{
    ```mlir
    %y = graph.instance_norm %x, %gamma, %beta
        : (tensor<?x8x4x4xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<?x8x4x4xf32>
    ```
  }];
}

def Graph_CausalMask : Graph_Enum<"CausalMask", "the corner that a causal mask's diagonal starts from",
                                  ["top_left", "bottom_right"]>;
def Graph_CausalMaskAttr : Graph_EnumAttr<Graph_CausalMask, "causal">;

def Graph_AttentionOp : Graph_CompositeOp<"attention", "`softmax(query @ key^T * scale + bias) @ value` in each head"> {
  let description = [{
    `query`, `key`, `value` and the result are `[batch, length, heads, features]`.
    The query may have a multiple of the heads of the other two; neighbouring heads
    then share one. `bias` broadcasts to `[batch, heads, queries, keys]`. `scale`
    defaults to `1 / sqrt(features)`. A `causal_mask` hides from query `i` the keys
    after `i` (`top_left`) or after `i + keys - queries` (`bottom_right`). A query
    whose scores are all hidden or minus infinity gives zeros.

    ```mlir
    %y = graph.attention %q, %k, %v {causal_mask = #graph.causal<top_left>}
        : (tensor<1x?x8x64xf32>, tensor<1x?x2x64xf32>, tensor<1x?x2x64xf32>) -> tensor<1x?x8x64xf32>
    ```
  }];
  let arguments = (ins Graph_FloatTensor:$query, Graph_FloatTensor:$key, Graph_FloatTensor:$value,
                       Optional<Graph_FloatTensor>:$bias, OptionalAttr<F64Attr>:$scale,
                       OptionalAttr<Graph_CausalMaskAttr>:$causal_mask);
  let results = (outs Graph_FloatTensor:$output);
}
