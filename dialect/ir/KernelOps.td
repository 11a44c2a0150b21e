// The kernel layer: what a graph becomes once it is fused. Both back ends start from here.

#ifndef WAIOPS_KERNEL_OPS
#define WAIOPS_KERNEL_OPS

include "dialect/ir/Dialect.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class KernelLayerOp<string mnemonic, list<Trait> traits = []> : Op<Waiops_Dialect, mnemonic, traits>;

def Word : AnyTypeOf<[I32, I64]>;
def Buffer : MemRefRankOf<[I8, I16, I32, I64], [3]>;

//===------------------------------------------------------------------------------------------===//
// The program
//===------------------------------------------------------------------------------------------===//

def ProgramOp : KernelLayerOp<"program", [IsolatedFromAbove, NoTerminator, SingleBlock]> {
  let summary = "buffers and the kernels that fill them, in order";
  let description = [{
    Sizes are `i64` arithmetic on `waiops.size`, which the runtime evaluates for each decode.
  }];
  let regions = (region SizedRegion<1>:$contents);
  let assemblyFormat = "attr-dict-with-keyword $contents";
}

def SizeOp : KernelLayerOp<"size", [Pure]> {
  let summary = "a number that comes with each decode";
  let description = [{
    `kind` is the `height` or the `width` of input number `index`; the `scalar` of that number; the
    device's compute `units`; or a crop's `fixed` height of `index` rows, which a band may shorten.
  }];
  let arguments = (ins StrAttr:$kind, I64Attr:$index, DenseI64ArrayAttr:$range);
  let results = (outs I64:$result);
  let assemblyFormat = "$kind $index `in` $range attr-dict";
}

def LimitOp : KernelLayerOp<"limit"> {
  let summary = "a decode whose size passes `most` is more than these kernels can address";
  let arguments = (ins I64:$size, I64Attr:$most);
  let assemblyFormat = "$size `,` $most attr-dict";
}

def BufferOp : KernelLayerOp<"buffer"> {
  let summary = "a stored tensor, as (height, width, padded channels)";
  let description = [{
    An element is stored as its value less `offset`. `bounds` holds `lo, hi` for each channel, or
    one pair for all. A pixel takes at least one 32-bit word.

    `role` is `working`; `input` or `output` for the graph's own tensors; `transfer` for the flat
    (C, H, W) copy that the host sees; or `resident` for what initialisers write. Buffers with the
    same `slot` share their memory.
  }];
  let arguments = (ins I64:$height, I64:$width, StrAttr:$label, StrAttr:$role, I64Attr:$channels,
                       I64Attr:$offset, DenseI64ArrayAttr:$bounds, OptionalAttr<I64Attr>:$slot);
  let results = (outs Buffer:$result);
  let assemblyFormat = [{
    $label $role `[` $height `,` $width `]` (`slot` $slot^)? attr-dict `:` type($result)
  }];
  let extraClassDeclaration = [{
    int elementBytes() { return int(getType().getElementTypeBitWidth() / 8); }
    int64_t paddedChannels() { return getType().getDimSize(2); }
    int64_t pixelBytes() { return std::max<int64_t>(4, paddedChannels() * elementBytes()); }
  }];
}

def PortOp : KernelLayerOp<"port"> {
  let summary = "names the transfer buffer of the next `input` or `output`";
  let arguments = (ins StrAttr:$direction, Buffer:$buffer);
  let assemblyFormat = "$direction $buffer attr-dict `:` type($buffer)";
}

def KernelOp : KernelLayerOp<"kernel", [AttrSizedOperandSegments]> {
  let summary = "one dispatch";
  let description = [{
    `body` runs once for each *column* at each of `height` × `width` positions, and takes the
    position as its first two arguments. `columns` is `[channels, period, phases down, phases
    across]`: column `n` makes channel `n mod period` of the positions whose remainders by the phase
    counts are phase `n div period`. Columns past `channels` in a period are padding.

    A tiled kernel also has a `contraction`, whose sums are the body's other arguments. Its `loader`
    gives the activation at a position, for each of its `depth` columns, and `extent` is the height
    and width outside which that is 0. `weights` gives the weight at (column, depth, tap row, tap
    column, row) for each term, until an initialiser takes that job and fills `packed`.

    `plan` says how the work is spread over threads. With `active`, the kernel runs only for decodes
    in which that size is not 0.
  }];
  let arguments = (ins I64:$height, I64:$width, Variadic<I64>:$extent, Optional<I64>:$active,
                       Optional<Buffer>:$packed, StrAttr:$label, StrAttr:$stage,
                       DenseI64ArrayAttr:$columns, OptionalAttr<DictionaryAttr>:$contraction,
                       OptionalAttr<DictionaryAttr>:$plan);
  let regions = (region SizedRegion<1>:$body, MaxSizedRegion<1>:$loader,
                        MaxSizedRegion<1>:$weights);
  let assemblyFormat = [{
    $label $stage `[` $height `,` $width `]` `columns` $columns (`from` `[` $extent^ `]`)?
    (`when` $active^)? (`packed` $packed^ `:` type($packed))? attr-dict-with-keyword
    (`loader` $loader^)? (`weights` $weights^)? `body` $body
  }];
  let hasVerifier = 1;
}

//===------------------------------------------------------------------------------------------===//
// Inside a kernel, beside arith and scf. Until narrowing, integers are i64. After it these
// operations take and give only i32, and `high` picks the upper word of a 64-bit value.
//===------------------------------------------------------------------------------------------===//

def PerColumnOp : KernelLayerOp<"per_column", [Pure]> {
  let summary = "the entry of `values` for the column at hand";
  let arguments = (ins DenseI64ArrayAttr:$values);
  let results = (outs Word:$result);
  let assemblyFormat = "$values attr-dict `:` type($result)";
}

def ParameterOp : KernelLayerOp<"parameter", [Pure]> {
  let summary = "a size of the program, passed with the dispatch";
  let arguments = (ins I64:$size, DenseI64ArrayAttr:$range, UnitAttr:$high);
  let results = (outs Word:$result);
  let assemblyFormat = "(`high` $high^)? $size `in` $range attr-dict `:` type($result)";
}

def AssumeOp : KernelLayerOp<"assume", [Pure]> {
  let summary = "its operand, proven to lie in `range`: one `lo, hi` pair, or one for each column";
  let arguments = (ins I64:$value, DenseI64ArrayAttr:$range);
  let results = (outs I64:$result);
  let assemblyFormat = "$value `in` $range attr-dict";
}

def ReadOp : KernelLayerOp<"read", [NoMemoryEffect, AllTypesMatch<["channel", "row", "column", "result"]>]> {
  let summary = "an element of a buffer that the kernel does not write";
  let arguments = (ins Buffer:$buffer, Word:$channel, Word:$row, Word:$column, UnitAttr:$high);
  let results = (outs Word:$result);
  let assemblyFormat = [{
    (`high` $high^)? $buffer `[` $channel `,` $row `,` $column `]` attr-dict
    `:` type($buffer) `->` type($result)
  }];
}

def LookupOp : KernelLayerOp<"lookup", [NoMemoryEffect, AllTypesMatch<["index", "result"]>]> {
  let summary = "an entry of `values`, or of the graph's list called `resource`";
  let arguments = (ins Word:$index, OptionalAttr<DenseI64ArrayAttr>:$values,
                       OptionalAttr<StrAttr>:$resource, I64Attr:$count, I64Attr:$elementBytes,
                       DenseI64ArrayAttr:$range, UnitAttr:$high);
  let results = (outs Word:$result);
  let assemblyFormat = "(`high` $high^)? $index attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def RootOp : KernelLayerOp<"root", [Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "the floor of the square root of a value from 0 to 2^31 - 1";
  let arguments = (ins Word:$value);
  let results = (outs Word:$result);
  let assemblyFormat = "$value attr-dict `:` type($result)";
}

def WriteOp : KernelLayerOp<"write"> {
  let summary = "stores the element at hand: one value, or its low and high words";
  let arguments = (ins Buffer:$buffer, Variadic<Word>:$words);
  let assemblyFormat = "$buffer `,` $words attr-dict `:` type($buffer) `,` type($words)";
  let hasVerifier = 1;
}

def RaiseOp : KernelLayerOp<"raise"> {
  let summary = "sets a one-word buffer to 1 if the condition holds for any element";
  let arguments = (ins Buffer:$flag, I1:$condition);
  let assemblyFormat = "$flag `if` $condition attr-dict `:` type($flag)";
}

def GiveOp : KernelLayerOp<"give", [Terminator, HasParent<"KernelOp">]> {
  let summary = "ends a region of a kernel";
  let arguments = (ins Variadic<Word>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // WAIOPS_KERNEL_OPS
