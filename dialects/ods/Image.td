#ifndef IMAGE_TD
#define IMAGE_TD

include "graph/Base.td"
include "mlir/IR/EnumAttr.td"

def Image_Dialect : Dialect, RustInliner {
  let name = "image";
  let cppNamespace = "::ferrolect::image";
  let summary = "Ops on batches of images in NHWC layout";
  let dependentDialects = ["::ferrolect::dims::DimsDialect", "::ferrolect::graph::GraphDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
}

def Image_ResizeMode : I32Enum<"ResizeMode", "how a resize samples",
                               [I32EnumCase<"nearest", 0>, I32EnumCase<"bilinear", 1>]> {
  let cppNamespace = "::ferrolect::image";
}

def Image_ResizeModeAttr : EnumAttr<Image_Dialect, Image_ResizeMode, "mode">;

def Image_ResizeOp : Op<Image_Dialect, "resize", [NoMemoryEffect]> {
  let summary = "Resamples the height and width; a superset of TOSA's RESIZE";
  let description = [{
    `scale` is `[n_y, d_y, n_x, d_x]`; `offset` and `border` are `[y, x]`. Along
    each axis, output index `o` samples the input at `(o * d + offset) / n`, and
    an input extent `I` gives `((I - 1) * n - offset + border) / d + 1` outputs.

    ```mlir
    %y = image.resize bilinear %x, %scale, %offset, %border
        : tensor<1x4x4x3xf32> -> tensor<1x8x8x3xf32>
    ```
  }];
  let arguments = (ins Graph_StoredTensor:$input, Dims_ShapeOf<4>:$scale, Dims_ShapeOf<2>:$offset,
                       Dims_ShapeOf<2>:$border, Image_ResizeModeAttr:$mode);
  let results = (outs Graph_StoredTensor:$output);
  let assemblyFormat = [{
    `` $mode $input `,` $scale `,` $offset `,` $border attr-dict `:` type($input) `->` type($output)
  }];
  let hasVerifier = 1;
  let hasFolder = 1;
}

#endif // IMAGE_TD
