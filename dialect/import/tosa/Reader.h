// From TOSA's integer profile, in MLIR, to a network. Internal; free of MLIR.
//
// A function becomes a list of nodes, which go through the ONNX reader with rules of their own. So
// views, broadcasting and refusals are the same for both.
#pragma once

#include "dialect/import/onnx/Reader.h"

namespace waiops::importer {

/// Text or bytecode, with one function or one named `main`. Each node has its result's element
/// type as the attribute `result_type`, and a ranked result's shape as `result_shape`.
Result<onnx::Model> parseTosa(std::string_view bytes);

Result<Network> readTosa(const onnx::Model &model, onnx::ReadOptions options);

} // namespace waiops::importer
