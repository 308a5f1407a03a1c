include "Dialect.td"
include "Ferrolect/Functions.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

class Probe_Op<string mnemonic, list<Trait> traits = []> : Op<Probe_Dialect, mnemonic, traits>;

defvar Probe_HasEffects = DeclareOpInterfaceMethods<MemoryEffectsOpInterface>;

def Probe_FuncOp : RustFunctionOp<Probe_Dialect, "func">;
def Probe_CallOp : RustCallOp<Probe_Dialect, "call">;
def Probe_ReturnOp : RustReturnOp<Probe_Dialect, "return">;

def Probe_BranchOp
    : Probe_Op<"branch", [DeclareOpInterfaceMethods<BranchOpInterface>, Pure, Terminator]> {
  let arguments = (ins I64:$condition, Variadic<AnyType>:$taken_operands);
  let successors = (successor AnySuccessor:$taken, AnySuccessor:$other);
  let assemblyFormat = [{
    $condition `,` $taken (`(` $taken_operands^ `:` type($taken_operands) `)`)? `,` $other attr-dict
  }];
  let hasCanonicalizer = 1;
}

def Probe_ConstantOp : Probe_Op<"constant", [ConstantLike, Pure]> {
  let arguments = (ins I64Attr:$value);
  let results = (outs I64);
  let assemblyFormat = "$value attr-dict";
  let hasFolder = 1;
}

def Probe_DivModOp : Probe_Op<"divmod", [Pure]> {
  let arguments = (ins I64:$lhs, I64:$rhs);
  let results = (outs I64:$quotient, I64:$remainder);
  let assemblyFormat = "operands attr-dict";
  let hasFolder = 1;
}

def Probe_PackOp : Probe_Op<"pack", [DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let arguments = (ins Variadic<AnyInteger>:$items, StrAttr:$label,
                       DefaultValuedAttr<I64Attr, "1">:$copies);
  let results = (outs Probe_BoxType:$box);
  let assemblyFormat = "$label `(` $items `)` attr-dict (`:` type($items)^)?";
}

def Probe_TouchOp : Probe_Op<"touch", [Probe_HasEffects]> {
  let arguments = (ins Probe_Access:$access, Probe_BoxType:$box);
  let results = (outs I64:$output);
  let assemblyFormat = "$access $box attr-dict `:` type($box)";
}

def Probe_AddressOp : Probe_Op<"address", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$function);
  let assemblyFormat = "$function attr-dict";
}

def Probe_EverythingOp
    : Probe_Op<"everything", [AttrSizedOperandSegments, AttrSizedResultSegments]> {
  let arguments = (ins Variadic<AnyType>:$many, AnyType:$one, Optional<AnyType>:$maybe,
                       UnitAttr:$flag, BoolAttr:$truth, DefaultValuedAttr<I8Attr, "7">:$small,
                       F32Attr:$real, OptionalAttr<StrAttr>:$text, TypeAttr:$type,
                       DenseI64ArrayAttr:$list, Probe_AccessAttr:$access, Probe_RangeAttr:$range);
  let results = (outs Optional<AnyType>:$first, Variadic<AnyType>:$rest);
}

// Each hook commits the fault that the attribute names, if it is one of its own.
def Probe_FaultyOp : Probe_Op<"faulty", [Probe_HasEffects]> {
  let arguments = (ins StrAttr:$fault, I32:$input);
  let results = (outs I64:$output);
  let assemblyFormat = "$fault $input attr-dict";
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}
