include "Ferrolect/Rust.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Clock_Dialect : Dialect, RustInliner {
  let name = "clock";
  let cppNamespace = "::tutorial::clock";
  let summary = "Arithmetic that wraps around like a clock";
  let hasConstantMaterializer = 1;
  let useDefaultTypePrinterParser = 1;
}

def Clock_ModType : TypeDef<Clock_Dialect, "Mod"> {
  let mnemonic = "mod";
  let summary = "an integer below a modulus";
  let parameters = (ins "int64_t":$modulus);
  let assemblyFormat = "`<` $modulus `>`";
  let genVerifyDecl = 1;
}

class Clock_Op<string mnemonic, list<Trait> traits = []> : Op<Clock_Dialect, mnemonic, traits>;

def Clock_ConstantOp : Clock_Op<"constant", [ConstantLike, Pure]> {
  let summary = "A known position on the clock";
  let arguments = (ins I64Attr:$value);
  let results = (outs Clock_ModType:$output);
  let assemblyFormat = "$value attr-dict `:` qualified(type($output))";
  let hasVerifier = 1;
  let hasFolder = 1;
}

def Clock_ReadOp : Clock_Op<"read", [Pure]> {
  let summary = "The position as a plain integer";
  let arguments = (ins Clock_ModType:$input);
  let results = (outs I64:$output);
  let assemblyFormat = "$input attr-dict `:` qualified(type($input))";
}

class Clock_BinaryOp<string mnemonic, string what>
    : Clock_Op<mnemonic, [Commutative, Pure, SameOperandsAndResultType]>, RustFamily<"Binary"> {
  let summary = what;
  let arguments = (ins Clock_ModType:$lhs, Clock_ModType:$rhs);
  let results = (outs Clock_ModType:$output);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($output))";
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def Clock_AddOp : Clock_BinaryOp<"add", "The sum, wrapped around">;
def Clock_MulOp : Clock_BinaryOp<"mul", "The product, wrapped around">;

def Clock_RepeatOp
    : Clock_Op<"repeat", [AllTypesMatch<["initial", "outputs"]>, RecursiveMemoryEffects]> {
  let summary = "Runs its body `count` times, each time on what the last one yielded";
  let arguments = (ins I64:$count, Variadic<Clock_ModType>:$initial);
  let results = (outs Variadic<Clock_ModType>:$outputs);
  let regions = (region SizedRegion<1>:$step);
  let assemblyFormat = "$count `from` $initial attr-dict `:` type($initial) $step";
  let hasRegionVerifier = 1;
}

def Clock_YieldOp : Clock_Op<"yield", [HasParent<"RepeatOp">, Pure, Terminator]> {
  let summary = "Ends one step of a `clock.repeat`";
  let arguments = (ins Variadic<Clock_ModType>:$values);
  let assemblyFormat = "$values attr-dict `:` type($values)";
}
