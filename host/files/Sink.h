// Where a file's bytes go, a piece at a time. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <functional>
#include <span>

namespace waiops::host {

using Sink = std::function<Status(std::string_view)>;

inline Sink appendingTo(std::string &text) {
  return [&text](std::string_view piece) {
    text += piece;
    return ok();
  };
}

inline Status writeTo(const Sink &sink, std::span<const std::byte> bytes) {
  return sink({reinterpret_cast<const char *>(bytes.data()), bytes.size()});
}

} // namespace waiops::host
