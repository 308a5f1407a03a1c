// Every op, attribute and case of an enum, as release 0.1.0 reads them.

func.func @elementwise(%arg0: tensor<2xf32>, %arg1: tensor<2xui8>, %arg2: tensor<2xi1>, %arg3: tensor<f32>, %arg4: tensor<ui8>, %arg5: tensor<i1>) {
  %0 = graph.add %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %1 = graph.subtract %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %2 = graph.multiply %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %3 = graph.divide %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %4 = graph.floor_divide %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %5 = graph.mod %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %6 = graph.floor_mod %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %7 = graph.power %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %8 = graph.atan2 %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %9 = graph.log_add_exp %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %10 = graph.maximum %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %11 = graph.minimum %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %12 = graph.equal %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %13 = graph.not_equal %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %14 = graph.greater %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %15 = graph.greater_equal %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %16 = graph.less %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %17 = graph.less_equal %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xi1>
  %18 = graph.bitwise_and %arg1, %arg4 : (tensor<2xui8>, tensor<ui8>) -> tensor<2xui8>
  %19 = graph.bitwise_or %arg1, %arg4 : (tensor<2xui8>, tensor<ui8>) -> tensor<2xui8>
  %20 = graph.bitwise_xor %arg1, %arg4 : (tensor<2xui8>, tensor<ui8>) -> tensor<2xui8>
  %21 = graph.left_shift %arg1, %arg4 : (tensor<2xui8>, tensor<ui8>) -> tensor<2xui8>
  %22 = graph.right_shift %arg1, %arg4 : (tensor<2xui8>, tensor<ui8>) -> tensor<2xui8>
  %23 = graph.logical_and %arg2, %arg5 : (tensor<2xi1>, tensor<i1>) -> tensor<2xi1>
  %24 = graph.logical_or %arg2, %arg5 : (tensor<2xi1>, tensor<i1>) -> tensor<2xi1>
  %25 = graph.logical_xor %arg2, %arg5 : (tensor<2xi1>, tensor<i1>) -> tensor<2xi1>
  %26 = graph.abs %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %27 = graph.negative %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %28 = graph.sign %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %29 = graph.relu %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %30 = graph.square %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %31 = graph.floor %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %32 = graph.ceil %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %33 = graph.trunc %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %34 = graph.round %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %35 = graph.nearbyint %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %36 = graph.sqrt %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %37 = graph.reciprocal %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %38 = graph.rsqrt %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %39 = graph.exp %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %40 = graph.exp2 %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %41 = graph.exp10 %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %42 = graph.expm1 %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %43 = graph.log %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %44 = graph.log2 %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %45 = graph.log10 %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %46 = graph.log1p %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %47 = graph.sin %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %48 = graph.cos %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %49 = graph.tan %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %50 = graph.asin %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %51 = graph.acos %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %52 = graph.atan %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %53 = graph.sinh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %54 = graph.cosh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %55 = graph.tanh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %56 = graph.asinh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %57 = graph.acosh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %58 = graph.atanh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %59 = graph.erf %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %60 = graph.sigmoid %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %61 = graph.gelu %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %62 = graph.gelu_tanh %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %63 = graph.silu %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %64 = graph.mish %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %65 = graph.softplus %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %66 = graph.hardsigmoid %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %67 = graph.hardswish %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %68 = graph.selu %arg0 : (tensor<2xf32>) -> tensor<2xf32>
  %69 = graph.elu %arg0 {alpha = 2.500000e-01 : f64} : (tensor<2xf32>) -> tensor<2xf32>
  %70 = graph.leakyrelu %arg0 {alpha = 2.500000e-01 : f64} : (tensor<2xf32>) -> tensor<2xf32>
  %71 = graph.prelu %arg0, %arg3 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %72 = graph.isnan %arg0 : (tensor<2xf32>) -> tensor<2xi1>
  %73 = graph.isinf %arg0 : (tensor<2xf32>) -> tensor<2xi1>
  %74 = graph.isfinite %arg0 : (tensor<2xf32>) -> tensor<2xi1>
  %75 = graph.bitwise_not %arg1 : (tensor<2xui8>) -> tensor<2xui8>
  %76 = graph.logical_not %arg2 : (tensor<2xi1>) -> tensor<2xi1>
  %77 = graph.popcount %arg1 : (tensor<2xui8>) -> tensor<2xui8>
  %78 = graph.clz %arg1 : (tensor<2xui8>) -> tensor<2xui8>
  %79 = graph.fma %arg0, %arg3, %arg0 : (tensor<2xf32>, tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %80 = graph.where %arg2, %arg0, %arg0 : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %81 = graph.clip %arg0, %arg3, %arg0 : (tensor<2xf32>, tensor<f32>, tensor<2xf32>) -> tensor<2xf32>
  %82 = graph.astype %arg0 : (tensor<2xf32>) -> tensor<2xbf16>
  return
}

func.func @layout(%arg0: tensor<2x1xf32>, %arg1: tensor<f32>, %arg2: !dims.shape<1>, %arg3: !dims.shape<2>) {
  %0 = graph.broadcast_to %arg0, %arg3 : (tensor<2x1xf32>, !dims.shape<2>) -> tensor<2x?xf32>
  %1 = graph.permute_dims %arg0 {axes = array<i64: 1, 0>} : (tensor<2x1xf32>) -> tensor<1x2xf32>
  %2 = graph.permute_dims %arg0 : (tensor<2x1xf32>) -> tensor<1x2xf32>
  %3 = graph.reshape %arg0, %arg2 : (tensor<2x1xf32>, !dims.shape<1>) -> tensor<?xf32>
  %4 = graph.expand_dims %arg0 {axes = array<i64: 0>} : (tensor<2x1xf32>) -> tensor<1x2x1xf32>
  %5 = graph.squeeze %arg0 {axes = array<i64: -1>} : (tensor<2x1xf32>) -> tensor<2xf32>
  %6 = graph.concat %arg0, %arg0 {axis = 1 : i64} : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<2x2xf32>
  %7 = graph.concat %arg0, %arg0 : (tensor<2x1xf32>, tensor<2x1xf32>) -> tensor<4x1xf32>
  %8:2 = graph.split %arg0, %arg3 : (tensor<2x1xf32>, !dims.shape<2>) -> (tensor<?x1xf32>, tensor<?x1xf32>)
  %9 = graph.strided_slice %arg0, %arg2, %arg2, %arg2 {axes = array<i64: 1>} : (tensor<2x1xf32>, !dims.shape<1>, !dims.shape<1>, !dims.shape<1>) -> tensor<2x0xf32>
  %10 = graph.flip %arg0 {axes = array<i64: 0>} : (tensor<2x1xf32>) -> tensor<2x1xf32>
  %11 = graph.pad constant %arg0, %arg3, %arg3, %arg1 : (tensor<2x1xf32>, !dims.shape<2>, !dims.shape<2>, tensor<f32>) -> tensor<?x?xf32>
  %12 = graph.pad reflect %arg0, %arg3, %arg3 : (tensor<2x1xf32>, !dims.shape<2>, !dims.shape<2>) -> tensor<?x?xf32>
  %13 = graph.pad edge %arg0, %arg3, %arg3 : (tensor<2x1xf32>, !dims.shape<2>, !dims.shape<2>) -> tensor<?x?xf32>
  %14 = graph.pad wrap %arg0, %arg3, %arg3 : (tensor<2x1xf32>, !dims.shape<2>, !dims.shape<2>) -> tensor<?x?xf32>
  %15 = graph.tile %arg0, %arg3 : (tensor<2x1xf32>, !dims.shape<2>) -> tensor<?x?xf32>
  %16 = graph.arange %arg3 : (!dims.shape<2>) -> tensor<?x?xi32>
  return
}

func.func @indexing(%arg0: tensor<4x1xf32>, %arg1: tensor<4x1xi64>) {
  %0 = graph.take %arg0, %arg1 : (tensor<4x1xf32>, tensor<4x1xi64>) -> tensor<4x1x1xf32>
  %1 = graph.gather_elements %arg0, %arg1 : (tensor<4x1xf32>, tensor<4x1xi64>) -> tensor<4x1xf32>
  %2 = graph.gather_nd %arg0, %arg1 : (tensor<4x1xf32>, tensor<4x1xi64>) -> tensor<4x1xf32>
  %3 = graph.scatter_elements update %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %4 = graph.scatter_elements add %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %5 = graph.scatter_elements mul %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %6 = graph.scatter_elements max %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %7 = graph.scatter_elements min %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %8 = graph.scatter_nd update %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %9 = graph.scatter_nd add %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %10 = graph.scatter_nd mul %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %11 = graph.scatter_nd max %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  %12 = graph.scatter_nd min %arg0, %arg1, %arg0 : (tensor<4x1xf32>, tensor<4x1xi64>, tensor<4x1xf32>) -> tensor<4x1xf32>
  return
}

func.func @reductions(%arg0: tensor<2x3xf32>, %arg1: !dims.shape<1>) {
  %0 = graph.sum %arg0 {axes = array<i64: 1>, keepdims} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %1 = graph.prod %arg0 {axes = array<i64: 1>, keepdims} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %2 = graph.max %arg0 {axes = array<i64: 1>, keepdims} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %3 = graph.min %arg0 {axes = array<i64: 1>, keepdims} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %4 = graph.mean %arg0 {axes = array<i64: 1>, keepdims} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %5 = graph.variance %arg0 {axes = array<i64: 1>, keepdims} : (tensor<2x3xf32>) -> tensor<2x1xf32>
  %6 = graph.sum %arg0 : (tensor<2x3xf32>) -> tensor<f32>
  %7 = graph.argmax %arg0 {keepdims, select_last_index} : (tensor<2x3xf32>) -> tensor<2x1xi64>
  %8 = graph.argmin %arg0 {keepdims, select_last_index} : (tensor<2x3xf32>) -> tensor<2x1xi64>
  %9 = graph.cumsum %arg0 {exclusive, reverse} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %10 = graph.cumprod %arg0 {exclusive, reverse} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %values, %indices = graph.topk %arg0, %arg1 {smallest} : (tensor<2x3xf32>, !dims.shape<1>) -> (tensor<2x?xf32>, tensor<2x?xi64>)
  return
}

func.func @windows1d(%arg0: tensor<1x2x5xf32>, %arg1: tensor<2x1x2xf32>) {
  %0 = graph.conv1d %arg0, %arg1 {dilation = array<i64: 2>, groups = 2 : i64, padding = array<i64: 1, 1>, strides = array<i64: 2>} : (tensor<1x2x5xf32>, tensor<2x1x2xf32>) -> tensor<1x2x3xf32>
  %1 = graph.conv1d_transpose %arg0, %arg1 {dilation = array<i64: 2>, output_padding = array<i64: 1>, padding = array<i64: 1, 1>, strides = array<i64: 2>} : (tensor<1x2x5xf32>, tensor<2x1x2xf32>) -> tensor<1x1x10xf32>
  %2 = graph.max_pool1d %arg0 {ceil_mode, count_include_pad, dilation = array<i64: 2>, padding = array<i64: 1, 1>, pool_size = array<i64: 2>, strides = array<i64: 2>} : (tensor<1x2x5xf32>) -> tensor<1x2x3xf32>
  %3 = graph.avg_pool1d %arg0 {ceil_mode, count_include_pad, dilation = array<i64: 2>, padding = array<i64: 1, 1>, pool_size = array<i64: 2>, strides = array<i64: 2>} : (tensor<1x2x5xf32>) -> tensor<1x2x3xf32>
  %4 = graph.adaptive_avg_pool1d %arg0 {output_size = array<i64: 2>} : (tensor<1x2x5xf32>) -> tensor<1x2x2xf32>
  return
}

func.func @windows2d(%arg0: tensor<1x2x5x5xf32>, %arg1: tensor<2x1x2x2xf32>) {
  %0 = graph.conv2d %arg0, %arg1 {dilation = array<i64: 2, 2>, groups = 2 : i64, padding = array<i64: 1, 1, 1, 1>, strides = array<i64: 2, 2>} : (tensor<1x2x5x5xf32>, tensor<2x1x2x2xf32>) -> tensor<1x2x3x3xf32>
  %1 = graph.conv2d_transpose %arg0, %arg1 {dilation = array<i64: 2, 2>, output_padding = array<i64: 1, 1>, padding = array<i64: 1, 1, 1, 1>, strides = array<i64: 2, 2>} : (tensor<1x2x5x5xf32>, tensor<2x1x2x2xf32>) -> tensor<1x1x10x10xf32>
  %2 = graph.max_pool2d %arg0 {ceil_mode, count_include_pad, dilation = array<i64: 2, 2>, padding = array<i64: 1, 1, 1, 1>, pool_size = array<i64: 2, 2>, strides = array<i64: 2, 2>} : (tensor<1x2x5x5xf32>) -> tensor<1x2x3x3xf32>
  %3 = graph.avg_pool2d %arg0 {ceil_mode, count_include_pad, dilation = array<i64: 2, 2>, padding = array<i64: 1, 1, 1, 1>, pool_size = array<i64: 2, 2>, strides = array<i64: 2, 2>} : (tensor<1x2x5x5xf32>) -> tensor<1x2x3x3xf32>
  %4 = graph.adaptive_avg_pool2d %arg0 {output_size = array<i64: 2, 2>} : (tensor<1x2x5x5xf32>) -> tensor<1x2x2x2xf32>
  return
}

func.func @windows3d(%arg0: tensor<1x2x5x5x5xf32>, %arg1: tensor<2x1x2x2x2xf32>) {
  %0 = graph.conv3d %arg0, %arg1 {dilation = array<i64: 2, 2, 2>, groups = 2 : i64, padding = array<i64: 1, 1, 1, 1, 1, 1>, strides = array<i64: 2, 2, 2>} : (tensor<1x2x5x5x5xf32>, tensor<2x1x2x2x2xf32>) -> tensor<1x2x3x3x3xf32>
  %1 = graph.conv3d_transpose %arg0, %arg1 {dilation = array<i64: 2, 2, 2>, output_padding = array<i64: 1, 1, 1>, padding = array<i64: 1, 1, 1, 1, 1, 1>, strides = array<i64: 2, 2, 2>} : (tensor<1x2x5x5x5xf32>, tensor<2x1x2x2x2xf32>) -> tensor<1x1x10x10x10xf32>
  %2 = graph.max_pool3d %arg0 {ceil_mode, count_include_pad, dilation = array<i64: 2, 2, 2>, padding = array<i64: 1, 1, 1, 1, 1, 1>, pool_size = array<i64: 2, 2, 2>, strides = array<i64: 2, 2, 2>} : (tensor<1x2x5x5x5xf32>) -> tensor<1x2x3x3x3xf32>
  %3 = graph.avg_pool3d %arg0 {ceil_mode, count_include_pad, dilation = array<i64: 2, 2, 2>, padding = array<i64: 1, 1, 1, 1, 1, 1>, pool_size = array<i64: 2, 2, 2>, strides = array<i64: 2, 2, 2>} : (tensor<1x2x5x5x5xf32>) -> tensor<1x2x3x3x3xf32>
  %4 = graph.adaptive_avg_pool3d %arg0 {output_size = array<i64: 2, 2, 2>} : (tensor<1x2x5x5x5xf32>) -> tensor<1x2x2x2x2xf32>
  return
}

func.func @layers(%arg0: tensor<1x2x2x2xf32>, %arg1: tensor<2xf32>) {
  %0 = graph.matmul %arg0, %arg1 : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2xf32>
  %1 = graph.softmax %arg0 : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %2 = graph.log_softmax %arg0 {axis = 1 : i64} : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  %3 = graph.layer_norm %arg0, %arg1, %arg1 {axes = array<i64: 2, 3>} : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %4 = graph.rms_norm %arg0, %arg1 {axes = array<i64: -1>, epsilon = 5.000000e-01 : f64} : (tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %5 = graph.batch_norm %arg0, %arg1, %arg1, %arg1, %arg1 : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %6 = graph.group_norm %arg0, %arg1, %arg1 {num_groups = 2 : i64} : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %7 = graph.instance_norm %arg0, %arg1, %arg1 : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %8 = graph.attention %arg0, %arg0, %arg0, %arg1 {causal_mask = #graph.causal<top_left>, scale = 5.000000e-01 : f64} : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  %9 = graph.attention %arg0, %arg0, %arg0 {causal_mask = #graph.causal<bottom_right>} : (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return
}

func.func @shapes_and_structure(%x: tensor<?x?xf32>, %image: tensor<1x?x?x3xf32>, %numbers: tensor<2xi64>)
    -> (tensor<2xi64>, tensor<?x?xf32>, tensor<1x?x?x3xf32>) {
  %given = dims.from_tensor %numbers : tensor<2xi64> -> !dims.shape<2>
  %extents = dims.of %x : tensor<?x?xf32> -> !dims.shape<2>
  %c = dims.const [3, 5]
  %0 = dims.add %given, %extents : !dims.shape<2>
  %1 = dims.subtract %0, %c : !dims.shape<2>
  %2 = dims.multiply %1, %extents : !dims.shape<2>
  %3 = dims.floor_divide %2, %given : !dims.shape<2>
  %4 = dims.ceil_divide %3, %c : !dims.shape<2>
  %5 = dims.floor_mod %4, %given : !dims.shape<2>
  %6 = dims.minimum %5, %extents : !dims.shape<2>
  %7 = dims.maximum %6, %c : !dims.shape<2>
  %scale = dims.concat %7, %given : !dims.shape<2>, !dims.shape<2>
  %middle = dims.slice %scale[1 to 3] : !dims.shape<4>
  %entries = dims.to_tensor %middle : !dims.shape<2> -> tensor<2xi64>

  %weights = graph.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %repeated = graph.broadcast_to %weights, %given : (tensor<1x2xf32>, !dims.shape<2>) -> tensor<?x2xf32>
  %product = graph.matmul %x, %repeated : (tensor<?x?xf32>, tensor<?x2xf32>) -> tensor<?x2xf32>
  %turned = graph.permute_dims %product : (tensor<?x2xf32>) -> tensor<2x?xf32>
  %tuple = graph.tuple %turned : (tensor<2x?xf32>) -> tuple<tensor<2x?xf32>>
  %field = graph.tuple_get %tuple[0] : tuple<tensor<2x?xf32>>
  %y = graph.call_kernel @kernel(%field, %given) : (tensor<2x?xf32>, !dims.shape<2>) -> tensor<?x?xf32>

  %resized = image.resize bilinear %image, %scale, %given, %c
      : tensor<1x?x?x3xf32> -> tensor<1x?x?x3xf32>
  %picked = image.resize nearest %image, %scale, %given, %c
      : tensor<1x?x?x3xf32> -> tensor<1x?x?x3xf32>
  %stored = graph.constant dense_resource<weights> : tensor<2xf32>
  return %entries, %y, %resized : tensor<2xi64>, tensor<?x?xf32>, tensor<1x?x?x3xf32>
}

func.func private @kernel(%input: memref<2x?xf32>, %output: memref<?x?xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%output : memref<?x?xf32>)
  return
}

{-# dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } } #-}
