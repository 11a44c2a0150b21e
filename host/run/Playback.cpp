#include "host/run/Playback.h"

#include <array>

namespace waiops::host {

Result<int64_t> Playback::run(Model &model, const SessionOptions &options) const {
  // Without state, frames are independent, so a second session can transfer while the first
  // computes. It needs working memory of its own, which a cap does not allow for.
  bool overlap = frames > 1 && model.interface.states.empty() && options.memoryCap == 0;
  std::array<Frame, 2> slots;
  std::vector<std::unique_ptr<Session>> sessions(overlap ? 2 : 1);
  for (std::unique_ptr<Session> &session : sessions) {
    WAIOPS_ASSIGN(session, model.createSession(options));
  }

  auto frameAt = [&](size_t index) -> Frame & { return slots[index % slots.size()]; };
  auto sessionAt = [&](size_t index) -> Session & { return *sessions[index % sessions.size()]; };
  auto explained = [&](size_t index, Status status) -> Status {
    return status ? status : explain(index, frameAt(index), status.failure());
  };
  auto submit = [&](size_t index) {
    return explained(index, sessionAt(index).submit(frameAt(index)));
  };

  WAIOPS_TRY(read(0, frameAt(0)));
  WAIOPS_TRY(submit(0));
  for (size_t index = 0; index < frames; ++index) {
    // The next frame's failure waits its turn, so that what is reported never depends on overlap.
    bool more = index + 1 < frames;
    Status next = more ? read(index + 1, frameAt(index + 1)) : ok();
    if (more && next && overlap)
      next = submit(index + 1);
    WAIOPS_TRY(explained(index, sessionAt(index).wait()));
    if (more && next && !overlap)
      next = submit(index + 1);
    WAIOPS_TRY(take(index, frameAt(index)));
    if (!next)
      return next.failure();
  }

  int64_t handOffs = 0;
  for (const std::unique_ptr<Session> &session : sessions)
    handOffs += session->handOffs();
  return handOffs;
}

} // namespace waiops::host
