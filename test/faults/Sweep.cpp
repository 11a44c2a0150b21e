// Lives the runtime's whole life again and again, with a fault at each Vulkan call in turn.
//
//   fault-sweep LAYER BUNDLE CACHE_FOLDER FAULT STRIDE
//
// The bundle is of Inputs/echo.json. With a stride of N, every Nth call fails. The fault "leak"
// stands for a runtime that forgets an object, to show that this would be found.

#include "test/faults/Echo.h"
#include "test/faults/FailingLayer.h"

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <map>
#include <thread>

using namespace waiops::echo;
using namespace waiops::layers;

namespace {

constexpr waiops_shape kShape{kChannels, 5, 37};
constexpr int32_t kUntouched = 77777;

/// A failure of these costs only a feature or some time, and is not reported.
bool isOptional(std::string_view call) {
  return call.find("PipelineCache") != call.npos || call.find("Properties") != call.npos ||
         call.find("Statistics") != call.npos;
}

struct DeviceLost {};

class Life {
public:
  Life(const Controls &layer, waiops_bundle *bundle, const char *cache, bool isDurable)
      : layer(layer), bundle(bundle), cache(cache), isDurable(isDurable) {}

  /// Says what became of the fault; nothing if it never came.
  std::string live(Fault armed, int64_t nth, bool leaks) {
    fault = armed;

    layer.arm(fault, nth);
    try {
      open();
      decodeFromHost();
      decodeFromHost();
      decodeTensors();
      replaceState();
      profile();
      moveToSessionThatCuts();
      decodeFromHost();
    } catch (const DeviceLost &) {
      recover();
    }
    if (leaks)
      forgotten = output;
    // These make few calls, but one that fails must be borne too.
    session.reset(), input.reset(), output.reset(), model.reset(), device.reset(), context.reset();
    if (outcome.empty() && layer.ledger().failedCall)
      outcome = "borne";
    require(layer.ledger().liveObjects == 0, "every object is destroyed");
    require(layer.ledger().misuses == 0, "no object is disturbed while it may be in use");
    return outcome;
  }

  std::string stage;

private:
  /// Runs `call`. If the fault makes it fail, it must have changed nothing, and then succeed.
  void step(const char *name, auto call, auto changedNothing) {
    stage = name;
    waiops_status status = call();
    const char *failed = layer.ledger().failedCall;
    if (!failed || fault >= Fault::WrongResult)
      return must(status);
    std::string message = waiops_error_message();
    layer.arm(Fault::None, 0);
    if (status == WAIOPS_OK) {
      require(isOptional(failed) || hasFallenBack(), "a failure is reported, or a fallback is");
      outcome = isOptional(failed) ? "borne" : "fallback";
      return;
    }
    outcome = waiops_status_name(status);
    require(status >= WAIOPS_NO_DEVICE && status <= WAIOPS_DEVICE_FAILED && !message.empty(),
            "the failure is the device's: " + outcome + ", " + message);
    if (fault == Fault::DeviceLost && device) {
      changedNothing();
      throw DeviceLost();
    }
    require(!waiops_device_is_lost(device.get()), "the device is not taken for lost");
    awaitDevice();
    changedNothing();
    if (session)
      require(stateOf(session.get()) == state, "the state is as it was");
    must(call());
  }

  void step(const char *name, auto call) {
    step(name, call, [] {});
  }

  bool hasFallenBack() const {
    auto memory = WAIOPS_INIT(waiops_memory_info);
    if (session && waiops_session_memory(session.get(), &memory) == WAIOPS_OK && memory.bands > 1)
      return true;
    auto info = WAIOPS_INIT(waiops_model_info);
    return stage == "load" && waiops_model_describe(model.get(), &info) == WAIOPS_OK &&
           *info.passed_over != 0;
  }

  /// Work whose wait failed is still running, and until it ends the device takes no more.
  void awaitDevice() {
    if (!device)
      return;
    std::shared_ptr<waiops_tensor> tensor;
    must(make(tensor, waiops_tensor_release, waiops_tensor_create, device.get()));
    Values one(1);
    waiops_shape shape{1, 1, 1};
    waiops_buffer buffer = bufferOf(one);
    while (waiops_tensor_write(tensor.get(), &shape, &buffer) != WAIOPS_OK) {
      require(std::string(waiops_error_message()).find("still busy") != std::string::npos,
              std::string("the device recovers: ") + waiops_error_message());
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  waiops_status openDevice() {
    auto options = WAIOPS_INIT(waiops_device_options);
    options.cache_directory = cache;
    return inTurn(
        [&] { return make(context, waiops_context_release, waiops_context_create, nullptr); },
        [&] {
          return make(device, waiops_device_release, waiops_device_open, context.get(), 0,
                      &options);
        });
  }

  waiops_status load(bool skipKnownAnswer) {
    auto options = WAIOPS_INIT(waiops_model_options);
    options.skip_known_answer = skipKnownAnswer;
    return make(model, waiops_model_release, waiops_model_load, device.get(), bundle, &options);
  }

  void createSession() {
    auto options = WAIOPS_INIT(waiops_session_options);
    options.poison = 1;
    options.durable_state = isDurable;
    must(make(session, waiops_session_release, waiops_session_create, model.get(), &options));
    state.clear();
  }

  void open() {
    step("open", [&] { return openDevice(); });
    step("load", [&] { return load(false); });
    createSession();
  }

  void decodeFromHost() {
    Values x = randomInput(kShape, random), y(x.size(), kUntouched);
    step(
        "decode", [&] { return decode(session.get(), kShape, x, y); },
        [&] { require(y == Values(y.size(), kUntouched), "no output is written"); });
    state = outputOf(kShape, x, state);
    require(y == state, "the output is right");
  }

  void decodeTensors() {
    must(make(input, waiops_tensor_release, waiops_tensor_create, device.get()));
    must(make(output, waiops_tensor_release, waiops_tensor_create, device.get()));
    auto hasNoValue = [](const std::shared_ptr<waiops_tensor> &tensor) {
      return [&] {
        auto info = WAIOPS_INIT(waiops_tensor_info);
        must(waiops_tensor_describe(tensor.get(), &info));
        require(info.shape.channels == 0, "the tensor is given no value");
      };
    };
    Values x = randomInput(kShape, random), y(x.size(), kUntouched);
    waiops_buffer from = bufferOf(x), to = bufferOf(y);
    step(
        "write a tensor", [&] { return waiops_tensor_write(input.get(), &kShape, &from); },
        hasNoValue(input));
    step(
        "decode tensors", [&] { return decode(session.get(), kShape, input.get(), output.get()); },
        hasNoValue(output));
    state = outputOf(kShape, x, state);
    step(
        "read a tensor", [&] { return waiops_tensor_read(output.get(), &to); },
        [&] { require(y == Values(y.size(), kUntouched), "nothing is read"); });
    require(y == state, "the tensor is right");
  }

  /// With values from the host, and then from the tensor that the last decode read.
  void replaceState() {
    Values values = randomInput(kShape, random);
    waiops_buffer buffer = bufferOf(values);
    step("write the state",
         [&] { return waiops_session_write_state(session.get(), 0, &kShape, &buffer); });
    state = values;
    step("read a tensor", [&] { return waiops_tensor_read(input.get(), &buffer); });
    step("set the state", [&] { return waiops_session_set_state(session.get(), 0, input.get()); });
    state = values;
  }

  void profile() {
    waiops_profile_options options{sizeof options, 1, 1};
    std::shared_ptr<waiops_profile> made;
    step("profile", [&] {
      return make(made, waiops_profile_release, waiops_session_profile, session.get(), &options);
    });
  }

  /// Its decodes are cut into as many submissions as they can be.
  void moveToSessionThatCuts() {
    step("save the state", [&] { return save(); });
    step("load", [&] {
      setenv("WAIOPS_SUBMISSION_US", "1", 1);
      waiops_status status = load(true);
      unsetenv("WAIOPS_SUBMISSION_US");
      return status;
    });
    createSession();
    restore();
  }

  waiops_status save() {
    size_t size = 0;
    must(waiops_session_save_state(session.get(), nullptr, 0, &size));
    saved.resize(size);
    savedState = state;
    return waiops_session_save_state(session.get(), saved.data(), size, &size);
  }

  void restore() {
    step("restore the state",
         [&] { return waiops_session_restore_state(session.get(), saved.data(), saved.size()); });
    state = savedState;
  }

  /// What the manual says to do: save the state, open the device again, and go on.
  void recover() {
    if (session) {
      Values x(elementsOf(kShape)), y(x.size(), kUntouched);
      require(decode(session.get(), kShape, x, y) == WAIOPS_DEVICE_FAILED && y[0] == kUntouched,
              "a lost device decodes no more");
      require(waiops_device_is_lost(device.get()), "the device says that it is lost");
      require(stateOf(session.get()) == state, "the state outlasts the device");
      if (!state.empty())
        must(save());
    }
    session.reset(), input.reset(), output.reset(), model.reset(), device.reset();
    open();
    if (!saved.empty())
      restore();
    decodeFromHost();
  }

  const Controls &layer;
  waiops_bundle *bundle;
  const char *cache;
  bool isDurable;
  Fault fault = Fault::None;

  std::string outcome;
  std::mt19937 random{1};
  Values state, savedState;
  std::vector<uint8_t> saved;

  std::shared_ptr<waiops_context> context;
  std::shared_ptr<waiops_device> device;
  std::shared_ptr<waiops_model> model;
  std::shared_ptr<waiops_session> session;
  std::shared_ptr<waiops_tensor> input, output, forgotten;
};

int sweep(const Controls &layer, waiops_bundle *bundle, const char *cache, std::string_view name,
          int64_t stride) {
  bool leaks = name == "leak";
  auto fault = leaks ? Fault::None : Fault(std::ranges::find(kFaultNames, name) - kFaultNames);
  std::map<std::string, int> outcomes;
  for (int64_t nth = 1;; nth += stride) {
    // Only a lost device needs the copy. Running out of memory is met with it and without.
    Life life(layer, bundle, cache, fault == Fault::DeviceLost || fault == Fault::DeviceMemory);
    try {
      std::string outcome = life.live(fault, nth, leaks);
      if (outcome.empty())
        break;
      ++outcomes[outcome];
    } catch (const std::runtime_error &error) {
      std::printf("FAILED at call %d, in step '%s': %s\n", int(nth), life.stage.c_str(),
                  error.what());
      return 1;
    }
  }
  std::printf("%s:", std::string(name).c_str());
  for (const auto &[outcome, count] : outcomes)
    std::printf(" %d %s;", count, outcome.c_str());
  std::puts("");
  return 0;
}

} // namespace

int main(int argc, char **argv) {
  require(argc == 6, "there are five arguments");
  void *library = dlopen(argv[1], RTLD_NOW);
  require(library, "the layer can be loaded");
  std::shared_ptr<waiops_bundle> bundle;
  must(make(bundle, waiops_bundle_release, waiops_bundle_open_file, argv[2]));
  return sweep(*static_cast<const Controls *>(dlsym(library, kControlsSymbol)), bundle.get(),
               argv[3], argv[4], std::stoi(argv[5]));
}
