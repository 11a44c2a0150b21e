#include "runtime/core/Routes.h"

#include "runtime/core/Bundle_generated.h"

#include <algorithm>
#include <map>

namespace waiops {
namespace {

bool binds(const fb::DispatchT &dispatch, uint32_t buffer, bool written) {
  return std::ranges::any_of(dispatch.bindings, [&](const fb::Binding &binding) {
    return binding.buffer() == buffer && binding.written() == written;
  });
}

/// How the ports and the dispatches use one buffer.
struct Use {
  size_t inputs = 0, outputs = 0; ///< Ports that name it.
  /// The first dispatch that does more with it than an import's reading, and whether that one ends
  /// an input's stay, by only writing it after the imports.
  std::optional<size_t> firstOther;
  bool isOverwritten = false;
  /// Exports that write it: how many, the last, and whether one reads it too.
  size_t exports = 0, lastExport = 0;
  bool isReadByItsExport = false;
};

std::vector<Use> usesOf(const fb::VariantT &variant) {
  std::vector<Use> uses(variant.buffers.size());
  for (const auto &port : variant.inputs)
    ++uses[port->buffer].inputs;
  for (const auto &port : variant.outputs)
    ++uses[port->buffer].outputs;
  for (size_t number = 0; number < variant.dispatches.size(); ++number) {
    const fb::DispatchT &dispatch = *variant.dispatches[number];
    bool imports = dispatch.stage == fb::Stage::Import;
    for (const fb::Binding &binding : dispatch.bindings) {
      Use &use = uses[binding.buffer()];
      bool reads = binds(dispatch, binding.buffer(), false);
      if (!use.firstOther && (!imports || binding.written())) {
        use.firstOther = number;
        use.isOverwritten = !imports && !reads;
      }
      if (dispatch.stage == fb::Stage::Export && binding.written()) {
        ++use.exports;
        use.lastExport = number;
        use.isReadByItsExport |= reads;
      }
    }
  }
  return uses;
}

/// Past the import, if the port's fb::Held lets it be left out.
uint64_t addendToHeld(const Attachment &input, const fb::PortT &port) {
  return input.addend + static_cast<uint64_t>(port.offset) -
         static_cast<uint64_t>(port.held->offset);
}

} // namespace

int64_t pitchOf(const fb::PortT &port) {
  return port.held ? port.held->pixel_bytes / port.held->element_bytes : 0;
}

bool liesAsHeld(const Attachment &input, const fb::PortT &port) {
  return port.held && input.pitch == pitchOf(port) && !input.check &&
         input.type.bytes == port.held->element_bytes && addendToHeld(input, port) == 0;
}

std::vector<size_t> firstHolders(const fb::VariantT &variant) {
  std::map<std::pair<uint32_t, uint32_t>, size_t> firstAt;
  std::vector<size_t> holders;
  for (const auto *ports : {&variant.inputs, &variant.outputs})
    for (const auto &port : *ports) {
      size_t first = holders.size();
      if (const fb::HeldT *held = port->held.get())
        first = firstAt.try_emplace({held->buffer, held->begin_dispatch}, first).first->second;
      holders.push_back(first);
    }
  return holders;
}

Routes::Routes(const fb::VariantT &variant)
    : ownBuffers(variant.buffers.size()), skipped(variant.dispatches.size()) {
  std::vector<Use> uses = usesOf(variant);
  std::vector<size_t> holders = firstHolders(variant);
  auto add = [&](const fb::PortT &port, bool isRoutable, size_t begin, size_t end) {
    const fb::HeldT *held = port.held.get();
    ports.push_back(
        {&port, holders[ports.size()], isRoutable ? Route{port.buffer, begin, end} : Route{},
         held ? Route{held->buffer, held->begin_dispatch, held->end_dispatch} : Route{}});
  };
  size_t end = variant.dispatches.size();
  for (const auto &port : variant.inputs) {
    const Use &use = uses[port->buffer];
    add(*port, use.inputs == 1 && (use.firstOther ? use.isOverwritten : use.outputs == 0), 0,
        use.firstOther.value_or(end));
  }
  for (const auto &port : variant.outputs) {
    const Use &use = uses[port->buffer];
    add(*port, use.outputs == 1 && use.exports == 1 && !use.isReadByItsExport, use.lastExport, end);
  }
  redirected.reserve(ports.size());
}

void Routes::choose(const Attachments &attachments, bool ownBuffersOnly,
                    const std::function<bool(size_t)> &redirects) {
  redirected.clear();
  skipped.assign(skipped.size(), false);
  size_t inputs = attachments.inputs.size();
  for (size_t number = 0; number < ports.size(); ++number) {
    Port &port = ports[number];
    port = {port.declared, port.firstHolder, port.dense, port.held};
    bool isInput = number < inputs, &hasMemory = ports[port.firstHolder].hasMemory;
    const Attachment &tensor =
        isInput ? attachments.inputs[number] : attachments.outputs[number - inputs];

    // An input that has to be rearranged anyway goes straight to the kernels' layout.
    port.skipsEdge = port.held.exists() && (tensor.pitch != 0 || (isInput && tensor.placement));
    port.isShared = !isInput && port.skipsEdge && hasMemory;
    bool isInPlace = isInput ? liesAsHeld(tensor, *port.declared) : port.skipsEdge && !hasMemory;
    if (isInPlace && !ownBuffersOnly) {
      port.taken = port.held;
      hasMemory = true;
    } else if (tensor.memory ? tensor.needsNoConversion(port.declared->element_bytes)
                             : redirects && redirects(number)) {
      port.taken = port.dense;
    }

    if (port.skipsEdge)
      skipped[port.declared->held->edge_dispatch] = true;
    if (port.taken.exists())
      redirected.push_back(number);
  }
  std::ranges::sort(redirected, {}, [&](size_t port) { return startOf(port); });
}

Destination Routes::destinationOf(size_t input, const Attachment &from) const {
  const fb::PortT &port = *ports[input].declared;
  if (!ports[input].skipsEdge)
    return {port.buffer, port.element_bytes, 0, from.addend};
  return {resolve(port.held->edge_dispatch, port.held->buffer), port.held->element_bytes,
          pitchOf(port), addendToHeld(from, port)};
}

uint32_t Routes::resolve(size_t dispatch, uint32_t buffer) const {
  // A buffer holds one tensor at a time, so only the latest route to have started can apply.
  auto after = std::ranges::upper_bound(redirected, std::pair(buffer, dispatch), {},
                                        [&](size_t port) { return startOf(port); });
  if (after == redirected.begin())
    return buffer;
  size_t port = *std::prev(after);
  const Route &route = ports[port].taken;
  return route.buffer == buffer && dispatch < route.end ? bufferFor(port) : buffer;
}

} // namespace waiops
