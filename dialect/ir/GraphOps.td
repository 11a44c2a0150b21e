// The operations that frame a graph.

include "dialect/ir/Dialect.td"

def Waiops_GraphOp : Waiops_Op<"graph", [
    IsolatedFromAbove, SingleBlock,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "A graph (SPEC §2)";
  let description = [{
    The block's arguments are the inputs, state inputs too, and each one's type gives its channels
    and its range. The verifiers check what can be seen from one operation; `--waiops-certify` runs
    steps 4 to 8 of loading over the whole graph.
  }];
  let arguments = (ins TypedArrayAttrBase<Waiops_InputAttr, "inputs">:$inputs,
                       OptionalAttr<TypedArrayAttrBase<Waiops_ScalarAttr, "scalars">>:$scalars,
                       OptionalAttr<I64Attr>:$max_elems,
                       OptionalAttr<StrAttr>:$meta);
  let regions = (region SizedRegion<1>:$bodyRegion);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    OutputOp getOutputOp();
  }];
}

def Waiops_OutputOp : Waiops_Op<"output", [
    AttrSizedOperandSegments, HasParent<"GraphOp">, Pure, Terminator]> {
  let summary = "The graph's outputs, and then the next value of each state input";
  let arguments = (ins Variadic<Waiops_Tensor>:$outputs, Variadic<Waiops_Tensor>:$next);
  let assemblyFormat = [{
    $outputs attr-dict `:` qualified(type($outputs)) (`next` $next^ `:` qualified(type($next)))?
  }];
}
