// The dense linear algebra of import, on row-major floats. Eigen stays behind this. Internal.
#pragma once

#include <cstdint>

namespace waiops::importer {

/// result (rows × columns) = a (rows × depth) · bᵀ, where b is columns × depth.
void multiplyTransposed(const float *a, const float *b, float *result, int64_t rows,
                        int64_t columns, int64_t depth);

/// Adds aᵀ · a, where a is rows × size, to the upper triangle of `gram` (size × size).
void addGram(const float *a, int64_t rows, int64_t size, float *gram);

/// Replaces the upper triangle of a symmetric matrix with U, where the matrix is Uᵀ · U. False if
/// it is not positive definite.
bool factorCholesky(float *matrix, int64_t size);

/// Replaces b with x, where Uᵀ · x = b.
void solveTransposed(const float *factor, int64_t size, float *b);

float dot(const float *a, const float *b, int64_t size);

} // namespace waiops::importer
