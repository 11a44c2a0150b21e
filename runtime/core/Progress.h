// How long work tells its caller how far it has come, and learns that it is to stop. Internal.
#pragma once

#include "runtime/core/Status.h"

namespace waiops {

/// A listener, and the share of the whole that one piece of work stands for.
class Progress {
public:
  /// As waiops_progress_callback.
  using Listener = int (*)(void *data, double done);

  Progress() = default;
  Progress(Listener listener, void *data) : listener(listener), data(data) {}

  bool hasListener() const { return listener != nullptr; }

  /// For the piece that takes this work from `from` to `to`, both between 0 and 1.
  Progress part(double from, double to) const {
    Progress piece = *this;
    piece.first = first + from * share;
    piece.share = (to - from) * share;
    return piece;
  }

  /// Only on the thread that the caller lent. Fails with Code::Cancelled if the work is to stop.
  Status report(double done) const {
    if (listener && listener(data, first + done * share) != 0)
      return Failure{Code::Cancelled, "the work was cancelled"};
    return ok();
  }

private:
  Listener listener = nullptr;
  void *data = nullptr;
  double first = 0, share = 1;
};

} // namespace waiops
