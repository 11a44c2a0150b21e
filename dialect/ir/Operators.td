// The operators of SPEC §4. Their rules are in dialect/ops, to which the verifier forwards.

include "dialect/ir/Dialect.td"

def OperatorTrait : NativeOpTrait<"OperatorTrait"> {
  let cppNamespace = "::waiops::ir";
}

// The kinds of field. Their ranges and defaults belong to dialect/ops.
def Integer : Attr<I64Attr.predicate, "integer"> {
  let storageType = "::mlir::IntegerAttr";
  let returnType = "int64_t";
  let convertFromStorage = "$_self.getInt()";
}
defvar Integers = DenseI64ArrayAttr;
defvar IntegerOrScalar = AnyAttrOf<[Integer, Waiops_ScalarRefAttr], "integer or scalar">;
def Stored : Attr<
    And<[CPred<"::llvm::isa<::mlir::DenseIntElementsAttr, ::mlir::DenseResourceElementsAttr>($_self)">,
         SubstLeaves<"$_self", "::llvm::cast<::mlir::ElementsAttr>($_self).getElementType()",
                     AnyTypeOf<[I8, I16, I32, I64]>.predicate>]>,
    "dense or dense_resource elements of i8, i16, i32 or i64"> {
  let storageType = "::mlir::ElementsAttr";
  let returnType = "::mlir::ElementsAttr";
  let convertFromStorage = "$_self";
}

defvar Unary = (ins Waiops_Tensor:$x);
defvar Binary = (ins Waiops_Tensor:$a, Waiops_Tensor:$b);
defvar Referring = (ins Waiops_Tensor:$x, Waiops_Tensor:$ref);
defvar Rounding = (ins OptionalAttr<StrAttr>:$round);
// N of SPEC §3, which --waiops-certify sets.
defvar Planned = (ins OptionalAttr<Integer>:$positions);

// `names` are the results' names in the graph file, and `index` is the K of the site op:K.
class Operator<string mnemonic, string brief, dag fields> : Waiops_Op<mnemonic, [
    Pure, OperatorTrait, OpAsmOpInterface]> {
  let summary = brief;
  let arguments = !con(fields, (ins OptionalAttr<StrArrayAttr>:$names,
                                    OptionalAttr<Integer>:$index));
  let results = (outs Waiops_Tensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
  let skipDefaultBuilders = 1;
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types, "::mlir::ValueRange":$operands,
                                 "::llvm::ArrayRef<::mlir::NamedAttribute>":$attributes), [{
    $_state.addTypes(types);
    $_state.addOperands(operands);
    $_state.addAttributes(attributes);
  }]>];
  let extraClassDeclaration = [{
    void getAsmResultNames(::mlir::OpAsmSetValueNameFn setName) { nameResults(*this, setName); }
  }];
}

//===- Sums of products ---------------------------------------------------------------------===//

defvar Convolving = (ins Waiops_Tensor:$x, Integer:$channels, Integers:$kernel,
                         OptionalAttr<Integers>:$stride, OptionalAttr<Integers>:$dilation,
                         OptionalAttr<Integers>:$pad, OptionalAttr<Integer>:$groups,
                         Stored:$weights, OptionalAttr<Stored>:$bias);

def ConvOp : Operator<"conv", "Convolution", Convolving> {
  let description = [{
    `y[o,r,s] = bias[o] + Σ w[o,i,u,v] · x[i, r·sh + u·dh − top, s·sw + v·dw − left]`, with `i` over
    the input channels of `o`'s group and 0 outside `x`. `weights` is
    `[channels][C/groups][kh][kw]`, and `pad` is `[top, left, bottom, right]`. The working value
    holds every partial sum in every order.
  }];
}

def ConvTransposeOp : Operator<"conv_transpose", "Transposed convolution",
    !con(Convolving, (ins OptionalAttr<Integers>:$output_pad))> {
  let description = [{
    Each `x[i,r,s]` adds `w[i,o,u,v] · x[i,r,s]` to `y[o, r·sh + u·dh − top, s·sw + v·dw − left]`,
    which starts at `bias[o]`. `weights` is `[C][channels/groups][kh][kw]`. `output_pad` adds rows
    and columns at the end. One position meets only one residue class of taps, and the bound counts
    only that.
  }];
}

def FullyConnectedOp : Operator<"fully_connected", "Product with weights that arrive with the decode",
    (ins Waiops_Tensor:$x, Waiops_Tensor:$w, Optional<Waiops_Tensor>:$bias, Integer:$channels,
         OptionalAttr<BoolAttr>:$transpose_weights)> {
  let description = [{
    `y[o,p] = bias[o] + Σ w(o,i) · x[i,p]` at each position `p`. `w` is `(channels, 1, C)`, or
    `(C, 1, channels)` when transposed, and `bias` is `(channels, 1, 1)`.
  }];
}

def GramOp : Operator<"gram", "Products of channels, summed over positions",
    !con(Binary, (ins OptionalAttr<Integer>:$groups), Planned)> {
  let description = [{
    With `d = C/groups`, the result is `(C, 1, d)`: `y[g·d+i, 0, j] = Σ a[g·d+i, p] · b[g·d+j, p]`
    over all positions `p`.
  }];
}

def ApplyOp : Operator<"apply", "Each group's matrix times its channels",
    (ins Waiops_Tensor:$m, Waiops_Tensor:$v, OptionalAttr<Integer>:$groups)> {
  let description = [{
    With `d = C/groups` and `m` of the shape `(C, 1, d)`:
    `y[g·d+i, p] = Σ m[g·d+i, 0, j] · v[g·d+j, p]` over `j`.
  }];
}

//===- Element by element -------------------------------------------------------------------===//

def AddOp : Operator<"add", "Sum", Binary> { let description = "`a + b`."; }
def SubOp : Operator<"sub", "Difference", Binary> { let description = "`a − b`."; }
def MulOp : Operator<"mul", "Product", Binary> {
  let description = "`a · b`. When both are one tensor, the bound knows that it is a square.";
}
def MinOp : Operator<"min", "Minimum", Binary> { let description = "The lesser of `a` and `b`."; }
def MaxOp : Operator<"max", "Maximum", Binary> { let description = "The greater of `a` and `b`."; }

def DivOp : Operator<"div", "Rounded quotient", !con(Binary, Rounding)> {
  let description = [{
    `R(a, b)`: the exact quotient, rounded as `round` says. That is `half_up` (the default),
    `half_even`, `half_away`, `floor` or `trunc`. The bounds must show that `b ≥ 1`.
  }];
}

def AbsOp : Operator<"abs", "Magnitude", Unary> { let description = "`|x|`."; }

def IsqrtOp : Operator<"isqrt", "Integer square root", Unary> {
  let description = "`floor(√x)`. The bounds must show that `x ≥ 0`.";
}

def ClampOp : Operator<"clamp", "Limits",
    !con(Unary, (ins OptionalAttr<Integer>:$lo, OptionalAttr<Integer>:$hi))> {
  let description = "`min(max(x, lo), hi)`. An absent end does not limit.";
}

def RescaleOp : Operator<"rescale", "Multiply, add and shift with rounding",
    !con(Unary, (ins OptionalAttr<Integers>:$mul, OptionalAttr<Integers>:$add,
                     OptionalAttr<Integers>:$shift), Rounding)> {
  let description = [{
    `R(x·mul + add, 2^shift)`. Each list has one entry, or one for each channel. `round` may also be
    `double`, TOSA's double rounding. The products may take 64 bits in either profile.
  }];
}

def LeakyOp : Operator<"leaky", "Leaky rectifier",
    !con(Unary, (ins Integers:$mul, OptionalAttr<Integers>:$shift), Rounding)> {
  let description = [{
    `x` if `x ≥ 0`, and otherwise `R(x·mul, 2^shift)`. Each list has one entry, or one for each
    channel.
  }];
}

def BucketizeOp : Operator<"bucketize", "Index among thresholds",
    !con(Unary, (ins Stored:$thresholds))> {
  let description = "How many `thresholds` are at most `x`. They must never fall.";
}

def TableOp : Operator<"table", "Look-up with linear interpolation",
    !con(Unary, (ins Integer:$origin, OptionalAttr<Integer>:$frac, Stored:$values))> {
  let description = [{
    With `u = clamp(x − origin, 0, (n−1)·2^frac)`, `i = u div 2^frac` and `r = u mod 2^frac`:
    `T[i]·2^frac + (T[i+1] − T[i])·r`, where `T` is the `n` entries of `values`.
  }];
}

//===- Reductions ---------------------------------------------------------------------------===//

def L2normOp : Operator<"l2norm", "Each plane over its Euclidean norm",
    !con(Unary, (ins Integer:$bits), Rounding, Planned)> {
  let description = "`R(x·2^bits, max(1, floor(√Σx²)))`, summed over the channel's positions.";
}

def SoftmaxOp : Operator<"softmax", "Softmax over each plane",
    !con(Unary, (ins Integer:$bits, OptionalAttr<Integer>:$shift, Stored:$values), Rounding,
         Planned)> {
  let description = [{
    `R(e·2^bits, Σe)` over the channel's positions, with `e = T[min((max x − x) div 2^shift, n−1)]`,
    where `T` is the `n` entries of `values`.
  }];
}

def MeanOp : Operator<"mean", "Mean of each plane", !con(Unary, Rounding, Planned)> {
  let description = "`R(Σx, H·W)`, of the shape `(C, 1, 1)`.";
}

def ReduceOp : Operator<"reduce", "Sum, maximum or argmax",
    !con(Unary, (ins StrAttr:$kind, StrAttr:$over), Planned)> {
  let description = [{
    `kind` is `sum`, `max` or `argmax`. Over `channels` the result is `(1, H, W)`, and over
    `positions` it is `(C, 1, 1)`. `argmax` is over channels only, and gives the lowest channel that
    holds the greatest element.
  }];
}

//===- Moving elements ----------------------------------------------------------------------===//

def ConcatOp : Operator<"concat", "Channels joined", (ins Variadic<Waiops_Tensor>:$parts)> {
  let description = "The channels of one or more tensors of equal sides, in order.";
}

def TakeOp : Operator<"take", "Channels chosen", !con(Unary, (ins Integers:$indices))> {
  let description = "`y[k] = x[indices[k]]`.";
}

def ExpandOp : Operator<"expand", "Broadcast", Referring> {
  let description = "`x` repeated to the shape of `ref`. Each of its extents is 1 or that of `ref`.";
}

def MaxPoolOp : Operator<"max_pool", "Greatest of each window",
    !con(Unary, (ins Integers:$kernel, OptionalAttr<Integers>:$stride,
                     OptionalAttr<Integers>:$pad))> {
  let description = "Windows lie as for `conv`. Padding is ignored, and each pad is below `kernel`.";
}

def PadOp : Operator<"pad", "Padding",
    !con(Unary, (ins Integers:$pad, OptionalAttr<StrAttr>:$mode, OptionalAttr<Integer>:$value))> {
  let description = [{
    `pad` is `[top, left, bottom, right]`. `mode` is `constant` (the default, with `value`), `edge`
    or `reflect`, as in NumPy. To reflect, each pad must be below its side.
  }];
}

def PadSameOp : Operator<"pad_same", "Padding for a window that keeps ceil(side/stride) positions",
    !con(Unary, (ins Integers:$kernel, OptionalAttr<Integers>:$stride,
                     OptionalAttr<BoolAttr>:$lower, OptionalAttr<Integer>:$value))> {
  let description = [{
    Each side grows by `t = max(0, (ceil(side/stride) − 1)·stride + kernel − side)`, filled with
    `value`. `t div 2` goes before, or after if `lower`, and the rest at the other end.
  }];
}

def PadRepOp : Operator<"pad_rep", "Padding to a multiple", !con(Unary, (ins Integer:$multiple))> {
  let description = "The last row and column are repeated until `multiple` divides the sides.";
}

def CropOp : Operator<"crop", "A window",
    (ins Waiops_Tensor:$source, IntegerOrScalar:$y, IntegerOrScalar:$x, IntegerOrScalar:$h,
         IntegerOrScalar:$w)> {
  let description = "`h` rows and `w` columns from `(y, x)`, which must lie inside `source`.";
}

def CropToOp : Operator<"crop_to", "A window of another tensor's sides", Referring> {
  let description = "The top left of `x`, at the sides of `ref`.";
}

def PixelShuffleOp : Operator<"pixel_shuffle", "Channels to positions",
    !con(Unary, (ins Integer:$factor))> {
  let description = "With `f` the factor: `y[c, r·f+i, s·f+j] = x[c·f² + i·f + j, r, s]`.";
}

def PixelUnshuffleOp : Operator<"pixel_unshuffle", "Positions to channels",
    !con(Unary, (ins Integer:$factor))> {
  let description = "The inverse of `pixel_shuffle`. `factor` must divide the sides.";
}

def SubposSplitOp : Operator<"subpos_split", "The four phases of a 2×2 grid", Unary> {
  let description = "`y_k[c,r,s] = x[c, 2r + k div 2, 2s + k mod 2]`. The sides must be even.";
  let results = (outs Waiops_Tensor:$y0, Waiops_Tensor:$y1, Waiops_Tensor:$y2, Waiops_Tensor:$y3);
}

def SubposMergeOp : Operator<"subpos_merge", "Four phases interleaved",
    (ins Waiops_Tensor:$x0, Waiops_Tensor:$x1, Waiops_Tensor:$x2, Waiops_Tensor:$x3)> {
  let description = "The inverse of `subpos_split`.";
}

def WarpOp : Operator<"warp", "Bilinear sampling along a flow",
    (ins Waiops_Tensor:$x, Waiops_Tensor:$flow, OptionalAttr<Integer>:$frac)> {
  let description = [{
    `flow` has the channels `(dx, dy)`, in units of `1/F` pixel with `F = 2^frac`. The result is the
    bilinear sum of the four neighbours of the displaced position, clamped to `x`, and is not divided
    by `F²`.
  }];
}

def ConstantOp : Operator<"constant", "A tensor of the graph's own",
    (ins Integers:$shape, OptionalAttr<Waiops_ScalarRefAttr>:$row, Stored:$data)> {
  let description = [{
    `shape` is `[C, H, W]`. With `row`, `data` holds one tensor for each value of that scalar, from
    its `lo` to its `hi`, and the decode's value picks one.
  }];
}
