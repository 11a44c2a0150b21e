#include "dialect/check/Refusal.h"

namespace waiops {

std::string quoteText(std::string_view text) {
  constexpr size_t kShownBytes = 64;
  constexpr std::string_view kHex = "0123456789abcdef";
  auto continuesCharacter = [](unsigned char byte) { return (byte & 0xc0) == 0x80; };

  std::string shown = "'";
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at]);
    if (at >= kShownBytes && !continuesCharacter(byte)) {
      shown += "...";
      break;
    }
    // UTF-8 spells the controls U+0080 to U+009F as 0xc2 and then their own number.
    bool wideControl = byte == 0xc2 && at + 1 < text.size() && (text[at + 1] & 0xe0) == 0x80;
    if (wideControl)
      byte = text[++at];
    if (wideControl || byte < 0x20 || byte == 0x7f)
      shown += {'\\', 'x', kHex[byte >> 4], kHex[byte & 15]};
    else
      shown += text[at];
  }
  return shown + "'";
}

} // namespace waiops
