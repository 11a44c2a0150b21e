// JSON as step 1 of loading wants it (SPEC §5). Internal to dialect/graph.
//
// Boost.JSON does the parsing, but its own values will not do: they drop a repeated key, do not
// tell a long integer from 1.0, and do not give a real number back as it was written.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <deque>
#include <vector>

namespace waiops::json {

enum class Kind : uint8_t { Null, Boolean, Integer, LongInteger, Real, String, Array, Object };

class Value;

/// The values in the order of the text, each container ahead of its contents.
class Document {
public:
  /// `too_large` for too deep a nesting, and otherwise `malformed` for any fault of syntax.
  static Result<Document> parse(std::string_view text);

  Value root() const;

private:
  friend class Value;
  struct Builder;

  /// An integer's word is itself if it is above -kLeastWide and below kLeastWide.
  static constexpr int32_t kLeastWide = 1 << 30;

  // Kept apart, so that a token takes five bytes: a file may have one for every two of its own.
  std::deque<Kind> kinds;
  /// For an integer, itself or kLeastWide plus its place in `wideIntegers`; for a text, its place
  /// in `textEnds`; for a container, the token past its contents.
  std::deque<int32_t> words;
  std::deque<int64_t> wideIntegers;
  std::deque<uint32_t> textEnds{0}; ///< Each text starts where the one before it ends.
  std::string texts;
};

/// A view of one value of a document.
class Value {
public:
  Value(const Document &document, size_t position) : document(&document), position(position) {}

  Kind kind() const { return document->kinds[position]; }
  /// "an array", for messages.
  std::string_view describeKind() const;
  /// Of an Integer or a Boolean.
  int64_t integer() const {
    int32_t own = word();
    return own < Document::kLeastWide ? own : document->wideIntegers[own - Document::kLeastWide];
  }
  /// Of a String, or how a LongInteger or a Real was written.
  std::string_view text() const {
    size_t start = document->textEnds[word() - 1];
    return std::string_view(document->texts).substr(start, document->textEnds[word()] - start);
  }
  /// Of an array, whose entries it counts.
  size_t size() const {
    size_t count = 0;
    forEachEntry([&](Value) { ++count; });
    return count;
  }

  /// Calls `visit(value)` for each entry of an array.
  template <class Visit> void forEachEntry(Visit visit) const {
    for (Value entry = first(); entry.position != end(); entry = entry.next())
      visit(entry);
  }
  /// Calls `visit(key, value)` for each member of an object.
  template <class Visit> void forEachMember(Visit visit) const {
    for (Value key = first(); key.position != end(); key = key.next().next())
      visit(key.text(), key.next());
  }
  /// Nothing, if this is not an object.
  std::optional<Value> find(std::string_view key) const;
  /// The same, and nothing if the member is of another kind.
  std::optional<Value> find(std::string_view key, Kind kind) const;

  /// Without spaces, and with every number as it was written.
  std::string serialise() const;

private:
  void appendTo(std::string &out) const;
  int32_t word() const { return document->words[position]; }
  size_t end() const { return kind() >= Kind::Array ? size_t(word()) : position + 1; }
  Value first() const { return {*document, position + 1}; }
  Value next() const { return {*document, end()}; }

  const Document *document;
  size_t position;
};

inline Value Document::root() const { return {*this, 0}; }

/// As a JSON string.
std::string quote(std::string_view text);

/// Whether `text` is decimal digits after an optional minus sign.
bool isDecimal(std::string_view text);
/// Of such a text; nothing if it passes 64 bits.
std::optional<int64_t> decimalValue(std::string_view text);

} // namespace waiops::json
