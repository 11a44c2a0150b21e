// The kinds of file that hold a model's inputs and outputs. Internal.
#pragma once

#include "host/files/TensorSpec.h"
#include "runtime/core/Status.h"

#include <span>
#include <vector>

namespace waiops::host {

enum class TensorFormat { Npy, Json, Png, Jpeg, Y4m };

/// By the extension, in either case.
std::optional<TensorFormat> tensorFormatOf(const std::string &path);
/// The same, or a usage error.
Result<TensorFormat> requireTensorFormat(const std::string &path);

/// Whether these of a model's inputs or outputs are one video's planes between them: luma and two
/// channels of chroma, or Y, U and V.
bool arePlanes(std::span<const TensorSpec> specs, const std::vector<size_t> &chosen);

/// "[lo, hi]".
std::string spellRange(Interval range);

} // namespace waiops::host
