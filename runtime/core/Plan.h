// A variant's sizes, worked out for one decode or for its initialisers. Internal.
#pragma once

#include "runtime/core/Bundle.h"
#include "runtime/core/Expression.h"
#include "runtime/core/Signature.h"

#include <array>

namespace waiops {

/// Kernels address buffers in units of this many bytes.
inline constexpr uint64_t kBufferUnit = 16;

constexpr uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

constexpr bool belongsToDecode(fb::BufferKind kind) {
  return kind == fb::BufferKind::Working || kind == fb::BufferKind::Transfer;
}

struct PlannedDispatch {
  size_t number = 0; ///< Among the variant's dispatches.
  uint32_t workgroups = 0;
  std::array<uint32_t, kMaxParameters> parameters = {};
  uint64_t multiplyAdds = 0, bytesMoved = 0;

  bool operator==(const PlannedDispatch &) const = default;
};

struct Plan {
  /// For each of the variant's buffers, a positive multiple of kBufferUnit; or 0 for one that is
  /// the other kind of plan's to allocate.
  std::vector<uint64_t> bufferBytes;
  std::vector<PlannedDispatch> dispatches;       ///< Only those with work to do.
  std::vector<uint64_t> inputBytes, outputBytes; ///< What crosses at each port.
  uint64_t peakBytes = 0;                        ///< Working buffers, less inputs and outputs.

  bool statesCrossHost = false; ///< Through input() and output(), as a band's do.

  bool operator==(const Plan &) const = default;
};

/// Sizes the buffers that belong to the model, and the Initialise stage.
Result<Plan> planInitialisers(const fb::BundleT &bundle, const fb::VariantT &variant,
                              int64_t computeUnits);

/// Sizes the buffers that belong to a decode, and the other stages. The signature has accepted it.
Result<Plan> planDecode(const fb::VariantT &variant, const DecodeShapes &shapes,
                        std::span<const int64_t> scalars, int64_t computeUnits,
                        const BandHeights &bandHeights = {});

} // namespace waiops
