#include "test/fuzz/TextMutator.h"

#include "test/fuzz/Harness.h"

#include <cctype>
#include <cstring>

namespace waiops::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;

bool isDigit(unsigned char c) { return std::isdigit(c) || c == '-'; }
bool isLetter(unsigned char c) { return std::isalnum(c) || c == '_'; }

/// The longest runs of such characters.
Pieces runsOf(std::string_view text, bool (*belongs)(unsigned char)) {
  Pieces runs;
  for (size_t at = 0; at < text.size(); ++at)
    if (size_t start = at; belongs(text[at])) {
      while (at < text.size() && belongs(text[at]))
        ++at;
      runs.push_back(text.substr(start, at - start));
    }
  return runs;
}

/// The items of every list and object but the last of each, with the commas after them.
Pieces itemsOf(std::string_view text) {
  Pieces items;
  std::vector<size_t> starts;
  for (size_t at = 0; at < text.size(); ++at) {
    if (std::string_view("[{(").find(text[at]) != std::string_view::npos) {
      starts.push_back(at + 1);
    } else if (!starts.empty() &&
               std::string_view("]})").find(text[at]) != std::string_view::npos) {
      starts.pop_back();
    } else if (!starts.empty() && text[at] == ',') {
      items.push_back(text.substr(starts.back(), at + 1 - starts.back()));
      starts.back() = at + 1;
    }
  }
  return items;
}

std::string edgyNumber(Random &random) {
  static const char *const kPast[] = {"9223372036854775808",
                                      "-9223372036854775809",
                                      "18446744073709551616",
                                      "1e308",
                                      "1e-320",
                                      "0.5",
                                      "-0"};
  return random() % 16 ? std::to_string(edgyInteger(random)) : kPast[random() % std::size(kPast)];
}

std::optional<std::string> edited(std::string_view text, Random &random) {
  enum { Number, OtherNumber, Word, DropItem, CopyItem, kEdits };
  unsigned edit = random() % kEdits;
  Pieces pieces = edit <= OtherNumber ? runsOf(text, isDigit)
                  : edit == Word      ? runsOf(text, isLetter)
                                      : itemsOf(text);
  if (pieces.empty())
    return std::nullopt;
  size_t index = random() % pieces.size();
  std::string_view piece = pieces[index], other = pieces[random() % pieces.size()];
  std::string replacement;
  if (edit <= OtherNumber)
    replacement = edgyNumber(random);
  else if (edit == Word)
    replacement = other;
  else if (edit == CopyItem)
    replacement.append(random() % 2 ? piece : other).append(piece);
  return std::string(text).replace(piece.data() - text.data(), piece.size(), replacement);
}

} // namespace

int64_t edgyInteger(Random &random) {
  if (random() % 3)
    return int64_t(random() % 10) - 1;
  uint64_t value = uint64_t{1} << random() % 64;
  value += random() % 3 - 1;
  return int64_t(random() % 4 ? value : -value);
}

size_t mutateText(uint8_t *data, size_t size, size_t maxSize, unsigned seed,
                  std::optional<size_t> lengthAt) {
  Random random(seed);
  std::optional<std::string> text;
  if (random() % 3)
    text = edited(asText({data, size}), random);
  size_t newSize = text && text->size() <= maxSize
                       ? text->copy(reinterpret_cast<char *>(data), maxSize)
                       : LLVMFuzzerMutate(data, size, maxSize);

  // The change may have been past the text, so the length is not always adjusted.
  if (uint16_t length = 0; lengthAt && *lengthAt + sizeof length <= newSize && random() % 8) {
    std::memcpy(&length, data + *lengthAt, sizeof length);
    length += newSize - size;
    std::memcpy(data + *lengthAt, &length, sizeof length);
  }
  return newSize;
}

} // namespace waiops::fuzz
