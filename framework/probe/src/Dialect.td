include "Ferrolect/Rust.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Probe_Dialect : Dialect, RustInliner {
  let name = "probe";
  let cppNamespace = "::probe";
  let hasConstantMaterializer = 1;
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
}

def Probe_Access : I32EnumAttr<"Access", "what an op does to memory", [
    I32EnumAttrCase<"none", 0>, I32EnumAttrCase<"read", 1>, I32EnumAttrCase<"write", 2>,
    I32EnumAttrCase<"allocate", 3>]> {
  let cppNamespace = Probe_Dialect.cppNamespace;
}
def Probe_AccessAttr : EnumAttr<Probe_Dialect, Probe_Access, "access"> {
  let attrName = "probe.access";
  let cppClassName = "WrappedAccessAttr";
  let assemblyFormat = "`<` $value `>`";
}

def Probe_RangeAttr : AttrDef<Probe_Dialect, "Range"> {
  let mnemonic = "range";
  let parameters = (ins "int32_t":$low, "int32_t":$high, "bool":$closed);
  let assemblyFormat = "`<` $low `,` $high `,` $closed `>`";
  let genVerifyDecl = 1;
}

def Probe_BoxType : TypeDef<Probe_Dialect, "Box"> {
  let mnemonic = "box";
  let parameters = (ins StringRefParameter<>:$location, "IntegerType":$element,
                        ArrayRefParameter<"int64_t">:$sizes);
  let assemblyFormat = "`<` $location `,` $element `,` `[` $sizes `]` `>`";
  let genVerifyDecl = 1;
}
