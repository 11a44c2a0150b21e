// Decides where dispatches need a barrier between them. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"

#include <algorithm>
#include <map>
#include <span>

namespace waiops::vulkan {

class Hazards {
public:
  /// Whether a dispatch with these bindings must wait for those since the last barrier.
  bool conflictsWith(std::span<const fb::Binding> bindings) const {
    return std::ranges::any_of(bindings, [&](const fb::Binding &binding) {
      auto earlier = written.find(binding.buffer());
      return earlier != written.end() && (earlier->second || binding.written());
    });
  }

  void add(std::span<const fb::Binding> bindings) {
    for (const fb::Binding &binding : bindings)
      written[binding.buffer()] |= binding.written();
  }

  /// Notes a barrier.
  void clear() { written.clear(); }

private:
  std::map<uint32_t, bool> written; ///< For each buffer that was bound since the last barrier.
};

} // namespace waiops::vulkan
