#include "dialect/import/real/Matrices.h"

#include <Eigen/Cholesky>
#include <Eigen/Core>

namespace waiops::importer {
namespace {

// Eigen's matrices are column-major, so each of these is the transpose of the caller's.
using Matrix = Eigen::Map<Eigen::MatrixXf>;
using ConstMatrix = Eigen::Map<const Eigen::MatrixXf>;

/// Eigen sizes its blocks by the processor's caches, and the blocks set the order of summation.
void fixBlockSizes() { Eigen::setCpuCacheSizes(32 << 10, 512 << 10, 8 << 20); }

} // namespace

void multiplyTransposed(const float *a, const float *b, float *result, int64_t rows,
                        int64_t columns, int64_t depth) {
  fixBlockSizes();
  Matrix(result, columns, rows).noalias() =
      ConstMatrix(b, depth, columns).transpose() * ConstMatrix(a, depth, rows);
}

void addGram(const float *a, int64_t rows, int64_t size, float *gram) {
  fixBlockSizes();
  Matrix(gram, size, size).selfadjointView<Eigen::Lower>().rankUpdate(ConstMatrix(a, size, rows));
}

bool factorCholesky(float *matrix, int64_t size) {
  fixBlockSizes();
  Matrix mapped(matrix, size, size);
  return Eigen::LLT<Eigen::Ref<Eigen::MatrixXf>>(mapped).info() == Eigen::Success;
}

void solveTransposed(const float *factor, int64_t size, float *b) {
  Eigen::Map<Eigen::VectorXf> x(b, size);
  ConstMatrix(factor, size, size).triangularView<Eigen::Lower>().solveInPlace(x);
}

float dot(const float *a, const float *b, int64_t size) {
  using Vector = Eigen::Map<const Eigen::VectorXf>;
  return Vector(a, size).dot(Vector(b, size));
}

} // namespace waiops::importer
