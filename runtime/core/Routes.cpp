#include "runtime/core/Routes.h"

#include "runtime/core/Bundle_generated.h"

#include <algorithm>

namespace waiops {
namespace {

bool binds(const fb::DispatchT &dispatch, uint32_t buffer, bool written) {
  return std::ranges::any_of(dispatch.bindings, [&](const fb::Binding &binding) {
    return binding.buffer() == buffer && binding.written() == written;
  });
}

size_t countNaming(const std::vector<std::unique_ptr<fb::PortT>> &ports, uint32_t buffer) {
  return std::ranges::count(ports, buffer, [](const auto &port) { return port->buffer; });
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

bool holdOneTensor(const fb::PortT &left, const fb::PortT &right) {
  return left.held && right.held && left.held->buffer == right.held->buffer &&
         left.held->begin_dispatch == right.held->begin_dispatch;
}

Routes::Route Routes::routeOfInput(const fb::VariantT &variant, uint32_t buffer) {
  if (countNaming(variant.inputs, buffer) != 1)
    return {};
  for (size_t number = 0; number < variant.dispatches.size(); ++number) {
    const fb::DispatchT &dispatch = *variant.dispatches[number];
    bool imports = dispatch.stage == fb::Stage::Import;
    if (binds(dispatch, buffer, imports))
      return {};
    if (binds(dispatch, buffer, true))
      return {buffer, 0, number};
  }
  if (countNaming(variant.outputs, buffer) != 0)
    return {};
  return {buffer, 0, variant.dispatches.size()};
}

Routes::Route Routes::routeOfOutput(const fb::VariantT &variant, uint32_t buffer) {
  if (countNaming(variant.outputs, buffer) != 1)
    return {};
  Route route;
  for (size_t number = 0; number < variant.dispatches.size(); ++number) {
    const fb::DispatchT &dispatch = *variant.dispatches[number];
    if (dispatch.stage != fb::Stage::Export || !binds(dispatch, buffer, true))
      continue;
    if (route.end != 0 || binds(dispatch, buffer, false))
      return {};
    route = {buffer, number, variant.dispatches.size()};
  }
  return route;
}

Routes::Route Routes::routeOfHeld(const fb::HeldT *held) {
  return held ? Route{held->buffer, held->begin_dispatch, held->end_dispatch} : Route{};
}

Routes::Routes(const fb::VariantT &variant) : ownBuffers(variant.buffers.size()) {
  for (const auto &port : variant.inputs)
    ports.push_back(
        {port.get(), routeOfInput(variant, port->buffer), routeOfHeld(port->held.get())});
  for (const auto &port : variant.outputs)
    ports.push_back(
        {port.get(), routeOfOutput(variant, port->buffer), routeOfHeld(port->held.get())});
}

void Routes::choose(const Attachments &attachments, bool ownBuffersOnly) {
  for (Port &port : ports)
    port = {port.declared, port.dense, port.held};
  auto port = ports.begin();
  auto takeDense = [&](const Attachment &attachment) {
    if (attachment.memory && attachment.needsNoConversion(port->declared->element_bytes))
      port->taken = port->dense;
  };
  for (const Attachment &input : attachments.inputs) {
    // What has to be rearranged anyway goes straight to the kernels' layout.
    port->skipsEdge = port->held.exists() && (input.pitch != 0 || input.placement);
    if (!ownBuffersOnly && liesAsHeld(input, *port->declared))
      port->taken = port->held;
    takeDense(input);
    ++port;
  }
  for (const Attachment &output : attachments.outputs) {
    port->skipsEdge = output.pitch != 0;
    port->isShared = port->skipsEdge && std::ranges::count(ports, port->held, &Port::taken) != 0;
    if (!ownBuffersOnly && port->skipsEdge && !port->isShared)
      port->taken = port->held;
    takeDense(output);
    ++port;
  }
}

void Routes::redirect(size_t port) { ports[port].taken = ports[port].dense; }

Destination Routes::destinationOf(size_t input, const Attachment &from) const {
  const fb::PortT &port = *ports[input].declared;
  if (!ports[input].skipsEdge)
    return {port.buffer, port.element_bytes, 0, from.addend};
  return {resolve(port.held->edge_dispatch, port.held->buffer), port.held->element_bytes,
          pitchOf(port), addendToHeld(from, port)};
}

bool Routes::skips(size_t dispatch) const {
  return std::ranges::any_of(ports, [&](const Port &port) {
    return port.skipsEdge && port.declared->held->edge_dispatch == dispatch;
  });
}

uint32_t Routes::resolve(size_t dispatch, uint32_t buffer) const {
  for (size_t port = 0; port < ports.size(); ++port)
    if (const Route &route = ports[port].taken;
        route.buffer == buffer && route.begin <= dispatch && dispatch < route.end)
      return bufferFor(port);
  return buffer;
}

} // namespace waiops
