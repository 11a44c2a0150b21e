// What the fuzz targets share. Internal.
#pragma once

#include "runtime/core/File.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

namespace waiops::fuzz {

using Bytes = std::vector<uint8_t>;
using Input = std::span<const uint8_t>;

/// Makes a finding of the input unless the promise holds.
void expect(bool holds, std::string_view promise);

/// Bad input earns a failure that says why, and never an internal error.
void checkFailure(const Failure &failure);

template <class T> bool accepted(const Result<T> &result) {
  if (!result)
    checkFailure(result.failure());
  return static_cast<bool>(result);
}

/// The value of a call that must succeed.
template <class T> T valueOf(Result<T> result) {
  if (!result)
    expect(false, result.failure().describe());
  return std::move(*result);
}

/// With the checksum that ends a bundle, a suite or a saved state put right.
Bytes withRightChecksum(Input file);

/// This process's own, in $TMPDIR.
const std::string &scratchFolder();
/// Gives the file's path.
std::string writeScratch(std::string_view name, Input bytes);

} // namespace waiops::fuzz
