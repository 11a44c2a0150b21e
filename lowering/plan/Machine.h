// What the lowering knows of where its kernels will run. Internal; free of MLIR.
#pragma once

#include "runtime/core/Mode.h"
#include "runtime/core/Target.h"

namespace waiops::lowering {

enum class InnerProduct { Matrix, Dot, Scalar };

struct Machine {
  Target target;
  Mode mode = Mode::Default;
  /// Whether kernels may assume the accumulator layout that `ownerOf` describes.
  bool knownLanes = false;

  bool hasInt64() const { return target.int64 && mode != Mode::Acc32; }

  InnerProduct innerProduct() const {
    const std::optional<MatrixShape> &shape = target.matrix;
    if (shape && shape->columns == 16 && (shape->rows == 8 || shape->rows == 16) &&
        (shape->depth == 16 || shape->depth == 32) && target.subgroupSize >= 4)
      return InnerProduct::Matrix;
    return target.packedDot ? InnerProduct::Dot : InnerProduct::Scalar;
  }
  bool hasMatrices() const { return innerProduct() == InnerProduct::Matrix; }

  /// Only a software driver has matrices on so few lanes. It turns each product into thousands of
  /// instructions, so what counts there is how few a kernel spells out.
  bool emulatesMatrices() const { return hasMatrices() && target.subgroupSize < 16; }

  /// Whether the one accumulator layout that waiops knows could be this target's.
  bool mayKnowLanes() const {
    return hasMatrices() && target.subgroupSize == 32 && target.matrix->rows == 16;
  }

  /// A *team* of threads multiplies a fragment of activations, `sites` × `depth`, by fragments of
  /// weights, each `depth` × `columns`. With matrices it is a subgroup. Without them, each of its
  /// threads takes one site.
  struct Team {
    int64_t threads, sites, columns, depth;

    int64_t depthQuads() const { return depth / 16; }
    int64_t fragmentQuads() const { return columns * depthQuads(); }
  };

  Team team() const {
    if (!hasMatrices())
      return {16, 16, 1, 16};
    MatrixShape shape = target.matrix.value_or(MatrixShape{});
    return {target.subgroupSize, shape.rows, shape.columns, shape.depth};
  }
};

/// Where element `element` of lane `lane` lies in a 16×16 accumulator on NVIDIA's subgroups of 32.
/// Vulkan promises no layout, so the runtime probes the device before it relies on this one.
struct MatrixPlace {
  int64_t row, column;
};
constexpr MatrixPlace ownerOf(int64_t lane, int64_t element) {
  return {lane / 4 + 8 * (element / 4), 2 * (lane % 4) + element % 2 + 8 * (element / 2 % 2)};
}

} // namespace waiops::lowering
