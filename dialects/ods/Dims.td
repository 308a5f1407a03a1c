#ifndef DIMS_TD
#define DIMS_TD

include "Ferrolect/Rust.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Dims_Dialect : Dialect, RustInliner {
  let name = "dims";
  let cppNamespace = "::ferrolect::dims";
  let summary = "Short lists of integers as SSA values";
  let description = [{
    Shapes, scales and offsets that are operands rather than attributes, so that
    they can be constant, computed from other shapes, or passed in at run time.
    Arithmetic is on signed 64-bit integers. Overflow and division by zero are
    errors: from the verifier where the operands are known, else at run time.
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
}

def Dims_ShapeType : TypeDef<Dims_Dialect, "Shape"> {
  let mnemonic = "shape";
  let summary = "a fixed number of 64-bit integers";
  let parameters = (ins "int64_t":$length);
  let assemblyFormat = "`<` $length `>`";
  let genVerifyDecl = 1;
}

// A shape of one length, which assembly formats therefore leave out.
class Dims_ShapeOf<int length>
    : ConfinedType<Dims_ShapeType,
                   [CPred<"::llvm::cast<::ferrolect::dims::ShapeType>($_self).getLength() == " # length>],
                   "!dims.shape<" # length # ">", Dims_ShapeType.cppType>,
      BuildableType<"$_builder.getType<::ferrolect::dims::ShapeType>(" # length # ")">;

// Not `Pure`: an op that can fail must not be hoisted out of the branch that guards it.
class Dims_Op<string mnemonic, list<Trait> traits = []>
    : Op<Dims_Dialect, mnemonic, traits # [NoMemoryEffect]> {
  let hasFolder = 1;
}

defvar Dims_Infers = DeclareOpInterfaceMethods<InferTypeOpInterface>;

def Dims_ConstOp : Dims_Op<"const", [ConstantLike, AlwaysSpeculatable, Dims_Infers]> {
  let summary = "A constant shape";
  let description = [{
    ```mlir
    %scale = dims.const [2, 1, 2, 1]
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$values);
  let results = (outs Dims_ShapeType:$shape);
  let assemblyFormat = "$values attr-dict";
}

def Dims_OfOp : Dims_Op<"of"> {
  let summary = "The extents of a tensor";
  let description = [{
    ```mlir
    %extents = dims.of %image : tensor<?x?x?x3xf32> -> !dims.shape<4>
    ```
  }];
  let arguments = (ins AnyTensor:$tensor);
  let results = (outs Dims_ShapeType:$shape);
  let assemblyFormat = "$tensor attr-dict `:` type($tensor) `->` qualified(type($shape))";
  let hasVerifier = 1;
}

def Dims_FromTensorOp : Dims_Op<"from_tensor", [AlwaysSpeculatable]> {
  let summary = "The elements of a one-dimensional tensor";
  let description = [{
    ```mlir
    %offset = dims.from_tensor %o : tensor<2xi64> -> !dims.shape<2>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[I32, I64]>:$tensor);
  let results = (outs Dims_ShapeType:$shape);
  let assemblyFormat = "$tensor attr-dict `:` type($tensor) `->` qualified(type($shape))";
  let hasVerifier = 1;
}

def Dims_ToTensorOp : Dims_Op<"to_tensor", [AlwaysSpeculatable]> {
  let summary = "A shape as a one-dimensional tensor";
  let description = [{
    ```mlir
    %t = dims.to_tensor %extents : !dims.shape<4> -> tensor<4xi64>
    ```
  }];
  let arguments = (ins Dims_ShapeType:$shape);
  let results = (outs StaticShapeTensorOf<[I64]>:$tensor);
  let assemblyFormat = "$shape attr-dict `:` qualified(type($shape)) `->` type($tensor)";
  let hasVerifier = 1;
}

def Dims_ConcatOp : Dims_Op<"concat", [AlwaysSpeculatable, Dims_Infers]> {
  let summary = "Several shapes, one after the other";
  let description = [{
    ```mlir
    %scale = dims.concat %y, %x : !dims.shape<2>, !dims.shape<2>
    ```
  }];
  let arguments = (ins Variadic<Dims_ShapeType>:$parts);
  let results = (outs Dims_ShapeType:$shape);
  let assemblyFormat = "attr-dict ($parts^ `:` qualified(type($parts)))?";
}

def Dims_SliceOp : Dims_Op<"slice", [AlwaysSpeculatable, Dims_Infers]> {
  let summary = "The entries from `start` up to but not including `end`";
  let description = [{
    ```mlir
    %height_width = dims.slice %extents[1 to 3] : !dims.shape<4>
    ```
  }];
  let arguments = (ins Dims_ShapeType:$source, I64Attr:$start, I64Attr:$end);
  let results = (outs Dims_ShapeType:$shape);
  let assemblyFormat = "$source `[` $start `to` $end `]` attr-dict `:` qualified(type($source))";
}

class Dims_ArithmeticOp<string mnemonic, string what, list<Trait> traits = []>
    : Dims_Op<mnemonic, traits # [SameOperandsAndResultType]>, RustFamily<"Arithmetic"> {
  let summary = what # ", entry by entry";
  let arguments = (ins Dims_ShapeType:$lhs, Dims_ShapeType:$rhs);
  let results = (outs Dims_ShapeType:$shape);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($shape))";
  let hasVerifier = 1;
}

def Dims_AddOp : Dims_ArithmeticOp<"add", "The sum">;
def Dims_SubtractOp : Dims_ArithmeticOp<"subtract", "The difference">;
def Dims_MultiplyOp : Dims_ArithmeticOp<"multiply", "The product">;
def Dims_FloorDivideOp : Dims_ArithmeticOp<"floor_divide", "The quotient rounded down">;
def Dims_CeilDivideOp : Dims_ArithmeticOp<"ceil_divide", "The quotient rounded up">;
def Dims_FloorModOp : Dims_ArithmeticOp<"floor_mod", "The remainder with the divisor's sign">;
def Dims_MinimumOp : Dims_ArithmeticOp<"minimum", "The smaller", [AlwaysSpeculatable]>;
def Dims_MaximumOp : Dims_ArithmeticOp<"maximum", "The larger", [AlwaysSpeculatable]>;

#endif // DIMS_TD
