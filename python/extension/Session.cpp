#include "python/extension/Session.h"

#include <unistd.h>

namespace waiops::python {
namespace {

/// Lets Ctrl-C end a long decode. The exception that a handler raises waits in the thread's state.
int runSignalHandlers(void *, double) {
  // Only the first thread runs them, and the others need not queue for the GIL to learn that.
  if (gettid() != getpid())
    return 0;
  nb::gil_scoped_acquire acquired;
  return PyErr_CheckSignals();
}

waiops_status createSession(waiops_model *model, uint64_t memoryCap, bool durable,
                            waiops_session **session) {
  waiops_session_options options = WAIOPS_INIT(waiops_session_options);
  options.memory_cap = memoryCap;
  options.durable_state = durable;
  options.progress = runSignalHandlers;
  return waiops_session_create(model, &options, session);
}

/// Calls a function as it goes out of scope.
template <class Function> struct AtExit {
  Function function;
  ~AtExit() { function(); }
};

} // namespace

Session::Session(const Model &model, std::shared_ptr<const Signature> signature, uint64_t memoryCap,
                 bool durable)
    : handle(createSession, model.get(), memoryCap, durable), signature(std::move(signature)) {}

template <class Work> void Session::withoutGil(Work work) {
  waiops_session *session = handle.get();
  if (user == std::this_thread::get_id())
    throw Failure{WAIOPS_USAGE,
                  "a signal's handler cannot change the sequence that it interrupted"};
  nb::gil_scoped_release released;
  std::lock_guard lock(turn);
  user = std::this_thread::get_id();
  AtExit leave{[&] { user = std::thread::id(); }};
  work(session);
}

template <class Work> void Session::reading(Work work) {
  if (user == std::this_thread::get_id())
    work(handle.get());
  else
    withoutGil(work);
}

nb::object Session::call(const Arguments &arguments, bool resetFirst) {
  std::optional<Call> call = Call::of(*signature, arguments);
  if (!call)
    return nb::none();
  withoutGil([&](waiops_session *session) {
    if (resetFirst)
      check(waiops_session_reset_state(session));
    call->run(session);
  });
  return call->results();
}

void Session::resetState() {
  withoutGil([](waiops_session *session) { check(waiops_session_reset_state(session)); });
}

nb::object Session::readState(size_t index) {
  std::optional<NewArray> array;
  reading([&](waiops_session *session) {
    waiops_shape shape;
    check(waiops_session_state_shape(session, index, &shape));
    if (shape.channels == 0)
      return;
    waiops_buffer buffer = array.emplace(shape, signature->states[index]).buffer();
    check(waiops_session_read_state(session, index, &buffer));
  });
  return array ? array->release() : nb::none();
}

void Session::writeState(size_t index, nb::handle given) {
  Array array = Array::require(given);
  withoutGil([&](waiops_session *session) {
    check(waiops_session_write_state(session, index, &array.shape, &array.buffer));
  });
}

bool Session::getState(size_t index, Tensor &tensor) {
  waiops_shape shape;
  reading([&](waiops_session *session) {
    check(waiops_session_state_shape(session, index, &shape));
    if (shape.channels != 0)
      check(waiops_session_get_state(session, index, tensor.get()));
  });
  return shape.channels != 0;
}

void Session::setState(size_t index, const Tensor &tensor) {
  withoutGil([&](waiops_session *session) {
    check(waiops_session_set_state(session, index, tensor.get()));
  });
}

nb::bytes Session::saveState() {
  std::vector<char> saved;
  reading([&](waiops_session *session) {
    size_t size = 0;
    check(waiops_session_save_state(session, nullptr, 0, &size));
    saved.resize(size);
    check(waiops_session_save_state(session, saved.data(), size, &size));
  });
  return nb::bytes(saved.data(), saved.size());
}

void Session::restoreState(const nb::bytes &saved) {
  const void *bytes = saved.data();
  size_t size = saved.size();
  withoutGil(
      [&](waiops_session *session) { check(waiops_session_restore_state(session, bytes, size)); });
}

SessionPool::SessionPool(const Model &model, const Bundle &bundle, uint64_t memoryCap,
                         nb::object tensorType, nb::object device)
    : model(model),
      signature(std::make_shared<Signature>(bundle, std::move(tensorType), std::move(device))),
      memoryCap(memoryCap) {}

std::unique_ptr<Session> SessionPool::open(bool durable) const {
  return std::make_unique<Session>(model, signature, memoryCap, durable);
}

nb::object SessionPool::call(const Arguments &arguments) {
  if (idle.empty())
    idle.push_back(open(false));
  std::unique_ptr<Session> session = std::move(idle.back());
  idle.pop_back();
  AtExit giveBack{[&] { idle.push_back(std::move(session)); }};
  return session->call(arguments, !signature->states.empty());
}

} // namespace waiops::python
