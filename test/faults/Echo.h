// What the programs that run Inputs/echo.json share: its meaning, worked out here, and handles.
#pragma once

#include <waiops.h>

#include <algorithm>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace waiops::echo {

using Values = std::vector<int32_t>;

inline constexpr int64_t kChannels = 2;

inline size_t elementsOf(waiops_shape shape) { return shape.channels * shape.height * shape.width; }

inline Values randomInput(waiops_shape shape, std::mt19937 &random) {
  Values x(elementsOf(shape));
  for (int32_t &value : x)
    value = int32_t(random() % 100);
  return x;
}

/// The output, which is also the next state. The first state is all zeros, and may be left empty.
inline Values outputOf(waiops_shape shape, const Values &x, Values state) {
  auto [channels, height, width] = shape;
  state.resize(x.size());
  for (int64_t tap = 0; tap < kChannels * kChannels * 9; ++tap) {
    int64_t to = tap / 18, from = tap / 9 % 2, down = tap / 3 % 3 - 1, across = tap % 3 - 1;
    auto weight = int32_t(tap * 7 % 23 - 11);
    for (int64_t row = std::max<int64_t>(-down, 0); row < std::min(height, height - down); ++row)
      for (int64_t column = std::max<int64_t>(-across, 0); column < std::min(width, width - across);
           ++column)
        state[(to * height + row) * width + column] +=
            weight * x[(from * height + row + down) * width + column + across];
  }
  for (int32_t &value : state)
    value = std::clamp(value, -30000, 30000);
  return state;
}

inline waiops_buffer bufferOf(Values &values) {
  return {sizeof(waiops_buffer), WAIOPS_INT32, values.data(), values.size() * sizeof(int32_t)};
}

inline void require(bool holds, const std::string &claim) {
  if (!holds)
    throw std::runtime_error("it is not so that " + claim);
}

inline void must(waiops_status status) {
  if (status != WAIOPS_OK)
    throw std::runtime_error(std::string(waiops_status_name(status)) + ": " +
                             waiops_error_message());
}

/// Calls `create`, whose last parameter receives a handle, and has `owner` own that handle.
template <class T>
waiops_status make(std::shared_ptr<T> &owner, void (*release)(T *), auto create,
                   auto... arguments) {
  owner.reset();
  T *handle = nullptr;
  waiops_status status = create(arguments..., &handle);
  require(!handle == (status != WAIOPS_OK), "a call gives a handle exactly when it succeeds");
  owner = {handle, release};
  return status;
}

/// Each step in turn, until one fails.
inline waiops_status inTurn(auto... steps) {
  waiops_status status = WAIOPS_OK;
  (void)(((status = steps()) == WAIOPS_OK) && ...);
  return status;
}

inline waiops_status run(waiops_session *session) {
  return inTurn([&] { return waiops_session_submit(session); },
                [&] { return waiops_session_wait(session); });
}

inline waiops_status bind(waiops_session *session, waiops_shape shape, Values &x, Values &y) {
  waiops_buffer from = bufferOf(x), to = bufferOf(y);
  return inTurn([&] { return waiops_session_reshape(session, &shape, 1, nullptr, 0); },
                [&] { return waiops_session_bind_input(session, 0, &from); },
                [&] { return waiops_session_bind_output(session, 0, &to); });
}

inline waiops_status decode(waiops_session *session, waiops_shape shape, Values &x, Values &y) {
  return inTurn([&] { return bind(session, shape, x, y); }, [&] { return run(session); });
}

inline waiops_status decode(waiops_session *session, waiops_shape shape, const waiops_tensor *x,
                            waiops_tensor *y) {
  return inTurn([&] { return waiops_session_reshape(session, &shape, 1, nullptr, 0); },
                [&] { return waiops_session_bind_input_tensor(session, 0, x); },
                [&] { return waiops_session_bind_output_tensor(session, 0, y); },
                [&] { return run(session); });
}

/// Empty while the state stands at its start.
inline Values stateOf(waiops_session *session) {
  waiops_shape shape;
  must(waiops_session_state_shape(session, 0, &shape));
  Values state(elementsOf(shape));
  waiops_buffer buffer = bufferOf(state);
  if (!state.empty())
    must(waiops_session_read_state(session, 0, &buffer));
  return state;
}

/// A bundle file's model on "cpu" or "vulkan".
inline std::shared_ptr<waiops_model> loadModel(const char *path, const std::string &where,
                                               std::shared_ptr<waiops_device> &device) {
  if (where == "cpu") {
    auto options = WAIOPS_INIT(waiops_device_options);
    options.threads = 2;
    must(make(device, waiops_device_release, waiops_device_open_cpu, &options));
  } else {
    std::shared_ptr<waiops_context> context;
    must(make(context, waiops_context_release, waiops_context_create, nullptr));
    must(make(device, waiops_device_release, waiops_device_open, context.get(), 0, nullptr));
  }
  std::shared_ptr<waiops_bundle> bundle;
  std::shared_ptr<waiops_model> model;
  must(make(bundle, waiops_bundle_release, waiops_bundle_open_file, path));
  must(make(model, waiops_model_release, waiops_model_load, device.get(), bundle.get(), nullptr));
  return model;
}

} // namespace waiops::echo
