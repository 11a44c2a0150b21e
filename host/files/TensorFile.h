// Tensor files, by their extension, as a model's inputs and outputs. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/TensorSpec.h"
#include "runtime/core/Status.h"

#include <optional>
#include <string>

namespace waiops::host {

enum class TensorFormat { Npy, Json, Png };

/// By the extension, in either case.
std::optional<TensorFormat> tensorFormatOf(const std::string &path);

/// Leaves shapes and ranges for the decode to check, except where a file cannot be held at all.
Result<Array> readTensor(const std::string &path, const TensorSpec &input,
                         const FileContext &context);

/// Why a file may have given `shape` to a model that wants other channels; empty if nothing is
/// known.
std::string channelHint(const std::string &path, Shape shape, const TensorSpec &input);

/// Whether `encodeTensor` can work, as far as that is known before the decode.
Status checkEncodable(const std::string &path, const TensorSpec &output, const FileContext &context,
                      bool real);

/// The bytes for `path`. With `real`, an .npy file holds the real values as float32.
Result<std::string> encodeTensor(const std::string &path, const Array &array,
                                 const TensorSpec &output, const FileContext &context, bool real);

} // namespace waiops::host
