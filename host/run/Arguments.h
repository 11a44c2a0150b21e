// Matches a command's `[NAME=]VALUE` arguments to a model's inputs, outputs and scalars. Internal.
#pragma once

#include "host/run/Interface.h"

namespace waiops::host {

/// One entry for each of `specs`, empty where it got no file; then the files that are left over.
/// A file without a name goes to the first tensor that has none. `role` is "input" or "output".
Result<std::vector<std::string>> matchFiles(std::span<const std::string> arguments,
                                            std::span<const TensorSpec> specs,
                                            std::string_view role);

/// Likewise for scalars, each of which may have a list of values between commas.
Result<std::vector<std::vector<int64_t>>> matchScalars(std::span<const std::string> arguments,
                                                       std::span<const ScalarSpec> specs);

} // namespace waiops::host
