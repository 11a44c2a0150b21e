// Runs a TOSA function on integers, as TOSA's specification words each operator. It shares no rule
// with the import, which is checked against it. Internal.
#pragma once

#include "dialect/import/onnx/Model.h"

namespace waiops::importer::tosa {

/// In the function's own shape, with the last dimension fastest.
struct Array {
  onnx::Dims dims;
  std::vector<int64_t> data;
  onnx::Type type = onnx::Type::Int64;
};

/// Where arguments are smaller than they are declared, reshapes and slices shrink with them. What
/// TOSA leaves unpredictable is as docs/import.md says.
Result<std::vector<Array>> evaluate(const onnx::Model &model, std::vector<Array> arguments);

} // namespace waiops::importer::tosa
