// A run of places along one axis, and what it keeps of a list. Internal.
#pragma once

#include <cstdint>
#include <vector>

namespace waiops::compare {

/// Which places along an axis stay.
using Mask = std::vector<bool>;

struct Window {
  int64_t first = 0, count = 0;

  bool contains(int64_t place) const { return first <= place && place < first + count; }

  Mask maskOf(int64_t size) const {
    Mask mask(size);
    for (int64_t place = 0; place < size; ++place)
      mask[place] = contains(place);
    return mask;
  }
};

/// The entries that stay, of a list that is laid out as [any][mask.size()][inner].
template <class List>
std::vector<int64_t> sliceOf(const List &list, const Mask &mask, int64_t inner = 1) {
  std::vector<int64_t> kept;
  for (int64_t index = 0; index < std::ssize(list); ++index)
    if (mask[index / inner % std::ssize(mask)])
      kept.push_back(list[index]);
  return kept;
}

} // namespace waiops::compare
