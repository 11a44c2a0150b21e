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

/// Whether the extension is that of a well-known kind of picture, video or array that waiops lacks.
bool namesForeignFormat(const std::string &path);

/// "-", or another name for it.
bool isStandardOutput(const std::string &path);
/// As `requireTensorFormat`, but standard output takes video, as does a pipe or a device whose name
/// tells no format.
Result<TensorFormat> outputFormatOf(const std::string &path);

/// Whether these of a model's inputs or outputs are one video's planes between them: luma and two
/// channels of chroma, or Y, U and V.
bool arePlanes(std::span<const TensorSpec> specs, const std::vector<size_t> &chosen);

/// "[lo, hi]".
std::string spellRange(Interval range);

} // namespace waiops::host
