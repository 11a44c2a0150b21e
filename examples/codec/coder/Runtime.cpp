#include "examples/codec/coder/Runtime.h"

#include "runtime/core/Text.h"

#include <charconv>
#include <sstream>

namespace waiops::codec {
namespace {

Status checked(waiops_status status) {
  if (status == WAIOPS_OK)
    return ok();
  return Failure{Code(status), waiops_error_message(), waiops_error_site()};
}

/// Owns the handle that `create` gives through its last parameter.
template <class T> Result<Handle<T>> own(void (*release)(T *), auto create, auto... arguments) {
  T *handle = nullptr;
  WAIOPS_TRY(checked(create(arguments..., &handle)));
  return Handle<T>(handle, release);
}

Result<Handle<waiops_bundle>> openBundle(std::span<const uint8_t> bytes) {
  return own(waiops_bundle_release, waiops_bundle_open, bytes.data(), bytes.size());
}

Result<waiops_bundle_info> describe(const Handle<waiops_bundle> &bundle) {
  waiops_bundle_info info = WAIOPS_INIT(waiops_bundle_info);
  WAIOPS_TRY(checked(waiops_bundle_describe(bundle.get(), &info)));
  return info;
}

Result<Device> openCpu() {
  waiops_device_info info = WAIOPS_INIT(waiops_device_info);
  WAIOPS_TRY(checked(waiops_cpu_info(&info)));
  WAIOPS_ASSIGN(auto handle, own(waiops_device_release, waiops_device_open_cpu, nullptr));
  return Device{std::move(handle), joinText("cpu (", info.name, ")")};
}

Result<Device> openVulkan(size_t index, const std::string &cacheFolder, bool hardwareOnly) {
  WAIOPS_ASSIGN(auto context, own(waiops_context_release, waiops_context_create, nullptr));
  waiops_device_info info = WAIOPS_INIT(waiops_device_info);
  Status described = checked(waiops_context_device_info(context.get(), index, &info));
  if (hardwareOnly && (!described || info.kind == WAIOPS_DEVICE_SOFTWARE))
    return Failure{Code::NoDevice, "there is no hardware GPU"};

  waiops_device_options options = WAIOPS_INIT(waiops_device_options);
  options.cache_directory = cacheFolder.empty() ? nullptr : cacheFolder.c_str();
  WAIOPS_ASSIGN(auto handle,
                own(waiops_device_release, waiops_device_open, context.get(), index, &options));
  if (!described)
    return described.failure();
  return Device{std::move(handle), joinText("vulkan:", index, " (", info.name, ")")};
}

/// The runtime converts between this type and the one in which the device holds the tensor.
waiops_buffer bufferOf(const Planes &planes) {
  return {.struct_size = sizeof(waiops_buffer),
          .type = WAIOPS_INT16,
          .data = const_cast<int16_t *>(planes.values.data()), // an input's is only read
          .size_bytes = planes.values.size() * sizeof(int16_t)};
}

class SessionNetwork : public Network {
public:
  SessionNetwork(Handle<waiops_session> session, size_t outputCount)
      : handle(std::move(session)), outputCount(outputCount) {}

  Result<std::vector<Planes>> run(const Planes &input) override {
    waiops_session *session = handle.get();
    waiops_shape shape{input.shape.channels, input.shape.height, input.shape.width};
    WAIOPS_TRY(checked(waiops_session_reshape(session, &shape, 1, nullptr, 0)));
    waiops_buffer buffer = bufferOf(input);
    WAIOPS_TRY(checked(waiops_session_bind_input(session, 0, &buffer)));

    std::vector<Planes> outputs(outputCount);
    for (size_t index = 0; index < outputCount; ++index) {
      WAIOPS_TRY(checked(waiops_session_output_shape(session, index, &shape)));
      outputs[index] = Planes({shape.channels, shape.height, shape.width});
      buffer = bufferOf(outputs[index]);
      WAIOPS_TRY(checked(waiops_session_bind_output(session, index, &buffer)));
    }
    WAIOPS_TRY(checked(waiops_session_submit(session)));
    WAIOPS_TRY(checked(waiops_session_wait(session)));
    return outputs;
  }

private:
  Handle<waiops_session> handle; ///< It keeps its model, bundle and device alive.
  size_t outputCount;
};

} // namespace

Result<Device> Device::open(const std::string &name, const std::string &cacheFolder) {
  if (name == "cpu")
    return openCpu();
  if (name == "vulkan")
    return openVulkan(0, cacheFolder, false);
  if (name == "auto") {
    Result<Device> gpu = openVulkan(0, cacheFolder, true);
    return gpu ? std::move(gpu) : openCpu();
  }
  if (std::string_view prefix = "vulkan:"; name.starts_with(prefix)) {
    size_t index = 0;
    const char *end = name.data() + name.size();
    if (auto [stop, error] = std::from_chars(name.data() + prefix.size(), end, index);
        error == std::errc() && stop == end)
      return openVulkan(index, cacheFolder, false);
  }
  return Failure{Code::Usage, "unknown device '" + name + "'"};
}

Result<std::unique_ptr<Network>> loadBundle(const Device &device, std::span<const uint8_t> bytes,
                                            void (*passOver)(const std::string &reason)) {
  WAIOPS_ASSIGN(auto bundle, openBundle(bytes));
  WAIOPS_ASSIGN(waiops_bundle_info info, describe(bundle));
  // Loading runs a known-answer test, so a driver that would give other bits is found out here.
  WAIOPS_ASSIGN(auto model, own(waiops_model_release, waiops_model_load, device.handle.get(),
                                bundle.get(), nullptr));
  waiops_model_info loaded = WAIOPS_INIT(waiops_model_info);
  WAIOPS_TRY(checked(waiops_model_describe(model.get(), &loaded)));
  std::istringstream reasons(loaded.passed_over);
  for (std::string reason; std::getline(reasons, reason);)
    if (reason.find(": it needs ") == std::string::npos) // what the device lacks is no fault
      passOver(reason);

  WAIOPS_ASSIGN(auto session,
                own(waiops_session_release, waiops_session_create, model.get(), nullptr));
  return {std::make_unique<SessionNetwork>(std::move(session), info.output_count)};
}

Result<std::string> sourceHashOf(std::span<const uint8_t> bytes) {
  WAIOPS_ASSIGN(auto bundle, openBundle(bytes));
  WAIOPS_ASSIGN(waiops_bundle_info info, describe(bundle));
  return std::string(info.source_hash);
}

} // namespace waiops::codec
