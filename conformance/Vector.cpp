#include "conformance/Vector.h"

#include "host/files/Json.h"
#include "host/files/JsonTensor.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "runtime/core/File.h"
#include "runtime/core/JsonLimits.h"

#include <boost/json/value.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>

namespace json = boost::json;

namespace waiops::conformance {
namespace {

constexpr std::string_view kSpace = " \t\r";

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

/// The objects of a line that are not for the JSON parser.
struct Cuttings {
  /// Its text must reach the loader as written, since a parser would hide what the loader has to
  /// refuse: repeated keys, integers past 64 bits, deep nesting. Empty if it is not an object.
  std::string_view graph;
  /// By their offsets in the line. As a parser's tree, they would take thirty times their text.
  /// Each is taken once, so that a number in the file cannot pass for another tensor's offset.
  std::map<int64_t, std::string_view> tensors;
};

Cuttings findCuttings(std::string_view line) {
  constexpr size_t kShortestTensor = std::string_view(R"({"shape":[1,1,0],"data":[]})").size();
  constexpr int64_t kNone = -1;
  Cuttings found;
  std::string_view lastString;
  size_t start = 0;
  int64_t depth = 0, listDepth = kNone, cutDepth = kNone;
  for (size_t at = 0; at < line.size(); ++at) {
    char byte = line[at];
    if (byte == '"') {
      size_t opening = at;
      at = closingQuote(line, opening);
      lastString = line.substr(opening + 1, at - opening - 1);
    } else if (byte == '{' || byte == '[') {
      if (++depth; cutDepth != kNone)
        continue;
      bool isGraph = depth == 2 && lastString == "graph" && found.graph.empty();
      if (byte == '{' && (isGraph || depth == listDepth + 1))
        std::tie(start, cutDepth) = std::pair(at, depth);
      else if (byte == '[' && depth > 2 && (lastString == "inputs" || lastString == "outputs"))
        listDepth = depth;
    } else if ((byte == '}' || byte == ']') && depth > 0) {
      if (depth == cutDepth) {
        std::string_view object = line.substr(start, at + 1 - start);
        if (std::exchange(cutDepth, kNone) == 2)
          found.graph = object;
        else if (object.size() >= kShortestTensor)
          found.tensors.emplace(start, object);
      }
      if (depth-- == listDepth)
        listDepth = kNone;
    }
  }
  return found;
}

/// The line with an empty graph, and each tensor's offset in its place. Blanks keep the offsets in
/// the parser's messages true.
Result<json::value> parseRemainder(std::string_view line, const Cuttings &cuttings) {
  std::string rest(line);
  auto replace = [&](std::string_view object, std::string by) {
    by.resize(object.size(), ' ');
    rest.replace(object.data() - line.data(), object.size(), by);
  };
  if (!cuttings.graph.empty())
    replace(cuttings.graph, "{}");
  for (auto [offset, tensor] : cuttings.tensors)
    replace(tensor, std::to_string(offset));
  if (Status size = checkJsonValues(rest); !size)
    return bad("apart from its graph and its tensors, it " + size.failure().message);
  return parseJson(rest);
}

Result<std::string> fromHex(std::string_view digits) {
  Failure notHex = bad("\"graph\" is neither a JSON object nor a file's bytes in hex");
  if (digits.size() % 2 != 0)
    return notHex;
  std::string bytes(digits.size() / 2, 0);
  for (size_t index = 0; index < bytes.size(); ++index) {
    const char *pair = &digits[2 * index];
    uint8_t byte = 0;
    if (std::from_chars(pair, pair + 2, byte, 16).ptr != pair + 2)
      return notHex;
    bytes[index] = static_cast<char>(byte);
  }
  return bytes;
}

/// A key that nobody reads would be a check that never runs.
Result<const json::object *> objectWith(const json::value &value, std::string_view what,
                                        std::initializer_list<std::string_view> keys) {
  if (!value.is_object())
    return bad(std::string(what) + " must be a JSON object");
  for (const auto &member : value.get_object())
    if (std::ranges::find(keys, std::string_view(member.key())) == keys.end())
      return bad(std::string(what) + " has the unknown key " + inQuotes(member.key()));
  return &value.get_object();
}

Result<std::string> stringAt(const json::object &object, std::string_view key) {
  const json::value *value = object.if_contains(key);
  if (!value || !value->is_string())
    return bad("\"" + std::string(key) + "\" must be there, as a string");
  return std::string(value->get_string());
}

/// An absent list is empty.
template <class T, class... Context>
Result<std::vector<T>> listOf(const json::value *list, const std::string &what,
                              Result<T> (*read)(const json::value &, Context &...),
                              Context &...context) {
  std::vector<T> items;
  if (!list)
    return items;
  if (!list->is_array())
    return bad(what + " must be a list");
  for (const json::value &value : list->get_array()) {
    Result<T> item = read(value, context...);
    if (!item)
      return bad(what + "[" + std::to_string(items.size()) + "]: " + item.failure().message);
    items.push_back(std::move(*item));
  }
  return items;
}

Result<Code> refusalNamed(const std::string &name) {
  std::optional<Code> code = codeNamed(name);
  if (!code || !isRefusal(*code))
    return bad(inQuotes(name) + " is not a refusal code");
  return *code;
}

Result<Interval> readInterval(const json::value &value) {
  WAIOPS_ASSIGN(std::vector<int64_t> ends, listOf(&value, "ends", integerFromJson));
  if (ends.size() != 2)
    return bad("a bound is [lo, hi]");
  return Interval{ends[0], ends[1]};
}

Result<std::vector<Interval>> readBounds(const json::value &value) {
  return listOf(&value, "channels", readInterval);
}

Result<std::string> readString(const json::value &value) {
  if (!value.is_string())
    return bad("it must be a string");
  return std::string(value.get_string());
}

Result<Tensor> readTensor(const json::value &value, Cuttings &cuttings) {
  auto text = value.is_int64() ? cuttings.tensors.find(value.get_int64()) : cuttings.tensors.end();
  if (text == cuttings.tensors.end())
    return tensorFromJson(value);
  WAIOPS_ASSIGN(Array array, decodeJsonTensor(cuttings.tensors.extract(text).mapped()));
  return array.widened();
}

/// Outputs or a refusal, which `what` names in messages.
Status readResult(const json::value &value, const std::string &what, Cuttings &cuttings,
                  Result<std::vector<Tensor>> &result) {
  WAIOPS_ASSIGN(auto *object, objectWith(value, what, {"outputs", "refuse", "site"}));
  if (const json::value *outputs = object->if_contains("outputs")) {
    if (object->size() != 1)
      return bad(what + " has both outputs and a refusal");
    WAIOPS_ASSIGN(result, listOf(outputs, "outputs", readTensor, cuttings));
    return ok();
  }
  Failure refusal{Code::Malformed};
  WAIOPS_ASSIGN(std::string code, stringAt(*object, "refuse"));
  WAIOPS_ASSIGN(refusal.code, refusalNamed(code));
  if (object->contains("site")) {
    WAIOPS_ASSIGN(refusal.site, stringAt(*object, "site"));
  }
  result = refusal;
  return ok();
}

Result<Decode> readDecode(const json::value &value, Cuttings &cuttings) {
  WAIOPS_ASSIGN(auto *object,
                objectWith(value, "a decode", {"inputs", "scalars", "expect", "observed"}));
  Decode decode;
  WAIOPS_ASSIGN(decode.inputs,
                listOf(object->if_contains("inputs"), "inputs", readTensor, cuttings));
  WAIOPS_ASSIGN(decode.scalars, listOf(object->if_contains("scalars"), "scalars", integerFromJson));
  if (!object->contains("expect"))
    return bad("\"expect\" is missing");
  WAIOPS_TRY(readResult(object->at("expect"), "\"expect\"", cuttings, decode.expected));
  if (const json::value *observed = object->if_contains("observed"))
    WAIOPS_TRY(readResult(*observed, "\"observed\"", cuttings,
                          decode.observed.emplace(std::vector<Tensor>())));
  return decode;
}

Result<Vector> readVector(std::string_view line) {
  Cuttings cuttings = findCuttings(line);
  Vector vector{.graph = std::string(cuttings.graph)};
  WAIOPS_ASSIGN(json::value document, parseRemainder(line, cuttings));
  WAIOPS_ASSIGN(auto *object,
                objectWith(document, "a vector",
                           {"id", "graph", "load", "profile", "bounds", "runners", "decodes"}));
  WAIOPS_ASSIGN(vector.id, stringAt(*object, "id"));
  if (vector.graph.empty()) {
    WAIOPS_ASSIGN(std::string digits, stringAt(*object, "graph"));
    WAIOPS_ASSIGN(vector.graph, fromHex(digits));
  }
  WAIOPS_ASSIGN(std::string load, stringAt(*object, "load"));
  if (load != "ok") {
    WAIOPS_ASSIGN(vector.refusal, refusalNamed(load));
  }
  if (object->contains("profile")) {
    WAIOPS_ASSIGN(std::string name, stringAt(*object, "profile"));
    vector.profile = name == nameOf(Profile::Acc32) ? Profile::Acc32 : Profile::Acc64;
    if (name != nameOf(*vector.profile))
      return bad(inQuotes(name) + " is not a profile");
  }
  if (const json::value *bounds = object->if_contains("bounds")) {
    WAIOPS_ASSIGN(vector.bounds, listOf(bounds, "bounds", readBounds));
  }
  WAIOPS_ASSIGN(vector.runners, listOf(object->if_contains("runners"), "runners", readString));
  WAIOPS_ASSIGN(vector.decodes,
                listOf(object->if_contains("decodes"), "decodes", readDecode, cuttings));
  return vector;
}

Status readLines(const std::string &path, std::vector<VectorLine> &lines) {
  if (isFolder(path)) {
    WAIOPS_ASSIGN(std::vector<std::string> entries, listFolder(path));
    // Links to folders are not followed, as they may form a loop.
    for (const std::string &entry : entries)
      if (isFolder(entry) ? !std::filesystem::is_symlink(entry) : extensionOf(entry) == ".jsonl")
        WAIOPS_TRY(readLines(entry, lines));
    return ok();
  }
  WAIOPS_ASSIGN(std::vector<uint8_t> file, readFile(path));
  std::string_view rest = withoutByteOrderMark(asText(file));
  for (int64_t number = 1; !rest.empty(); ++number) {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (line.find_first_not_of(kSpace) == std::string_view::npos)
      continue;
    lines.push_back({path, number, std::string(line)});
    // A file of short lines that are no vectors would take sixty times its size to list.
    if (constexpr size_t kShortLine = 128; line.size() < kShortLine)
      WAIOPS_TRY(lines.back().parse());
  }
  return ok();
}

} // namespace

Frame frameOf(const Decode &decode) {
  Frame frame{.scalars = decode.scalars};
  for (const Tensor &input : decode.inputs)
    frame.inputs.push_back(Array::of(input));
  return frame;
}

std::vector<Tensor> widened(std::span<const Array> arrays) {
  std::vector<Tensor> tensors;
  for (const Array &array : arrays)
    tensors.push_back(array.widened());
  return tensors;
}

void Vector::expectSites(std::span<const std::string> sites) {
  for (size_t index = 0; index < std::min(sites.size(), decodes.size()); ++index)
    if (auto &expected = decodes[index].expected; !expected)
      expected = Failure{expected.failure().code, "", sites[index]};
}

Result<Vector> VectorLine::parse() const {
  Result<Vector> vector = readVector(text);
  if (!vector)
    return bad(file + ":" + std::to_string(number) + ": not a vector: " + vector.failure().message);
  return vector;
}

Result<std::vector<VectorLine>> readVectorLines(std::span<const std::string> paths) {
  std::vector<VectorLine> lines;
  std::string places;
  for (const std::string &path : paths) {
    WAIOPS_TRY(readLines(path, lines));
    places += (places.empty() ? "" : ", ") + inQuotes(path);
  }
  if (lines.empty())
    return bad("no vectors in " + places + "; they are the lines of .jsonl files");
  return lines;
}

} // namespace waiops::conformance
