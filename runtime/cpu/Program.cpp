#include "runtime/cpu/Program.h"

#include "runtime/core/Text.h"
#include "runtime/cpu/Executor.h"

#include <numeric>

namespace waiops::cpu {
namespace {

using KernelFunction = void (*)(uint8_t *const *bindings, const uint32_t *parameters,
                                uint32_t workgroup, uint8_t *scratch);

constexpr uint64_t kCacheLineBytes = 64;

/// How many threads would each have more to do than it takes to wake one.
uint32_t usefulThreads(const PlannedDispatch &planned) {
  constexpr uint64_t kLeastBytes = 16 << 10, kLeastMultiplyAdds = 1 << 20;
  uint64_t shares = planned.bytesMoved / kLeastBytes + planned.multiplyAdds / kLeastMultiplyAdds;
  return uint32_t(std::clamp<uint64_t>(shares, 1, planned.workgroups));
}

Status resize(Pages &pages, uint64_t bytes, bool exactly) {
  if (pages.size() == bytes || (pages.size() > bytes && !exactly))
    return ok();
  pages = {};
  WAIOPS_ASSIGN(pages, Pages::allocate(bytes));
  return ok();
}

} // namespace

Status MemoryLimits::checkBuffer(uint64_t bytes) const {
  if (bytes > bufferBytes)
    return Failure{Code::DeviceLimit,
                   joinText("a buffer needs ", bytes, " bytes, and the most is ", bufferBytes)};
  return ok();
}

uint64_t Workspace::bytesInOnePiece(const Plan &plan) const {
  uint64_t total = seats * seatBytes;
  for (uint64_t bytes : plan.bufferBytes)
    total += roundUp(bytes, kWorkspaceAlignment);
  return total;
}

void Workspace::placeInOnePiece(const Plan &plan, uint8_t *first) {
  for (size_t number = 0; number < plan.bufferBytes.size(); ++number)
    if (plan.bufferBytes[number] != 0) {
      buffers[number] = first;
      first += roundUp(plan.bufferBytes[number], kWorkspaceAlignment);
    }
  scratch = first;
}

Status Program::load() {
  WAIOPS_ASSIGN(code, Pages::mapCode(variant.machine_code));
  WAIOPS_ASSIGN(Plan plan, planInitialisers(bundle, variant, pool.threads()));
  shared.buffers.resize(variant.buffers.size());
  WAIOPS_TRY(fit(shared, plan, true));
  for (size_t number = 0; number < variant.buffers.size(); ++number) {
    if (variant.buffers[number]->kind == fb::BufferKind::Source)
      std::ranges::copy(bundle.source, shared.buffers[number]);
    else if (variant.buffers[number]->kind == fb::BufferKind::Constants)
      std::ranges::copy(variant.constants, shared.buffers[number]);
  }
  Pulse unheard({}, plan.dispatches);
  for (const PlannedDispatch &planned : plan.dispatches)
    run(planned, shared, unheard);

  // What only the initialisers read is done with.
  std::vector<bool> needed(variant.buffers.size());
  for (const auto &dispatch : variant.dispatches)
    for (const fb::Binding &binding : dispatch->bindings)
      if (dispatch->stage != fb::Stage::Initialise)
        needed[binding.buffer()] = true;
  for (size_t number = 0; number < needed.size(); ++number) {
    if (!needed[number])
      shared.owned[number] = {};
    shared.buffers[number] = shared.owned[number].data();
    resident += shared.owned[number].size();
  }
  return ok();
}

Result<std::unique_ptr<waiops::Executor>> Program::createExecutor(const ExecutorOptions &options) {
  return std::unique_ptr<waiops::Executor>(std::make_unique<Executor>(*this, options));
}

Status Program::measure(Workspace &space, const Plan &plan) const {
  uint64_t seatBytes = 0, seats = 0;
  for (const PlannedDispatch &planned : plan.dispatches) {
    uint64_t bytes = variant.kernels[dispatchOf(planned).kernel]->scratch_bytes;
    seatBytes = std::max(seatBytes, roundUp(bytes, kCacheLineBytes));
    seats = std::max<uint64_t>(seats, std::min(usefulThreads(planned), pool.threads()));
  }
  // The system lends pages that it does not have, and kills the process that then touches them.
  uint64_t total =
      std::reduce(plan.bufferBytes.begin(), plan.bufferBytes.end(), resident + seats * seatBytes);
  if (total > limits.totalBytes)
    return Failure{Code::DeviceLimit, joinText("the decode needs ", total,
                                               " bytes, and the host has ", limits.totalBytes)};
  for (uint64_t bytes : plan.bufferBytes)
    WAIOPS_TRY(limits.checkBuffer(bytes));
  space.buffers = shared.buffers;
  space.seatBytes = seatBytes;
  space.seats = seats;
  return ok();
}

Status Program::fit(Workspace &space, const Plan &plan, bool frugal) const {
  WAIOPS_TRY(measure(space, plan));
  space.owned.resize(variant.buffers.size());
  for (size_t number = 0; number < variant.buffers.size(); ++number)
    if (plan.bufferBytes[number] != 0) {
      WAIOPS_TRY(resize(space.owned[number], plan.bufferBytes[number], frugal));
      space.buffers[number] = space.owned[number].data();
    }
  WAIOPS_TRY(resize(space.ownedScratch, space.seats * space.seatBytes, frugal));
  space.scratch = space.ownedScratch.data();
  return ok();
}

void Program::run(const PlannedDispatch &planned, const Workspace &space, Pulse &pulse,
                  const Routes *routes) const {
  const fb::DispatchT &dispatch = dispatchOf(planned);
  std::array<uint8_t *, kMaxBindings> bindings{};
  for (size_t index = 0; index < dispatch.bindings.size(); ++index) {
    uint32_t buffer = dispatch.bindings[index].buffer();
    bindings[index] = space.buffers[routes ? routes->resolve(planned.number, buffer) : buffer];
  }
  auto kernel =
      reinterpret_cast<KernelFunction>(code.data() + variant.kernels[dispatch.kernel]->entry);
  // The sanitisers look for a signature ahead of a function, and generated code has none.
  auto call = [&](uint32_t workgroup, uint32_t seat) __attribute__((no_sanitize("undefined"))) {
    if (pulse.isCancelled())
      return;
    kernel(bindings.data(), planned.parameters.data(), workgroup,
           space.scratch + seat * space.seatBytes);
    if (seat == 0)
      pulse.beat(planned, workgroup);
  };
  // By reference, or std::function would allocate room for it.
  pool.run(planned.workgroups, usefulThreads(planned), std::ref(call));
  pulse.pass(planned);
}

} // namespace waiops::cpu
