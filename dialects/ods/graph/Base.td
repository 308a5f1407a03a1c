// The dialect, and the constraints and classes that its ops share.

#ifndef GRAPH_BASE_TD
#define GRAPH_BASE_TD

include "Dims.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/SymbolInterfaces.td"

def Graph_Dialect : Dialect, RustInliner {
  let name = "graph";
  let cppNamespace = "::ferrolect::graph";
  let summary = "Tensor ops with NumPy's broadcasting and values";
  let description = [{
    Ops carry the names that TVM Relax gives them. Operands share one element
    type, since nothing is promoted. Signless integers are signed. A negative
    axis counts from the end. What an op requires of its shapes is checked by the
    verifier where they are known, and else at run time.
  }];
  let dependentDialects = ["::ferrolect::dims::DimsDialect"];
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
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

// An op whose `ShapeRule` gives it a verifier, shape inference and run-time checks.
class Graph_RuledOp<string mnemonic, string what> : Graph_Op<mnemonic> {
  let summary = what;
  let hasVerifier = 1;
}

// An op that `graph-decompose` defines in terms of simpler ones, which then fold.
class Graph_CompositeOp<string mnemonic, string what> : Graph_RuledOp<mnemonic, what> {
  let hasFolder = 0;
}

class Graph_Enum<string name, string what, list<string> cases>
    : I32Enum<name, what, !foreach(index, !range(cases), I32EnumCase<cases[index], index>)> {
  let cppNamespace = "::ferrolect::graph";
}

class Graph_EnumAttr<EnumInfo info, string mnemonic> : EnumAttr<Graph_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

defvar Graph_OptionalIntegers = OptionalAttr<DenseI64ArrayAttr>;
class Graph_IntegerOr<string default> : DefaultValuedAttr<I64Attr, default>;

#endif // GRAPH_BASE_TD
