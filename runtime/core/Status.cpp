#include "runtime/core/Status.h"

namespace waiops {
namespace {

constexpr std::pair<Code, std::string_view> kNames[] = {
    {Code::Malformed, "malformed"},
    {Code::Unsupported, "unsupported"},
    {Code::FieldRange, "field_range"},
    {Code::ModelMismatch, "model_mismatch"},
    {Code::GeometryMismatch, "geometry_mismatch"},
    {Code::TooLarge, "too_large"},
    {Code::Unproven, "unproven"},
    {Code::Overflow, "overflow"},
    {Code::Usage, "usage"},
    {Code::File, "file"},
    {Code::NoDevice, "no_device"},
    {Code::DeviceLimit, "device_limit"},
    {Code::DeviceFailed, "device_failed"},
    {Code::Internal, "internal"},
    {Code::Cancelled, "cancelled"},
};

} // namespace

std::string_view nameOf(Code code) {
  for (auto [known, name] : kNames)
    if (known == code)
      return name;
  return "unknown";
}

std::optional<Code> codeNamed(std::string_view name) {
  for (auto [code, known] : kNames)
    if (known == name)
      return code;
  return std::nullopt;
}

std::string Failure::describe() const {
  if (!isRefusal(code))
    return message;
  return std::string(nameOf(code)) + " at " + site + ": " + message;
}

} // namespace waiops
