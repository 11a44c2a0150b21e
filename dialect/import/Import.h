// From a trained model's file to an exact graph, and a report of what that cost. Internal.
#pragma once

#include "dialect/import/Report.h"
#include "dialect/import/real/Limits.h"

namespace waiops::importer {

struct ImportOptions {
  std::string model;         ///< TOSA if its name ends in .mlir or .mlirbc, and otherwise ONNX.
  std::string calibration;   ///< A folder, or one sample's file; empty if there is none.
  std::optional<Width> bits; ///< Absent for the fewest that meet `targetSnr`.
  double targetSnr = 40;
  std::optional<std::array<int64_t, 2>> maxSize; ///< The first input's greatest height and width.
  Progress progress = [](std::string_view, size_t, size_t) {};
  Limits limits;
  /// What the caller will write. It is a usage error if the import depends on one of them.
  std::vector<std::string> written;
  /// Sees the network as it was read. A test plants faults with it.
  std::function<void(Network &)> inspect = [](Network &) {};
};

/// A graph that stays below this against the model, in dB, is taken to be wrong.
inline constexpr int kLeastSnr = 10;

struct Imported {
  std::string graph; ///< In the packed spelling.
  Report report;
  std::optional<std::string> fault; ///< How it fails its check against the model, if it does.
};

/// The same options always give the same bytes.
Result<Imported> importModel(const ImportOptions &options);

} // namespace waiops::importer
