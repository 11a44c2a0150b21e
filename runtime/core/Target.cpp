#include "runtime/core/Target.h"

#include "runtime/core/File.h"
#include "runtime/core/JsonLimits.h"
#include "runtime/core/Text.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <bit>
#include <filesystem>

namespace waiops {
namespace {

namespace json = boost::json;

struct Feature {
  const char *key;
  bool Target::*field;
  const char *words;
};

constexpr Feature kFeatures[] = {
    {"int64", &Target::int64, "64-bit integers"},
    {"int8", &Target::int8, "8-bit integers"},
    {"packed_dot", &Target::packedDot, "packed dot products"},
};

struct Quantity {
  const char *key;
  int Target::*field;
  int least, most;
};

constexpr Quantity kQuantities[] = {
    {"subgroup_size", &Target::subgroupSize, 0, 128},
    {"shared_bytes", &Target::sharedBytes, 16384, 1 << 30},
    {"workgroup_invocations", &Target::workgroupInvocations, 128, 1 << 30},
};

constexpr std::pair<const char *, int MatrixShape::*> kMatrixSides[] = {
    {"rows", &MatrixShape::rows},
    {"columns", &MatrixShape::columns},
    {"depth", &MatrixShape::depth},
};

struct NativeTarget {
  InstructionSet instructions;
  const char *name, *key, *words;
};

constexpr NativeTarget kNativeTargets[] = {
    {InstructionSet::Sse2, "x86-64", "sse2", "an x86-64 processor"},
    {InstructionSet::Avx2, "x86-64-avx2", "avx2", "an x86-64 processor with AVX2"},
    {InstructionSet::Avx512Vnni, "x86-64-vnni", "avx512-vnni",
     "an x86-64 processor with AVX-512 VNNI"},
    {InstructionSet::NeonDot, "aarch64", "neon-dot", "an AArch64 processor with dot products"},
};

bool includes(InstructionSet offered, InstructionSet wanted) {
  return offered == wanted || (wanted < offered && offered != InstructionSet::NeonDot);
}

Failure badKey(std::string_view key, std::string_view what) {
  return {Code::File, joinText("not a target: '", key, "' ", what)};
}

Result<int> readInteger(std::string_view key, const json::value *value, int least, int most) {
  const int64_t *number = value ? value->if_int64() : nullptr;
  if (!number || *number < least || *number > most)
    return badKey(key, joinText("must be an integer in ", least, "..", most));
  return static_cast<int>(*number);
}

Result<std::optional<MatrixShape>> readMatrix(const json::value &value) {
  if (value.is_null())
    return std::optional<MatrixShape>();
  const json::object *object = value.if_object();
  if (!object || object->size() != std::size(kMatrixSides))
    return badKey("matrix", "must be null, or an object of 'rows', 'columns' and 'depth'");
  MatrixShape shape;
  for (auto [key, field] : kMatrixSides) {
    WAIOPS_ASSIGN(shape.*field, readInteger(key, object->if_contains(key), 1, 256));
  }
  return std::optional(shape);
}

Status readKey(Target &target, std::string_view key, const json::value &value) {
  for (const Feature &feature : kFeatures) {
    if (key != feature.key)
      continue;
    if (!value.is_bool())
      return badKey(key, "must be true or false");
    target.*feature.field = value.get_bool();
    return ok();
  }
  for (const Quantity &quantity : kQuantities) {
    if (key != quantity.key)
      continue;
    WAIOPS_ASSIGN(target.*quantity.field, readInteger(key, &value, quantity.least, quantity.most));
    return ok();
  }
  if (key == "name") {
    if (!value.is_string())
      return badKey(key, "must be a string");
    target.name = std::string_view(value.get_string());
  } else if (key == "backend") {
    if (value != "vulkan" && value != "cpu")
      return badKey(key, R"(must be "vulkan" or "cpu")");
    target.backend = value == "cpu" ? Target::Backend::Cpu : Target::Backend::Vulkan;
  } else if (key == "instructions") {
    const auto *native = std::ranges::find_if(
        kNativeTargets, [&](const NativeTarget &each) { return value == each.key; });
    if (native == std::end(kNativeTargets))
      return badKey(key, R"(must be "sse2", "avx2", "avx512-vnni" or "neon-dot")");
    target.instructions = native->instructions;
  } else if (key == "matrix") {
    WAIOPS_ASSIGN(target.matrix, readMatrix(value));
  } else {
    return badKey(key, "is not one of a target's keys");
  }
  return ok();
}

/// In a list of devices, the first one's target; anything else stands for itself.
const json::object *findTarget(const json::value &value) {
  if (const json::array *list = value.if_array(); list && !list->empty())
    return findTarget(list->front());
  if (const json::object *object = value.if_object())
    for (const char *key : {"devices", "target"})
      if (const json::value *inner = object->if_contains(key))
        return findTarget(*inner);
  return value.if_object();
}

const Target *targetNamed(std::string_view name) {
  for (const Target &target : namedTargets())
    if (target.name == name)
      return &target;
  return nullptr;
}

Failure unknownTarget(std::string_view name, std::string_view alternative) {
  std::string names;
  for (const Target &target : namedTargets())
    names += target.name + ", ";
  return {Code::Usage, joinText("unknown target '", name, "': give ", names, "or ", alternative)};
}

std::vector<Target> makeNamedTargets() {
  Target base{.name = "vulkan-base"};

  Target dot = base;
  dot.name = "vulkan-dot";
  dot.int64 = dot.int8 = dot.packedDot = true;
  dot.sharedBytes = 32 << 10;
  dot.workgroupInvocations = 256;

  Target narrow = dot;
  narrow.name = "vulkan-matrix-sg8";
  narrow.matrix = {16, 16, 32};
  narrow.subgroupSize = 8;

  // Lavapipe spells each product out, and compiles one of these several times as fast.
  Target small = narrow;
  small.name = "vulkan-matrix-small";
  small.matrix = {8, 16, 16};

  Target matrix = narrow;
  matrix.name = "vulkan-matrix";
  matrix.subgroupSize = 32;
  matrix.sharedBytes = 48 << 10;

  std::vector<Target> targets = {base, dot, narrow, small, matrix};
  for (const NativeTarget &native : kNativeTargets)
    targets.push_back({.name = native.name,
                       .backend = Target::Backend::Cpu,
                       .int64 = true,
                       .int8 = true,
                       .packedDot = native.instructions >= InstructionSet::Avx512Vnni,
                       .instructions = native.instructions});
  return targets;
}

} // namespace

const std::vector<Target> &namedTargets() {
  static const std::vector<Target> targets = makeNamedTargets();
  return targets;
}

Result<Target> resolveTarget(const std::string &nameOrPath) {
  if (const Target *target = targetNamed(nameOrPath))
    return *target;
  if (std::error_code ignored; !std::filesystem::exists(nameOrPath, ignored))
    return unknownTarget(nameOrPath, "a target's JSON file");
  WAIOPS_ASSIGN(auto bytes, readFile(nameOrPath, 1 << 20));
  Result<Target> target = targetFromJson(asText(bytes));
  if (!target)
    return Failure{Code::File, joinText("'", nameOrPath, "' is ", target.failure().message)};
  return target;
}

Result<Target> parseTarget(std::string_view nameOrJson) {
  if (const Target *target = targetNamed(nameOrJson))
    return *target;
  if (nameOrJson.find('{') == std::string_view::npos)
    return unknownTarget(nameOrJson, "a target's JSON");
  return targetFromJson(nameOrJson);
}

std::string missingFrom(const Target &offered, const Target &wanted) {
  if (offered.backend != wanted.backend)
    return "another back end";
  for (const NativeTarget &native : kNativeTargets)
    if (wanted.instructions == native.instructions &&
        !includes(offered.instructions, wanted.instructions))
      return native.words;
  for (const Feature &feature : kFeatures)
    if (wanted.*feature.field && !(offered.*feature.field))
      return feature.words;
  if (wanted.matrix && wanted.matrix != offered.matrix)
    return joinText(wanted.matrix->rows, "x", wanted.matrix->columns, "x", wanted.matrix->depth,
                    " int8 matrices");
  if (wanted.subgroupSize != 0 && wanted.subgroupSize != offered.subgroupSize)
    return joinText("subgroups of ", wanted.subgroupSize);
  if (wanted.sharedBytes > offered.sharedBytes)
    return joinText(wanted.sharedBytes, " bytes of shared memory");
  if (wanted.workgroupInvocations > offered.workgroupInvocations)
    return joinText("workgroups of ", wanted.workgroupInvocations, " invocations");
  return {};
}

std::string toJson(const Target &target) {
  json::object object;
  object["name"] = target.name;
  object["backend"] = target.backend == Target::Backend::Cpu ? "cpu" : "vulkan";
  for (const NativeTarget &native : kNativeTargets)
    if (target.instructions == native.instructions)
      object["instructions"] = native.key;
  for (const Feature &feature : kFeatures)
    object[feature.key] = target.*feature.field;
  object["matrix"] = nullptr;
  if (target.matrix) {
    json::object &matrix = object["matrix"].emplace_object();
    for (auto [key, field] : kMatrixSides)
      matrix[key] = *target.matrix.*field;
  }
  for (const Quantity &quantity : kQuantities)
    object[quantity.key] = target.*quantity.field;
  return json::serialize(object);
}

Result<Target> targetFromJson(std::string_view text) {
  if (constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF"; text.starts_with(kByteOrderMark))
    text.remove_prefix(kByteOrderMark.size());
  if (Status size = checkJsonValues(text); !size)
    return Failure{Code::File, "not a target: it " + size.failure().message};
  json::error_code error;
  json::value document = json::parse(text, error);
  if (error)
    return Failure{Code::File, "not a target: bad JSON: " + error.message()};
  const json::object *object = findTarget(document);
  if (!object)
    return Failure{Code::File, "not a target: it must be a JSON object"};

  Target target;
  for (const auto &entry : *object)
    WAIOPS_TRY(readKey(target, entry.key(), entry.value()));
  if (target.name.empty())
    return badKey("name", "is missing");
  bool native = target.backend == Target::Backend::Cpu;
  if (native != (target.instructions != InstructionSet::None))
    return badKey("instructions", R"(must be given for the back end "cpu", and for no other)");
  if (native && target.matrix)
    return badKey("matrix", R"(must be null for the back end "cpu")");
  if ((target.matrix || target.subgroupSize != 0) &&
      !std::has_single_bit(static_cast<unsigned>(target.subgroupSize)))
    return badKey("subgroup_size", "must be a power of two, or 0 in a target with no matrices");
  return target;
}

} // namespace waiops
