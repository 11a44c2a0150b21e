#include "conformance/Vector.h"

#include "host/files/Json.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "runtime/core/File.h"

#include <boost/json/value.hpp>

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace json = boost::json;

namespace waiops::conformance {
namespace {

constexpr std::string_view kSpace = " \t\r";

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

/// Where the object under the outermost key "graph" lies in a line; empty if there is none. Its
/// text must reach the loader as written, since a JSON parser would hide what the loader has to
/// refuse: repeated keys, integers past 64 bits, deep nesting.
std::string_view findGraphObject(std::string_view line) {
  std::string_view lastString;
  size_t start = 0;
  int64_t depth = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') {
      size_t opening = at++;
      while (at < line.size() && line[at] != '"')
        at += line[at] == '\\' ? 2 : 1;
      lastString = line.substr(opening + 1, at - opening - 1);
    } else if (line[at] == '{' || line[at] == '[') {
      if (++depth == 2 && line[at] == '{' && lastString == "graph")
        start = at;
    } else if (line[at] == '}' || line[at] == ']') {
      if (--depth == 1 && start != 0)
        return line.substr(start, at + 1 - start);
    }
  }
  return {};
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
template <class T>
Result<std::vector<T>> listOf(const json::value *list, const std::string &what,
                              Result<T> (*read)(const json::value &)) {
  std::vector<T> items;
  if (!list)
    return items;
  if (!list->is_array())
    return bad(what + " must be a list");
  for (const json::value &value : list->get_array()) {
    Result<T> item = read(value);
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

/// Outputs or a refusal, which `what` names in messages.
Status readResult(const json::value &value, const std::string &what,
                  Result<std::vector<Tensor>> &result) {
  WAIOPS_ASSIGN(auto *object, objectWith(value, what, {"outputs", "refuse", "site"}));
  if (const json::value *outputs = object->if_contains("outputs")) {
    if (object->size() != 1)
      return bad(what + " has both outputs and a refusal");
    WAIOPS_ASSIGN(result, listOf(outputs, "outputs", tensorFromJson));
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

Result<Decode> readDecode(const json::value &value) {
  WAIOPS_ASSIGN(auto *object,
                objectWith(value, "a decode", {"inputs", "scalars", "expect", "observed"}));
  Decode decode;
  WAIOPS_ASSIGN(decode.inputs, listOf(object->if_contains("inputs"), "inputs", tensorFromJson));
  WAIOPS_ASSIGN(decode.scalars, listOf(object->if_contains("scalars"), "scalars", integerFromJson));
  if (!object->contains("expect"))
    return bad("\"expect\" is missing");
  WAIOPS_TRY(readResult(object->at("expect"), "\"expect\"", decode.expected));
  if (const json::value *observed = object->if_contains("observed"))
    WAIOPS_TRY(
        readResult(*observed, "\"observed\"", decode.observed.emplace(std::vector<Tensor>())));
  return decode;
}

Result<Vector> readVector(std::string line) {
  Vector vector;
  if (std::string_view graph = findGraphObject(line); !graph.empty()) {
    vector.graph = graph;
    // Blanks keep the byte offsets in the parser's messages true.
    std::fill_n(line.begin() + (graph.data() - line.data()) + 1, graph.size() - 2, ' ');
  }
  WAIOPS_ASSIGN(json::value document, parseJson(line));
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
  WAIOPS_ASSIGN(vector.decodes, listOf(object->if_contains("decodes"), "decodes", readDecode));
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
    if (line.find_first_not_of(kSpace) != std::string_view::npos)
      lines.push_back({path, number, std::string(line)});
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
