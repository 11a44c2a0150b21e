// What every function of the C API does on the way in and out. Internal.
#pragma once

#include "runtime/api/Session.h"
#include "runtime/include/waiops.h"
#include "runtime/vulkan/VulkanBackend.h"

#include <algorithm>
#include <cstring>
#include <exception>

struct waiops_context {
  waiops::vulkan::DeviceList devices;
};

struct waiops_device {
  std::shared_ptr<waiops::Backend> backend;
  std::string targetJson;
};

struct waiops_bundle {
  std::shared_ptr<const waiops::fb::BundleT> contents;
};

struct waiops_model {
  std::shared_ptr<waiops::Model> model;
};

struct waiops_session {
  std::unique_ptr<waiops::Session> session;
  std::vector<waiops::Shape> shapes; ///< Kept, so that a repeated reshape allocates nothing.
};

struct waiops_tensor {
  std::shared_ptr<waiops::DeviceTensor> tensor;
};

struct waiops_profile {
  waiops::Timings profile;
};

namespace waiops::api {

/// Keeps the failure for waiops_error_message() on this thread.
waiops_status report(Code code, std::string_view message, const char *site = "") noexcept;

/// Runs `body`, which gives a Status, unless one of the `required` pointers is null.
template <class Body>
waiops_status guard(std::initializer_list<const void *> required, Body body) noexcept {
  if (std::ranges::find(required, nullptr) != required.end())
    return report(Code::Usage, "a required argument is NULL");
  try {
    Status status = body();
    if (status)
      return WAIOPS_OK;
    const Failure &failure = status.failure();
    return report(failure.code, failure.message, failure.site.c_str());
  } catch (const std::bad_alloc &) {
    return report(Code::DeviceLimit, "the host is out of memory");
  } catch (const std::exception &exception) {
    return report(Code::Internal, exception.what());
  } catch (...) {
    return report(Code::Internal, "an unknown exception was thrown");
  }
}

/// As guard(), for a `body` that gives the contents of a new handle.
template <class Handle, class Body>
waiops_status makeHandle(Handle **handle, std::initializer_list<const void *> required,
                         Body body) noexcept {
  if (!handle)
    return report(Code::Usage, "the pointer that is to receive the handle is NULL");
  *handle = nullptr;
  return guard(required, [&]() -> Status {
    WAIOPS_ASSIGN(Handle contents, body());
    *handle = std::make_unique<Handle>(std::move(contents)).release();
    return ok();
  });
}

/// Copies as much of a caller's size-prefixed struct as both sides know.
Status readSized(const void *given, void *own, size_t ownBytes);
Status writeSized(const void *own, size_t ownBytes, void *given);

template <class Struct> Result<Struct> readStruct(const Struct *given) {
  Struct own{}; // NOLINT(bugprone-invalid-enum-default-initialization)
  if (given)
    WAIOPS_TRY(readSized(given, &own, sizeof own));
  return own;
}

template <class Struct> Status writeStruct(Struct *given, const Struct &own) {
  return writeSized(&own, sizeof own, given);
}

inline Shape shapeFrom(const waiops_shape &shape) {
  return {shape.channels, shape.height, shape.width};
}

template <class Buffer> Strides stridesFrom(const Buffer &buffer) {
  return {buffer.channel_stride_bytes, buffer.row_stride_bytes, buffer.column_stride_bytes};
}

Result<ElementType> typeFrom(waiops_type type);
Result<HostBuffer> bufferFrom(const waiops_buffer *buffer);

} // namespace waiops::api
