// Tensor files, by their extension, as a model's inputs and outputs. Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/Status.h"

#include <functional>
#include <optional>
#include <string>

namespace waiops::host {

enum class TensorFormat { Npy, Json, Png };

/// By the extension, in either case.
std::optional<TensorFormat> tensorFormatOf(const std::string &path);

/// An input or an output of a model.
struct TensorSpec {
  std::string name;
  int64_t channels = 0;
  Interval bound;
  std::string site; ///< "input:K" for an input.
};

/// What reading and writing need to know of a model beyond one tensor.
struct FileContext {
  std::string meta; ///< The graph's, as JSON.
  int64_t maxElements = int64_t{1} << 32;
  std::function<void(const std::string &)> warn = [](const std::string &) {};
};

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
