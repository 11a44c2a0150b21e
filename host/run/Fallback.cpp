#include "host/run/Fallback.h"

#include <mutex>

namespace waiops::host {
namespace {

using SessionFactory = std::function<Result<std::unique_ptr<Session>>()>;

Status copyState(Session &from, Session &to) {
  WAIOPS_ASSIGN(std::vector<Tensor> state, from.state());
  return to.setState(std::move(state));
}

class FallbackSession : public Session {
public:
  FallbackSession(std::unique_ptr<Session> device, SessionFactory makeHost, SessionOptions options)
      : device(std::move(device)), makeHost(std::move(makeHost)), options(std::move(options)),
        holder(this->device.get()) {}

  Status submit(Frame &next) override {
    frame = &next;
    // A state that the device will not take stays with the host, whose decode then judges it.
    if (holder == host.get() && !deviceFailed && copyState(*host, *device))
      holder = device.get();
    submitted = false;
    if (holder != device.get())
      return ok();
    Status status = device->submit(next);
    submitted = static_cast<bool>(status);
    return passesToHost(status) ? ok() : status;
  }

  Status wait() override {
    if (submitted)
      if (Status status = device->wait(); !passesToHost(status))
        return status;
    if (!host) {
      WAIOPS_ASSIGN(host, makeHost());
    }
    if (holder != host.get())
      WAIOPS_TRY(copyState(*device, *host));
    holder = host.get();
    ++handed;
    return host->decode(*frame);
  }

  Result<std::vector<Tensor>> state() override { return holder->state(); }
  Status setState(std::vector<Tensor> state) override { return holder->setState(std::move(state)); }
  Result<std::optional<DeviceProfile>> profile(Frame &timed, uint32_t milliseconds) override {
    return holder->profile(timed, milliseconds);
  }
  Result<DecodeMemory> memory() const override { return holder->memory(); }
  int64_t handOffs() const override { return handed; }

private:
  /// Whether a decode is the host's after this answer from the device.
  bool passesToHost(const Status &status) {
    if (!status.failedWith(Code::DeviceFailed) || !options.onDeviceFailure)
      return status.failedWith(Code::DeviceLimit) && options.memoryCap == 0;
    deviceFailed = true;
    options.onDeviceFailure(status.failure());
    return true;
  }

  std::unique_ptr<Session> device, host;
  SessionFactory makeHost;
  SessionOptions options;
  Session *holder; ///< Whichever has the sequence's state.
  Frame *frame = nullptr;
  bool submitted = false, deviceFailed = false;
  int64_t handed = 0;
};

class FallbackModel : public Model {
public:
  FallbackModel(std::unique_ptr<Model> first, ModelFactory makeHost)
      : Model(first->interface, first->device, first->variant), first(std::move(first)),
        makeHost(std::move(makeHost)) {
    passedOver = this->first->passedOver;
  }

  Result<std::unique_ptr<Session>> createSession(const SessionOptions &options) override {
    SessionOptions onDevice = options;
    onDevice.durableState |= static_cast<bool>(options.onDeviceFailure);
    WAIOPS_ASSIGN(std::unique_ptr<Session> session, first->createSession(onDevice));
    return {std::make_unique<FallbackSession>(
        std::move(session), [this, options] { return hostSession(options); }, options)};
  }

private:
  Result<std::unique_ptr<Session>> hostSession(const SessionOptions &options) {
    std::lock_guard lock(mutex);
    if (!host) {
      WAIOPS_ASSIGN(host, makeHost());
    }
    return host->createSession(options);
  }

  std::unique_ptr<Model> first, host;
  ModelFactory makeHost;
  std::mutex mutex;
};

} // namespace

std::unique_ptr<Model> withFallback(std::unique_ptr<Model> device, ModelFactory makeHost) {
  return std::make_unique<FallbackModel>(std::move(device), std::move(makeHost));
}

} // namespace waiops::host
