// The lowering's passes, in the order in which --waiops-lower runs them.

include "mlir/Pass/PassBase.td"

class LoweringPass<string name> : Pass<"waiops-" # name, "::mlir::ModuleOp">;

def SelectTarget : LoweringPass<"select-target"> {
  let summary = "Record the target and the mode on the module";
  let options = [
    Option<"target", "target", "std::string", [{"vulkan-base"}], "A target's name, file or JSON">,
    Option<"mode", "mode", "std::string", [{"default"}], "default, wide, untiled, tiled or acc32">,
    Option<"lanes", "lanes", "bool", "false", "Rely on the accumulator layout that is probed for">,
  ];
}

def ChooseForms : LoweringPass<"choose-forms"> {
  let summary = "Give each operator the fastest form that its bounds allow";
  let description = [{
    Sets `form`, and `reason` where a faster form was ruled out. A tiled sum gets `limbs`, its count
    of 8-bit products, and a guarded one `guard`, the magnitude up to which it is narrow.
  }];
}

def Fuse : LoweringPass<"fuse"> {
  let summary = "Group operators into kernels, and choose which tensors reach memory";
  let description = [{
    Sets `kernel` on every operator that an output needs, and `stored` on those whose results are
    written. A result that is not stored is computed again by each kernel that uses it. A sum that
    its kernel needs at several channels gets their count as `terms`.
  }];
}

def Separate : LoweringPass<"separate"> {
  let summary = "Give each operator a kernel of its own, in place of waiops-fuse";
}

def ChooseStorage : LoweringPass<"choose-storage"> {
  let summary = "Give each stored tensor the narrowest element that its bounds allow";
  let description = [{ Sets `storage` to the bytes of an element and the offset that it is less. }];
}

def BuildKernels : LoweringPass<"build-kernels"> {
  let summary = "Replace the graph by a program of buffers and kernels";
}

def ChooseTiles : LoweringPass<"choose-tiles"> {
  let summary = "Give each kernel a plan, and tiled ones a copy for each range of picture sizes";
  let options = [
    Option<"table", "table", "std::string", "", "A tile table, which overrides the shipped one">,
    Option<"candidate", "candidate", "int", "-1", "Take this candidate for every layer, to time it">,
    Option<"height", "height", "int64_t", "1", "The inputs' height, for ranking the candidates">,
    Option<"width", "width", "int64_t", "1", "The inputs' width, for ranking the candidates">,
  ];
}

def PackWeights : LoweringPass<"pack-weights"> {
  let summary = "Move each tiled kernel's weights to a kernel that packs them in order of use";
}

def Narrow : LoweringPass<"narrow"> {
  let summary = "Use 32-bit arithmetic wherever the ranges show that it gives the same bits";
}

def PairWords : LoweringPass<"pair-words"> {
  let summary = "Rewrite 64-bit arithmetic as pairs of words, on targets that have none";
}

def PoolConstants : LoweringPass<"pool-constants"> {
  let summary = "Let a large program's kernels load their constants, and so share their code";
}

def ReuseBuffers : LoweringPass<"reuse-buffers"> {
  let summary = "Let buffers that are never live together share a slot";
}
