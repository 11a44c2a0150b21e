// Lends a back end's threads to work on the host. Internal.
#pragma once

#include <cstdint>
#include <functional>

namespace waiops {

/// By itself, the calling thread alone.
class Crew {
public:
  virtual ~Crew() = default;

  /// Returns when `work` has been called for each part, in any order and perhaps at once.
  virtual void share(uint32_t parts, const std::function<void(uint32_t)> &work) const {
    for (uint32_t part = 0; part < parts; ++part)
      work(part);
  }
};

} // namespace waiops
