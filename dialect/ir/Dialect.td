// The waiops dialect, with its type and attributes.

#ifndef WAIOPS_DIALECT_TD
#define WAIOPS_DIALECT_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Waiops_Dialect : Dialect {
  let name = "waiops";
  let cppNamespace = "::waiops::ir";
  let summary = "Neural graphs in exact integer arithmetic";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let extraClassDeclaration = [{
  private:
    void registerOperators();
    void registerKernelOps();
  }];
}

class Waiops_Op<string mnemonic, list<Trait> traits = []> : Op<Waiops_Dialect, mnemonic, traits>;

def Waiops_Tensor : TypeDef<Waiops_Dialect, "Tensor"> {
  let mnemonic = "tensor";
  let summary = "waiops tensor";
  let description = [{
    Mathematical integers of the shape `(C, H, W)`. Only `C` is part of the type, since the sides
    come with each decode. It is followed by the certificate's intervals: one for each channel, as
    in `!waiops.tensor<2, [0, 9], [-3, 3]>`; one for them all, as in `!waiops.tensor<3, [0, 255]>`;
    or none, as in `!waiops.tensor<3>`, which leaves them to `--waiops-certify`.
  }];
  let parameters = (ins "int64_t":$channels, ArrayRefParameter<"::waiops::Interval">:$bounds);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

class Waiops_Attr<string name, string spelling> : AttrDef<Waiops_Dialect, name> {
  let mnemonic = spelling;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Waiops_StateAttr : Waiops_Attr<"State", "state"> {
  let summary = "how a state input starts";
  let parameters = (ins "::mlir::StringAttr":$like,
                        DefaultValuedParameter<"int64_t", "1">:$numerator,
                        DefaultValuedParameter<"int64_t", "1">:$denominator,
                        DefaultValuedParameter<"int64_t", "0">:$init);
}

def Waiops_InputAttr : Waiops_Attr<"Input", "input"> {
  let summary = "what a graph declares of an input, beyond its type";
  let parameters = (ins "::mlir::StringAttr":$name,
                        OptionalParameter<"std::optional<int64_t>">:$max_h,
                        OptionalParameter<"std::optional<int64_t>">:$max_w,
                        OptionalParameter<"StateAttr">:$state);
}

def Waiops_ScalarAttr : Waiops_Attr<"Scalar", "scalar"> {
  let summary = "the declaration of a scalar";
  let parameters = (ins "::mlir::StringAttr":$name, "int64_t":$lo, "int64_t":$hi);
}

def Waiops_ScalarRefAttr : Waiops_Attr<"ScalarRef", "scalar_ref"> {
  let summary = "one of the graph's scalars, by number";
  let parameters = (ins "unsigned":$index);
  let assemblyFormat = "`<` $index `>`";
}

#endif // WAIOPS_DIALECT_TD
