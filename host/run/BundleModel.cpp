#include "host/run/BundleModel.h"

#include "host/files/Text.h"
#include "host/run/Api.h"
#include "host/terminal/Activity.h"
#include "runtime/core/Bundle.h"

#include <algorithm>

namespace waiops::host {
namespace {

waiops_buffer bufferOf(Array &array) {
  // In the order of Array::Elements.
  constexpr waiops_type kTypes[] = {WAIOPS_UINT8,  WAIOPS_INT8,  WAIOPS_UINT16, WAIOPS_INT16,
                                    WAIOPS_UINT32, WAIOPS_INT32, WAIOPS_INT64};
  static_assert(std::size(kTypes) == std::variant_size_v<Array::Elements>);
  return {sizeof(waiops_buffer), kTypes[array.elements.index()], array.bytes().data(),
          array.bytes().size()};
}

waiops_shape toApi(Shape shape) { return {shape.channels, shape.height, shape.width}; }
Shape fromApi(waiops_shape shape) { return {shape.channels, shape.height, shape.width}; }

class BundleSession : public Session {
public:
  BundleSession(std::shared_ptr<waiops_session> handle, const Interface &interface, bool poison)
      : owner(std::move(handle)), session(owner.get()), interface(interface), poison(poison) {}

  Status submit(Frame &frame) override {
    Activity preparing("preparing");
    WAIOPS_TRY(bindInputs(frame));
    WAIOPS_TRY(bindOutputs(frame));
    return checked(waiops_session_submit(session));
  }

  Status wait() override {
    Activity decoding("decoding");
    return checked(waiops_session_wait(session));
  }

  Result<std::vector<Tensor>> state() override {
    std::vector<Tensor> tensors;
    for (size_t index = 0; index < interface.states.size(); ++index) {
      waiops_shape shape;
      WAIOPS_TRY(checked(waiops_session_state_shape(session, index, &shape)));
      if (shape.channels == 0)
        break;
      Array array = Array::holding(interface.states[index].bound, fromApi(shape));
      waiops_buffer buffer = bufferOf(array);
      WAIOPS_TRY(checked(waiops_session_read_state(session, index, &buffer)));
      tensors.push_back(array.widened());
    }
    return tensors;
  }

  Status setState(std::vector<Tensor> tensors) override {
    WAIOPS_TRY(checked(waiops_session_reset_state(session)));
    for (size_t index = 0; index < tensors.size(); ++index) {
      Array array = Array::of(std::move(tensors[index]));
      waiops_shape shape = toApi(array.shape);
      waiops_buffer buffer = bufferOf(array);
      WAIOPS_TRY(checked(waiops_session_write_state(session, index, &shape, &buffer)));
    }
    return ok();
  }

  Result<std::optional<DeviceProfile>> profile(Frame &frame, uint32_t milliseconds) override {
    Activity timing("timing");
    WAIOPS_TRY(bindInputs(frame));
    waiops_profile_options options = WAIOPS_INIT(waiops_profile_options);
    options.warm_up_ms = options.measure_ms = milliseconds;
    WAIOPS_ASSIGN(auto profile,
                  own(waiops_profile_release, waiops_session_profile, session, &options));
    waiops_profile_info info = WAIOPS_INIT(waiops_profile_info);
    WAIOPS_TRY(checked(waiops_profile_describe(profile.get(), &info)));

    DeviceProfile result{info.median_us, info.p95_us};
    for (size_t index = 0; index < info.kernel_count; ++index) {
      waiops_kernel_info kernel = WAIOPS_INIT(waiops_kernel_info);
      WAIOPS_TRY(checked(waiops_profile_kernel_info(profile.get(), index, &kernel)));
      result.kernels.push_back({kernel.name, kernel.median_us, kernel.workgroups,
                                kernel.multiply_adds, kernel.bytes_moved, kernel.registers,
                                kernel.spill_bytes, kernel.shared_bytes, kernel.code_bytes});
    }
    return {std::move(result)};
  }

  Result<DecodeMemory> memory() const override {
    waiops_memory_info info = WAIOPS_INIT(waiops_memory_info);
    WAIOPS_TRY(checked(waiops_session_memory(session, &info)));
    return DecodeMemory{info.peak_bytes, info.device_bytes, info.bands};
  }

private:
  Status bindInputs(Frame &frame) {
    shapes.clear();
    for (const Array &input : frame.inputs)
      shapes.push_back(toApi(input.shape));
    WAIOPS_TRY(checked(waiops_session_reshape(session, shapes.data(), shapes.size(),
                                              frame.scalars.data(), frame.scalars.size())));
    for (size_t index = 0; index < frame.inputs.size(); ++index) {
      waiops_buffer buffer = bufferOf(frame.inputs[index]);
      WAIOPS_TRY(checked(waiops_session_bind_input(session, index, &buffer)));
    }
    return ok();
  }

  Status bindOutputs(Frame &frame) {
    frame.outputs.resize(interface.outputs.size());
    for (size_t index = 0; index < frame.outputs.size(); ++index) {
      waiops_shape shape;
      WAIOPS_TRY(checked(waiops_session_output_shape(session, index, &shape)));
      Array &output = frame.outputs[index];
      if (output.shape != fromApi(shape))
        output = Array::holding(interface.outputs[index].bound, fromApi(shape));
      if (poison)
        std::ranges::fill(output.bytes(), std::byte{0xa5});
      waiops_buffer buffer = bufferOf(output);
      WAIOPS_TRY(checked(waiops_session_bind_output(session, index, &buffer)));
    }
    return ok();
  }

  std::shared_ptr<waiops_session> owner;
  waiops_session *session;
  const Interface &interface;
  bool poison;
  std::vector<waiops_shape> shapes; ///< Kept, so that a repeated decode allocates nothing.
};

class BundleModel : public Model {
public:
  BundleModel(std::shared_ptr<waiops_model> handle, const Interface &interface,
              const Device &device, const waiops_model_info &info)
      : Model(interface, device.name, info.variant), handle(std::move(handle)) {
    passedOver = split(info.passed_over, '\n');
  }

  Result<std::unique_ptr<Session>> createSession(const SessionOptions &wanted) override {
    waiops_session_options options = WAIOPS_INIT(waiops_session_options);
    options.memory_cap = wanted.memoryCap;
    options.poison = wanted.poison;
    options.durable_state = wanted.durableState;
    options.progress = Activity::isAnyShown() ? Activity::hear : nullptr;
    WAIOPS_ASSIGN(auto session,
                  own(waiops_session_release, waiops_session_create, handle.get(), &options));
    return {std::make_unique<BundleSession>(std::move(session), interface, wanted.poison)};
  }

private:
  std::shared_ptr<waiops_model> handle;
};

} // namespace

Result<OpenBundle> OpenBundle::open(std::span<const uint8_t> bytes) {
  WAIOPS_ASSIGN(auto handle,
                own(waiops_bundle_release, waiops_bundle_open, bytes.data(), bytes.size()));
  // The whole signature lets a command refuse a size before it allocates anything of that size.
  WAIOPS_ASSIGN(fb::BundleT contents, openBundle(bytes));
  return OpenBundle(std::move(handle), Interface(std::move(contents.signature)));
}

std::string_view OpenBundle::source() const {
  waiops_bundle_info info = WAIOPS_INIT(waiops_bundle_info);
  waiops_bundle_describe(handle.get(), &info);
  return {static_cast<const char *>(info.source), info.source_bytes};
}

std::vector<std::string> OpenBundle::variants() const {
  std::vector<std::string> names;
  while (const char *name = waiops_bundle_variant_name(handle.get(), names.size()))
    names.emplace_back(name);
  return names;
}

Result<std::unique_ptr<Model>> OpenBundle::load(const Device &device,
                                                const std::string &variant) const {
  Activity loading("loading");
  waiops_model_options options = WAIOPS_INIT(waiops_model_options);
  options.variant = variant.empty() ? nullptr : variant.c_str();
  WAIOPS_ASSIGN(auto model, own(waiops_model_release, waiops_model_load, device.handle.get(),
                                handle.get(), &options));
  waiops_model_info info = WAIOPS_INIT(waiops_model_info);
  WAIOPS_TRY(checked(waiops_model_describe(model.get(), &info)));
  return {std::make_unique<BundleModel>(std::move(model), signature, device, info)};
}

} // namespace waiops::host
