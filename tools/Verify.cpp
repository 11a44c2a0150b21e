#include "conformance/verify/Verify.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "runtime/core/File.h"
#include "tools/Commands.h"

#include <filesystem>

namespace waiops::tools {
namespace {

/// NumPy has no INT4 or BF16, so the config tells what an int8 or a uint16 array holds.
std::optional<tosa_datatype_t> typeOf(std::string_view stored, tosa_datatype_t configured) {
  if (stored == "i1" && configured == tosa_datatype_int4_t)
    return configured;
  if (stored == "u2" && configured == tosa_datatype_bf16_t)
    return configured;
  constexpr std::pair<std::string_view, tosa_datatype_t> kTypes[] = {
      {"b1", tosa_datatype_bool_t},  {"i1", tosa_datatype_int8_t},  {"i2", tosa_datatype_int16_t},
      {"i4", tosa_datatype_int32_t}, {"i8", tosa_datatype_int48_t}, {"f2", tosa_datatype_fp16_t},
      {"V2", tosa_datatype_bf16_t},  {"f4", tosa_datatype_fp32_t},  {"f8", tosa_datatype_fp64_t}};
  for (auto [name, type] : kTypes)
    if (name == stored)
      return type;
  return std::nullopt;
}

struct LoadedTensor {
  tosa_datatype_t type;
  std::vector<int32_t> shape;
  std::vector<uint8_t> bytes;

  tosa_tensor_t view(const std::string &name) {
    return {name.c_str(), shape.data(), int32_t(shape.size()), type, bytes.data(), bytes.size()};
  }
};

Result<LoadedTensor> load(const std::string &path, tosa_datatype_t configured) {
  auto bad = [&](const auto &...parts) { return inFile(path, {Code::File, joinText(parts...)}); };
  WAIOPS_ASSIGN(std::vector<uint8_t> file, readFile(path));
  Result<RawArray> array = decodeRawNpy(asText(file));
  if (!array)
    return inFile(path, array.failure());
  std::optional<tosa_datatype_t> type = typeOf(array->type, configured);
  if (!type)
    return bad("its element type is ", inQuotes(array->type),
               "; TOSA has no unsigned type, and uint16 is read only as the bits of BF16");
  LoadedTensor tensor{*type, {}, std::move(array->bytes)};
  for (int64_t size : array->sizes) {
    if (size > INT32_MAX)
      return bad("one of its sizes is ", size, "; the most is ", INT32_MAX);
    tensor.shape.push_back(static_cast<int32_t>(size));
  }
  return tensor;
}

Result<std::string> configText(const std::string &argument) {
  size_t first = argument.find_first_not_of(" \t\r\n");
  if (std::error_code error; first != std::string::npos && argument[first] == '{' &&
                             !std::filesystem::exists(argument, error))
    return argument;
  WAIOPS_ASSIGN(std::vector<uint8_t> file, readFile(argument));
  return std::string(asText(file));
}

} // namespace

static Result<Exit> verifyFiles(const VerifyOptions &options) {
  WAIOPS_ASSIGN(std::string config, configText(options.config));
  WAIOPS_ASSIGN(verify::Requirement wanted, verify::readRequirement(config, options.name));
  WAIOPS_ASSIGN(LoadedTensor reference, load(options.reference, wanted.type->code));
  WAIOPS_ASSIGN(LoadedTensor result, load(options.result, wanted.type->code));
  LoadedTensor bound{};
  if (!options.bound.empty()) {
    WAIOPS_ASSIGN(bound, load(options.bound, wanted.type->code));
  }

  tosa_tensor_t referenceView = reference.view(options.name);
  tosa_tensor_t resultView = result.view(options.name), boundView = bound.view(options.name);
  WAIOPS_ASSIGN(verify::Verdict verdict,
                verify::judge(&referenceView, options.bound.empty() ? nullptr : &boundView,
                              &resultView, config));
  WAIOPS_TRY(print(printable(verdict.message) + "\n"));
  return verdict.compliant ? Exit::Success : Exit::Mismatch;
}

static void addFlags(Flags &flags) {
  VerifyOptions &own = flags.options.verify;
  flags.value("--config", own.config, "JSON", "The compliance config: a file, or the text itself")
      .required();
  flags.value("--name", own.name, "T", "The tensor's name in the config").required();
  flags.value("--ref", own.reference, "FILE", "The reference's result, as .npy").required();
  flags.value("--imp", own.result, "FILE", "The implementation's result").required();
  flags.value("--bound", own.bound, "FILE",
              "The reference's result on absolute values, which DOT_PRODUCT needs");
}

Command verifyCommand() {
  return {"verify", "Hold one tensor to TOSA's accuracy rules", addFlags,
          [](const Options &options) { return verifyFiles(options.verify); }};
}

} // namespace waiops::tools
