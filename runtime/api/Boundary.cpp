#include "runtime/api/Boundary.h"

namespace waiops::api {
namespace {

static_assert(WAIOPS_MALFORMED == static_cast<int>(Code::Malformed) &&
              WAIOPS_OVERFLOW == static_cast<int>(Code::Overflow) &&
              WAIOPS_USAGE == static_cast<int>(Code::Usage) &&
              WAIOPS_CANCELLED == static_cast<int>(Code::Cancelled));

thread_local std::string lastMessage, lastSite;

Result<size_t> structSize(const void *given) {
  size_t bytes = *static_cast<const size_t *>(given);
  if (bytes < sizeof(size_t) || bytes > 4096)
    return Failure{Code::Usage, "a struct's struct_size is not set: start it with WAIOPS_INIT"};
  return bytes;
}

} // namespace

waiops_status report(Code code, std::string_view message, const char *site) noexcept {
  try {
    lastMessage = message;
    // A name may hold a NUL, which would end the C string.
    for (size_t at = 0; (at = lastMessage.find('\0', at)) != std::string::npos;)
      lastMessage.replace(at, 1, "\\x00");
    lastSite = site;
  } catch (const std::bad_alloc &) {
    lastMessage.clear();
    lastSite.clear();
  }
  return static_cast<waiops_status>(code);
}

Status readSized(const void *given, void *own, size_t ownBytes) {
  WAIOPS_ASSIGN(size_t givenBytes, structSize(given));
  size_t shared = std::min(givenBytes, ownBytes);
  const auto *bytes = static_cast<const uint8_t *>(given);
  if (std::any_of(bytes + shared, bytes + givenBytes, [](uint8_t byte) { return byte != 0; }))
    return Failure{Code::Usage, "a struct sets a field that only a newer runtime knows"};
  std::memcpy(own, given, shared);
  return ok();
}

Status writeSized(const void *own, size_t ownBytes, void *given) {
  WAIOPS_ASSIGN(size_t givenBytes, structSize(given));
  std::memset(given, 0, givenBytes);
  std::memcpy(given, own, std::min(givenBytes, ownBytes));
  *static_cast<size_t *>(given) = givenBytes;
  return ok();
}

Result<ElementType> typeFrom(waiops_type type) {
  if (type < WAIOPS_INT8 || type > WAIOPS_UINT64)
    return Failure{Code::Usage, "a buffer's type is not a waiops_type"};
  unsigned ordinal = type - WAIOPS_INT8; // signed and unsigned alternate, as widths double
  return ElementType{1U << ordinal / 2, ordinal % 2 == 0};
}

Result<HostBuffer> bufferFrom(const waiops_buffer *buffer) {
  WAIOPS_ASSIGN(auto given, readStruct(buffer));
  WAIOPS_ASSIGN(ElementType type, typeFrom(given.type));
  return HostBuffer{type, given.data, given.size_bytes, stridesFrom(given)};
}

} // namespace waiops::api

const char *waiops_version() { return WAIOPS_VERSION; }

const char *waiops_status_name(waiops_status status) {
  // Every name is a whole string literal, and so ends in a NUL.
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage)
  return status == WAIOPS_OK ? "ok" : waiops::nameOf(static_cast<waiops::Code>(status)).data();
}

const char *waiops_error_message() { return waiops::api::lastMessage.c_str(); }
const char *waiops_error_site() { return waiops::api::lastSite.c_str(); }
