#include "conformance/verify/Config.h"

#include "runtime/core/JsonLimits.h"
#include "runtime/core/Text.h"

#include <boost/json/parser.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace json = boost::json;

namespace waiops::verify {
namespace {

/// In the order of Mode.
constexpr std::string_view kModeNames[] = {"EXACT",          "ULP",       "ROUND", "DOT_PRODUCT",
                                           "REDUCE_PRODUCT", "FP_SPECIAL"};

std::string excerpt(const json::value &value) {
  constexpr size_t kMost = 80;
  std::string text = json::serialize(value);
  return text.size() <= kMost ? text : text.substr(0, kMost) + "...";
}

std::string listed(std::span<const std::string_view> names) {
  std::string text;
  for (std::string_view name : names)
    text += joinText(text.empty() ? "" : ", ", name);
  return text;
}

/// A place in the config, which may be empty.
struct Node {
  const json::value *value;
  std::string path;

  explicit operator bool() const { return value != nullptr; }

  Node operator[](std::string_view key) const {
    return {value->get_object().if_contains(key), joinText(path, path.empty() ? "" : ".", key)};
  }

  Failure bad(std::string_view complaint) const {
    return {Code::Usage, joinText("bad config: ", path.empty() ? "it" : path, " ", complaint)};
  }

  Failure mustBe(std::string_view what) const {
    return bad(joinText("is ", value ? excerpt(*value) : "missing", "; it must be ", what));
  }

  Status objectWith(std::initializer_list<std::string_view> keys) const {
    if (!value || !value->is_object())
      return mustBe("an object");
    for (const auto &member : value->get_object())
      if (std::ranges::count(keys, std::string_view(member.key())) == 0)
        return bad(
            joinText("has the unknown key ", quote(member.key()), "; its keys are ", listed(keys)));
    return ok();
  }

  /// NaN, which is in no range, for anything but a number.
  double number() const { return value && value->is_number() ? value->to_number<double>() : NAN; }

  Result<double> magnitude() const {
    if (double found = number(); found >= 0 && std::isfinite(found))
      return found;
    return mustBe("a finite number that is not negative");
  }

  /// An optional limit. The TOSA library reads 0 as absent.
  Result<double> magnitudeOr(double fallback) const {
    if (!value || number() == 0)
      return fallback;
    return magnitude();
  }

  Result<int64_t> integer(int64_t least, int64_t most = INT32_MAX) const {
    double found = number();
    if (found >= double(least) && found <= double(most) && found == std::floor(found))
      return static_cast<int64_t>(found);
    return mustBe(joinText("an integer from ", least, " to ", most));
  }

  /// The index of the string in `names`.
  Result<size_t> choice(std::span<const std::string_view> names, std::string_view noun) const {
    if (!value || !value->is_string())
      return mustBe("one of " + listed(names));
    auto found = std::ranges::find(names, std::string_view(value->get_string()));
    if (found == names.end())
      return bad(joinText("is the unknown ", noun, " ", excerpt(*value), "; it must be one of ",
                          listed(names)));
    return static_cast<size_t>(found - names.begin());
  }
};

Result<const ElementType *> readType(const Node &node) {
  static_assert(!std::end(kElementTypes)[-1].isResult(), "indices must agree with the table's");
  std::vector<std::string_view> names;
  for (const ElementType &type : kElementTypes)
    if (type.isResult())
      names.push_back(type.name);
  WAIOPS_ASSIGN(size_t index, node.choice(names, "type"));
  return &kElementTypes[index];
}

Result<std::vector<int32_t>> readShape(const Node &node) {
  if (!node.value->is_array())
    return node.mustBe("an array of sizes");
  std::vector<int32_t> shape;
  for (const json::value &item : node.value->get_array()) {
    Node place{&item, joinText(node.path, "[", shape.size(), "]")};
    WAIOPS_ASSIGN(int64_t size, place.integer(1));
    shape.push_back(static_cast<int32_t>(size));
  }
  return shape;
}

Result<Tolerance> readUlps(const Node &info) {
  WAIOPS_TRY(info.objectWith({"ulp", "ulp_lower"}));
  Tolerance ulps;
  WAIOPS_ASSIGN(ulps.outward, info["ulp"].magnitude());
  WAIOPS_ASSIGN(ulps.inward, info[info["ulp_lower"] ? "ulp_lower" : "ulp"].magnitude());
  return ulps;
}

Result<DotProductLimits> readDotProduct(const Node &info, Mode mode) {
  WAIOPS_TRY(info.objectWith({"s", "ks", "ksb", "abs_bound", "variance_error_bound"}));
  if (info["ks"] && info["ksb"])
    return info.bad("has both ks and ksb, which are two names for one number");
  DotProductLimits limits;
  if (info["s"] || mode == Mode::DotProduct) {
    WAIOPS_ASSIGN(limits.testSet, info["s"].integer(-1, 5));
  }
  WAIOPS_ASSIGN(limits.kernelSize, info[info["ksb"] ? "ksb" : "ks"].integer(1));
  auto size = static_cast<double>(limits.kernelSize);
  WAIOPS_ASSIGN(limits.absolute, info["abs_bound"].magnitudeOr(2 * size));
  WAIOPS_ASSIGN(limits.variance, info["variance_error_bound"].magnitudeOr(4 * 0.4 * size));
  return limits;
}

Result<int64_t> readFactors(const Node &info) {
  WAIOPS_TRY(info.objectWith({"n"}));
  return info["n"].integer(1);
}

/// Sections that the mode has no use for are checked all the same.
Result<Requirement> readEntry(const Node &entry) {
  if (!entry.value->is_object())
    return entry.mustBe("an object");
  // The mode first: one that is unknown explains any keys that are.
  WAIOPS_ASSIGN(size_t index, entry["mode"].choice(kModeNames, "mode"));
  WAIOPS_TRY(entry.objectWith(
      {"mode", "data_type", "shape", "ulp_info", "dot_product_info", "reduce_product_info"}));
  auto mode = static_cast<Mode>(index);
  Requirement wanted{mode};
  WAIOPS_ASSIGN(wanted.type, readType(entry["data_type"]));
  if (mode != Mode::Exact && !wanted.type->isFloat())
    return entry["data_type"].mustBe(joinText("FP16, BF16 or FP32 in the mode ", nameOf(mode)));

  if (Node shape = entry["shape"]) {
    WAIOPS_ASSIGN(wanted.shape, readShape(shape));
  }
  if (Node info = entry["ulp_info"]; info || mode == Mode::Ulp) {
    WAIOPS_ASSIGN(wanted.ulps, readUlps(info));
  }
  if (mode != Mode::Ulp)
    wanted.ulps = mode == Mode::Round ? Tolerance{0.5, 0.5} : Tolerance{};
  if (Node info = entry["dot_product_info"]; info || mode == Mode::DotProduct) {
    WAIOPS_ASSIGN(wanted.dotProduct, readDotProduct(info, mode));
  }
  wanted.factors = wanted.dotProduct.kernelSize;
  if (Node info = entry["reduce_product_info"]) {
    WAIOPS_ASSIGN(wanted.factors, readFactors(info));
  }
  return wanted;
}

Result<json::value> parse(std::string_view text) {
  if (constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf"; text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  if (Status size = checkJsonValues(text); !size)
    return Node{}.bad(size.failure().message);
  json::parser parser;
  json::error_code error;
  size_t consumed = parser.write(text.data(), text.size(), error);
  if (error)
    return Node{}.bad(joinText("is not JSON: ", error.message(), " at byte ", consumed));
  return parser.release();
}

} // namespace

std::string_view nameOf(Mode mode) { return kModeNames[static_cast<size_t>(mode)]; }

std::string quote(std::string_view text) { return excerpt(json::string(text)); }

Result<Requirement> readRequirement(std::string_view configJson, std::string_view name) {
  WAIOPS_ASSIGN(json::value document, parse(configJson));
  Node config{&document, ""};
  WAIOPS_TRY(config.objectWith({"version", "tensors"}));
  if (Node version = config["version"]; version && !version.value->is_string())
    return version.mustBe("a string");
  Node tensors = config["tensors"];
  if (!tensors || !tensors.value->is_object())
    return tensors.mustBe("an object");

  std::optional<Requirement> found;
  json::array names;
  for (const auto &member : tensors.value->get_object()) {
    WAIOPS_ASSIGN(Requirement entry,
                  readEntry({&member.value(), "tensors[" + quote(member.key()) + "]"}));
    if (std::string_view(member.key()) == name)
      found = std::move(entry);
    names.emplace_back(member.key());
  }
  if (!found)
    return Failure{Code::Usage, joinText("the config has no tensor named ", quote(name),
                                         "; it has ", excerpt(names))};
  return std::move(*found);
}

} // namespace waiops::verify
