#include "runtime/core/JsonLimits.h"

#include "runtime/core/Text.h"

namespace waiops {

Status checkJsonValues(std::string_view text) {
  constexpr size_t kMostValues = 1 << 20;
  size_t values = 0;
  bool inString = false;
  for (size_t at = 0; at < text.size(); ++at) {
    char byte = text[at];
    if (byte == '"')
      inString = !inString;
    else if (inString)
      at += byte == '\\' ? 1 : 0;
    else if ((byte == ',' || byte == '[' || byte == '{') && ++values > kMostValues)
      return Failure{Code::File, joinText("has more than ", kMostValues,
                                          " JSON values, which is the most allowed")};
  }
  return ok();
}

} // namespace waiops
