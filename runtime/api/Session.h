// A sequence of decodes on any back end: refusals, the order of calls, and conversion. Internal.
#pragma once

#include "runtime/api/Model.h"
#include "runtime/core/Conversion.h"

namespace waiops {

struct SessionOptions {
  std::optional<uint64_t> memoryCap;
  ExecutorOptions executor;
};

struct MemoryNeeds {
  uint64_t peakBytes = 0, deviceBytes = 0;
};

/// runtime/include/waiops.h says what each call does.
class Session {
public:
  static Result<std::unique_ptr<Session>> create(std::shared_ptr<Model> model,
                                                 SessionOptions options);

  Status reshape(std::span<const Shape> inputs, std::span<const int64_t> scalars);
  Result<Shape> outputShape(size_t index) const;
  Result<MemoryNeeds> memory() const;

  Status bindInput(size_t index, const HostBuffer &buffer);
  Status bindOutput(size_t index, const HostBuffer &buffer);
  Status submit();
  Status wait();
  Result<Timings> profile(const ProfileOptions &options);

  Status resetState();
  Result<Shape> stateShape(size_t index) const;
  Status readState(size_t index, const HostBuffer &buffer);
  Status writeState(size_t index, const Shape &shape, const HostBuffer &buffer);

private:
  Session(std::shared_ptr<Model> model, std::optional<uint64_t> memoryCap);

  Status requireIdle() const;
  Status requireShapes() const;
  /// Whether the states still have the sides that were planned for.
  bool statesFitPlan() const;
  Status plan(std::span<const Shape> inputs, std::span<const int64_t> newScalars);
  Status stageInputs();
  Status encodeInput(size_t number, const Shape &shape, const HostView &from, void *to) const;
  Status uploadState(size_t index, const Shape &shape, const HostView &from);

  std::shared_ptr<Model> model;
  const fb::SignatureT &signature;
  const fb::VariantT &variant;
  std::optional<uint64_t> memoryCap;
  std::vector<size_t> passedInputs, stateInputs;
  std::unique_ptr<Executor> executor;

  std::optional<DecodeShapes> shapes; ///< Empty unless the last reshape succeeded.
  std::vector<int64_t> scalars;
  MemoryNeeds needs;
  std::vector<HostView> boundInputs, boundOutputs;
  std::vector<std::optional<Shape>> stateShapes; ///< Empty where a state stands at its `init`.
  bool running = false;
};

/// Code::Usage unless `index` is below `count`.
Status checkIndex(size_t index, size_t count, std::string_view what);

} // namespace waiops
