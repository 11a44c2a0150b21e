// Sessions of the C API, which Python's threads may share. Internal.
#pragma once

#include "python/extension/Call.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace waiops::python {

/// Threads take turns. Every method is called with the GIL, and gives it up once: taking it back
/// can cost a whole switching interval when other threads are busy.
class Session {
public:
  Session(const Model &model, std::shared_ptr<const Signature> signature, uint64_t memoryCap,
          bool durable);

  /// The outputs, or None if there is no Call::of() these arguments.
  nb::object call(const Arguments &arguments, bool resetFirst = false);
  void resetState();
  /// None while the state stands at its `init`.
  nb::object readState(size_t index);
  void writeState(size_t index, nb::handle given);
  /// False while the state stands at its `init`.
  bool getState(size_t index, Tensor &tensor);
  void setState(size_t index, const Tensor &tensor);
  nb::bytes saveState();
  void restoreState(const nb::bytes &saved);

private:
  template <class Work> void withoutGil(Work work);
  /// For work that leaves the state alone, and so may interrupt a decode from a signal's handler.
  template <class Work> void reading(Work work);

  DeviceHandle<waiops_session, waiops_session_release> handle;
  std::shared_ptr<const Signature> signature;
  std::mutex turn;
  std::atomic<std::thread::id> user; ///< The thread whose turn it is.
};

/// A model's sessions. The GIL guards it.
class SessionPool {
public:
  /// The model must outlive it.
  SessionPool(const Model &model, const Bundle &bundle, uint64_t memoryCap, nb::object tensorType,
              nb::object device);
  SessionPool(const SessionPool &) = delete;
  SessionPool &operator=(const SessionPool &) = delete;

  /// As Session::call(), on a session that no other call is using, from the states' `init`.
  nb::object call(const Arguments &arguments);
  /// One for the caller to keep.
  std::unique_ptr<Session> open(bool durable) const;

private:
  const Model &model;
  std::shared_ptr<const Signature> signature;
  uint64_t memoryCap;
  std::vector<std::unique_ptr<Session>> idle;
};

} // namespace waiops::python
