// Users' text in HTML and XML. Internal.
#pragma once

#include "host/files/Text.h"

namespace waiops::host {

/// Printable, and safe both between tags and in a quoted attribute.
inline std::string markupText(std::string_view text) {
  std::string escaped;
  for (char letter : printable(text))
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos)
      escaped += joinText("&#", static_cast<int>(letter), ";");
    else
      escaped += letter;
  return escaped;
}

} // namespace waiops::host
