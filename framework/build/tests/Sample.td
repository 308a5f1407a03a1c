include "Ferrolect/Rust.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Sample_Dialect : Dialect, RustInliner {
  let name = "sample";
  let cppNamespace = "::sample";
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def Sample_Side : I32Enum<"Side", "which end", [I32EnumCase<"left", 0>, I32EnumCase<"right", 1>]> {
  let cppNamespace = "::sample";
}
def Sample_SideAttr : EnumAttr<Sample_Dialect, Sample_Side, "side">;

def Sample_QueueType : TypeDef<Sample_Dialect, "Queue"> {
  let summary = "a bounded queue";
  let mnemonic = "queue";
  let parameters = (ins "int64_t":$capacity, "::mlir::Type":$element);
  let genVerifyDecl = 1;
}

def Sample_PushOp : Op<Sample_Dialect, "push", [DeclareOpInterfaceMethods<InferTypeOpInterface>]> {
  let summary = "adds items at one end";
  let arguments = (ins Sample_QueueType:$queue, Variadic<AnyType>:$items, Sample_SideAttr:$side,
                       OptionalAttr<StrAttr>:$label);
  let results = (outs Sample_QueueType:$result);
  let hasCanonicalizeMethod = 1;
}

class Sample_QueryOp<string mnemonic> : Op<Sample_Dialect, mnemonic>, RustFamily<"Query"> {
  let arguments = (ins Sample_QueueType:$queue);
  let results = (outs I1:$answer);
  let hasVerifier = 1;
  let hasFolder = 1;
}
def Sample_IsEmptyOp : Sample_QueryOp<"is_empty">;
def Sample_IsFullOp : Sample_QueryOp<"is_full">;
