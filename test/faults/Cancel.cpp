// A decode that is cancelled changes nothing, and the session goes on.
//
//   cancel-decode BUNDLE cpu|vulkan
//
// The bundle is of Inputs/echo.json. The picture grows until a decode is long enough to report.

#include "test/faults/Echo.h"

#include <cstdio>
#include <thread>

using namespace waiops::echo;

namespace {

struct Listener {
  static int hear(void *data, double done) {
    auto &self = *static_cast<Listener *>(data);
    self.inOrder =
        self.inOrder && done >= self.last && done <= 1 && std::this_thread::get_id() == self.thread;
    self.last = done;
    ++self.calls;
    return self.cancels;
  }

  bool cancels = false, inOrder = true;
  int calls = 0;
  double last = 0;
  std::thread::id thread = std::this_thread::get_id();
};

} // namespace

int main(int argc, char **argv) try {
  require(argc == 3, "there are two arguments");
  std::shared_ptr<waiops_device> device;
  std::shared_ptr<waiops_model> model = loadModel(argv[1], argv[2], device);
  Listener listener;
  auto options = WAIOPS_INIT(waiops_session_options);
  options.poison = 1;
  options.progress = Listener::hear;
  options.progress_data = &listener;
  std::shared_ptr<waiops_session> owner;
  must(make(owner, waiops_session_release, waiops_session_create, model.get(), &options));
  waiops_session *session = owner.get();

  std::mt19937 random(1);
  for (waiops_shape shape{kChannels, 1, 512};; shape.height *= 2) {
    require(shape.height <= 1 << 16, "a long decode reports its progress");
    Values x = randomInput(shape, random), state = randomInput(shape, random), y(x.size(), -1);
    waiops_buffer buffer = bufferOf(state);
    must(waiops_session_write_state(session, 0, &shape, &buffer));
    listener = {.cancels = true};
    waiops_status status = decode(session, shape, x, y);
    if (status == WAIOPS_OK) {
      require(listener.calls == 0, "a decode stops when it is told to");
      continue;
    }
    require(waiops_status_name(status) == std::string("cancelled"), waiops_error_message());
    require(listener.calls == 1, "nothing is reported after cancelling");
    require(y == Values(y.size(), -1), "no output is written");
    require(stateOf(session) == state, "the state is as it was");

    std::shared_ptr<waiops_profile> profile;
    waiops_profile_options brief{sizeof brief, 1, 60'000};
    require(make(profile, waiops_profile_release, waiops_session_profile, session, &brief) ==
                WAIOPS_CANCELLED,
            "a profile can be cancelled");

    listener = {};
    must(run(session));
    require(y == outputOf(shape, x, state), "the next decode is right");
    require(listener.inOrder, "progress rises, and is reported on the waiting thread");
    std::printf("cancelled at %dx%d\n", int(shape.height), int(shape.width));
    return 0;
  }
} catch (const std::exception &error) {
  std::printf("FAILED: %s\n", error.what());
  return 1;
}
