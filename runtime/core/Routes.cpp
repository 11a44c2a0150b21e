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

} // namespace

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

Routes::Routes(const fb::VariantT &variant) : ownBuffers(variant.buffers.size()) {
  for (const auto &port : variant.inputs)
    ports.push_back(routeOfInput(variant, port->buffer));
  for (const auto &port : variant.outputs)
    ports.push_back(routeOfOutput(variant, port->buffer));
}

void Routes::clear() {
  for (Route &route : ports)
    route.taken = false;
}

bool Routes::redirect(size_t port) {
  Route &route = ports[port];
  route.taken = route.begin < route.end;
  return route.taken;
}

uint32_t Routes::resolve(size_t dispatch, uint32_t buffer) const {
  for (size_t port = 0; port < ports.size(); ++port)
    if (const Route &route = ports[port];
        route.taken && route.buffer == buffer && route.begin <= dispatch && dispatch < route.end)
      return bufferFor(port);
  return buffer;
}

} // namespace waiops
