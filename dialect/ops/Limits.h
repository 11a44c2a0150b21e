// The ranges and caps of the specification, by name. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/ElementCap.h"

namespace waiops::ops {

inline constexpr int64_t kMaxSide = int64_t{1} << 26;
inline constexpr int64_t kMaxChannels = 65536;
inline constexpr int64_t kDefaultMaxElements = int64_t{1} << 26;
inline constexpr int64_t kLargest = Interval::of<int64_t>().hi;

inline constexpr Interval kAnyInteger = Interval::of<int64_t>();
inline constexpr Interval kNonNegative{0, kLargest};
inline constexpr Interval kPositive{1, kLargest};

// SPEC §2 and §4.
inline constexpr Interval kMaxElementsRange{1, kHighestMaxElems};
inline constexpr Interval kNameBytesRange{1, 256};
inline constexpr Interval kStateScaleRange{1, 65536};
inline constexpr Interval kChannelsRange{1, kMaxChannels};
inline constexpr Interval kSideRange{1, kMaxSide};   ///< Also strides, dilations and multiples.
inline constexpr Interval kOffsetRange{0, kMaxSide}; ///< Pads, and distances along a side.
inline constexpr Interval kKernelRange{1, 1024};
inline constexpr Interval kFactorRange{1, 256};
inline constexpr Interval kShiftRange{0, 62};
inline constexpr Interval kBitsRange{0, 30};
inline constexpr Interval kTableLengthRange{1, 65537};

// SPEC §5.
inline constexpr int64_t kMaxFileBytes = int64_t{1} << 31;
inline constexpr int kMaxNesting = 32;
inline constexpr int64_t kMaxParts = 65536; ///< Each of inputs, scalars, operators and outputs.
inline constexpr int64_t kMaxTotalChannels = int64_t{1} << 24;
inline constexpr int64_t kMaxTotalChannelPairs = int64_t{1} << 30;

} // namespace waiops::ops
