#include "dialect/graph/Json.h"

#include "dialect/check/Refusal.h"
#include "dialect/ops/Limits.h"

#include <boost/json/basic_parser_impl.hpp>
#include <boost/json/serialize.hpp>

#include <charconv>
#include <utility>

namespace waiops::json {
namespace {

/// Counts brackets outside strings, since the limit comes before any fault of syntax.
bool nestsWithin(std::string_view text, int64_t levels) {
  int64_t depth = 0;
  bool inString = false;
  for (size_t at = 0; at < text.size() && depth <= levels; ++at) {
    char byte = text[at];
    if (byte == '"')
      inString = !inString;
    else if (inString)
      at += byte == '\\' ? 1 : 0;
    else if (byte == '[' || byte == '{')
      ++depth;
    else if ((byte == ']' || byte == '}') && depth > 0)
      --depth;
  }
  return depth <= levels;
}

} // namespace

/// The handler of boost::json::basic_parser, which fixes these names.
struct Document::Builder {
  using Error = boost::json::error_code;
  using Text = boost::json::string_view;

  static constexpr size_t max_object_size = -1, max_array_size = -1;
  static constexpr size_t max_key_size = -1, max_string_size = -1;

  bool on_document_begin(Error &) { return true; }
  bool on_document_end(Error &) { return true; }
  bool on_comment_part(Text, Error &) { return true; }
  bool on_comment(Text, Error &) { return true; }

  bool on_array_begin(Error &) { return open(Kind::Array); }
  bool on_object_begin(Error &) { return open(Kind::Object); }
  bool on_array_end(size_t, Error &) {
    close();
    return true;
  }
  bool on_object_end(size_t size, Error &) {
    noteRepeatedKey(close(), size);
    return true;
  }

  bool on_key_part(Text part, size_t, Error &) { return gather(part); }
  bool on_string_part(Text part, size_t, Error &) { return gather(part); }
  bool on_number_part(Text part, Error &) { return gather(part); }
  bool on_key(Text part, size_t, Error &) { return gather(part) && addText(Kind::String); }
  bool on_string(Text part, size_t, Error &) { return gather(part) && addText(Kind::String); }
  bool on_int64(int64_t, Text part, Error &) { return gather(part) && addNumber(); }
  bool on_uint64(uint64_t, Text part, Error &) { return gather(part) && addNumber(); }
  bool on_double(double, Text part, Error &) { return gather(part) && addNumber(); }
  bool on_bool(bool value, Error &) { return add(Kind::Boolean, value); }
  bool on_null(Error &) { return add(Kind::Null); }

  bool add(Kind kind, int64_t word = 0) {
    document.kinds.push_back(kind);
    document.words.push_back(int32_t(word));
    return true;
  }

  bool addInteger(int64_t value) {
    if (-kLeastWide < value && value < kLeastWide)
      return add(Kind::Integer, value);
    document.wideIntegers.push_back(value);
    return add(Kind::Integer, kLeastWide + std::ssize(document.wideIntegers) - 1);
  }

  bool gather(Text part) {
    pending.append(part.data(), part.size());
    return true;
  }

  bool addText(Kind kind) {
    add(kind, std::ssize(document.textEnds));
    document.texts += pending;
    document.textEnds.push_back(uint32_t(document.texts.size()));
    pending.clear();
    return true;
  }

  bool addNumber() {
    if (!isDecimal(pending))
      return addText(Kind::Real);
    std::optional<int64_t> value = decimalValue(pending);
    if (!value)
      return addText(Kind::LongInteger);
    pending.clear();
    return addInteger(*value);
  }

  bool open(Kind kind) {
    containers.push_back(document.kinds.size());
    return add(kind);
  }

  Value close() {
    size_t position = containers.back();
    containers.pop_back();
    document.words[position] = int32_t(document.kinds.size());
    return {document, position};
  }

  void noteRepeatedKey(Value object, size_t size) {
    std::vector<std::string_view> keys;
    keys.reserve(size);
    object.forEachMember([&](std::string_view key, Value) { keys.push_back(key); });
    std::ranges::sort(keys);
    if (auto twice = std::ranges::adjacent_find(keys); twice != keys.end() && !repeatedKey)
      repeatedKey = *twice;
  }

  Document document;
  std::vector<size_t> containers; ///< Those that are open.
  std::string pending;
  std::optional<std::string> repeatedKey;
};

Result<Document> Document::parse(std::string_view text) {
  if (!nestsWithin(text, ops::kMaxNesting))
    return loadRefusal(Code::TooLarge, 1, "the JSON nests more than ", ops::kMaxNesting,
                       " levels deep, which is the most allowed");

  boost::json::parse_options options;
  options.max_depth = ops::kMaxNesting;
  boost::json::basic_parser<Builder> parser(options);
  boost::json::error_code error;
  size_t taken = parser.write_some(/*more=*/false, text.data(), text.size(), error);
  if (error || taken != text.size())
    return loadRefusal(Code::Malformed, 1, "not valid JSON in UTF-8, at byte ", taken, ": ",
                       error ? error.message() : "text after the end");

  Builder &built = parser.handler();
  if (built.repeatedKey)
    return loadRefusal(Code::Malformed, 1, "the key ", quoteText(*built.repeatedKey),
                       " is repeated, and may come once in an object");
  return std::move(built.document);
}

std::string_view Value::describeKind() const {
  constexpr std::string_view kNames[] = {"null",
                                         "a boolean",
                                         "an integer",
                                         "an integer",
                                         "a number with a fraction or an exponent",
                                         "a string",
                                         "an array",
                                         "an object"};
  return kNames[size_t(kind())];
}

std::optional<Value> Value::find(std::string_view key) const {
  std::optional<Value> found;
  if (kind() == Kind::Object)
    forEachMember([&](std::string_view name, Value value) {
      if (name == key)
        found = value;
    });
  return found;
}

std::optional<Value> Value::find(std::string_view key, Kind kind) const {
  std::optional<Value> found = find(key);
  return found && found->kind() == kind ? found : std::nullopt;
}

std::string Value::serialise() const {
  std::string out;
  out.reserve(2 * (end() - position)); // a token takes a byte, and a comma or a bracket
  appendTo(out);
  return out;
}

void Value::appendTo(std::string &out) const {
  const char *separator = "";
  switch (kind()) {
  case Kind::Null:
    out += "null";
    break;
  case Kind::Boolean:
    out += integer() ? "true" : "false";
    break;
  case Kind::Integer:
    out += std::to_string(integer());
    break;
  case Kind::LongInteger:
  case Kind::Real:
    out += text();
    break;
  case Kind::String:
    out += quote(text());
    break;
  case Kind::Array:
    out += '[';
    forEachEntry([&](Value entry) { entry.appendTo(out += std::exchange(separator, ",")); });
    out += ']';
    break;
  case Kind::Object:
    out += '{';
    forEachMember([&](std::string_view key, Value value) {
      value.appendTo(out.append(std::exchange(separator, ",")).append(quote(key)).append(":"));
    });
    out += '}';
    break;
  }
}

std::string quote(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(text));
}

bool isDecimal(std::string_view text) {
  std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  return !digits.empty() &&
         std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; });
}

std::optional<int64_t> decimalValue(std::string_view text) {
  int64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc())
    return std::nullopt;
  return value;
}

} // namespace waiops::json
