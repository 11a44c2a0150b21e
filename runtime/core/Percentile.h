// For profiles. Internal.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

namespace waiops {

/// By nearest rank.
inline double percentile(std::vector<double> samples, double share) {
  std::ranges::sort(samples);
  auto rank = static_cast<size_t>(std::ceil(share * static_cast<double>(samples.size())));
  return samples[std::max<size_t>(rank, 1) - 1];
}

} // namespace waiops
