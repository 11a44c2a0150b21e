// A sequence of decodes on any back end: refusals, the order of calls, and conversion. Internal.
#pragma once

#include "runtime/api/BandedDecode.h"
#include "runtime/api/DeviceTensor.h"
#include "runtime/api/Model.h"

namespace waiops {

struct SessionOptions {
  std::optional<uint64_t> memoryCap;
  ExecutorOptions executor;
  Progress progress;
  bool durableState = false;
};

struct MemoryNeeds {
  uint64_t peakBytes = 0, deviceBytes = 0, workspaceBytes = 0, bands = 1;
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
  Status bindInput(size_t index, std::shared_ptr<DeviceTensor> tensor);
  Status bindOutput(size_t index, std::shared_ptr<DeviceTensor> tensor);
  Status bindWorkspace(void *data, size_t bytes);
  Status submit();
  Status wait();
  Result<Timings> profile(ProfileOptions options);

  Status resetState();
  Result<Shape> stateShape(size_t index) const;
  Status readState(size_t index, const HostBuffer &buffer);
  Status writeState(size_t index, const Shape &shape, const HostBuffer &buffer);
  Status getState(size_t index, DeviceTensor &tensor) const;
  Status setState(size_t index, const DeviceTensor &tensor);
  Result<size_t> savedStateBytes() const;
  Result<std::vector<uint8_t>> saveState() const;
  Status restoreState(std::span<const uint8_t> saved);

private:
  /// One of the two, or neither.
  struct Binding {
    HostView view;
    std::shared_ptr<DeviceTensor> tensor;

    explicit operator bool() const { return view.first || tensor; }
  };

  Session(std::shared_ptr<Model> model, const SessionOptions &options);

  static Encoding encodingOf(const fb::PortT &port) { return {port.element_bytes, port.offset}; }
  /// `Value` is an input or an output.
  template <class Value> static ValueRange boundOf(const Value &value) {
    return {value.lo, value.hi};
  }
  const fb::InputT &stateInput(size_t index) const { return *signature.inputs[stateInputs[index]]; }

  /// Results are numbered as the variant's output ports: the outputs, and then the next states.
  ValueRange resultBound(size_t number) const;
  /// Null for a state, and for an output that goes to the host.
  const DeviceTensor *resultTensor(size_t number) const;

  Status requireIdle() const;
  Status requireShapes() const;
  Status requireBindable(size_t index, size_t count, std::string_view what) const;
  Status requireSameDevice(const DeviceTensor &tensor) const;
  Status requireStateValue(size_t index) const;
  Status checkStateShape(size_t index, const Shape &shape) const;
  /// Whether the states still have the sides that were planned for.
  bool statesFitPlan() const;
  Status plan(std::span<const Shape> inputs, std::span<const int64_t> newScalars);

  /// Code::DeviceLimit past the cap, or what the device can hold.
  Status prepare(Plan sizes);
  Status prepareWhole(const Plan &sizes, const DecodeShapes &whole);

  Result<Plan> sizesOf(const Bands &bands) const;
  Status planBands(const DecodeShapes &whole, std::span<const int64_t> newScalars,
                   const Result<Plan> &wholeSizes, const Failure &tooLarge);
  Status stageWhole(size_t number, const TensorValue &value);
  /// Before any band runs, so that a tensor that does not fit the device costs no work.
  Status reserveTensor(size_t index);
  Status stageBands();
  Status runBands();

  /// A state's `init` at every element.
  HostView initialState(size_t index) const;
  Status requireFits(size_t number, const TensorValue &value) const;
  Status encodeInput(size_t number, const Shape &shape, const HostView &from, void *to) const;
  /// It stays there until a decode that runs whole, or a tensor, needs it.
  Result<TensorValue> stateOnHost(size_t index, const Shape &shape, const HostView &from) const;
  /// Is called on each value from the device before a state takes it.
  Status makeDurable(TensorValue &state) const;
  Status attachInput(size_t number, TensorValue value);
  /// The inputs and the earlier outputs must have been attached.
  Result<std::shared_ptr<DeviceMemory>> memoryForResult(size_t number, uint64_t bytes);
  Status attachOutput(size_t number);
  /// Gives every port its memory, and fills the inputs that come from the host.
  Status stage();
  Failure refuse(StrayInput stray) const;
  Status collect();
  /// Drops the values that stage() took hold of.
  void letGo();

  std::shared_ptr<Model> model;
  const fb::SignatureT &signature;
  const fb::VariantT &variant;
  SessionOptions options;
  std::vector<size_t> passedInputs, stateInputs;

  std::optional<DecodeShapes> shapes; ///< Empty unless the last reshape succeeded.
  std::vector<int64_t> scalars;
  MemoryNeeds needs;
  std::vector<Binding> boundInputs, boundOutputs;
  bool workspaceBound = false, running = false;
  std::vector<TensorValue> states; ///< Empty where a state stands at its `init`.

  // For each port.
  std::vector<TensorValue> heldInputs, heldOutputs;
  std::vector<MemoryPool> pools;
  /// With the inputs first: as firstHolders(); and there, the memory that results have been given.
  std::vector<size_t> holders;
  std::vector<std::shared_ptr<DeviceMemory>> resultMemory;
  Attachments attachments;
  std::optional<BandedDecode> banded;

  std::unique_ptr<Executor> executor; ///< Last, so that it waits before any memory goes.
};

/// Code::Usage unless `index` is below `count`.
Status checkIndex(size_t index, size_t count, std::string_view what);

} // namespace waiops
