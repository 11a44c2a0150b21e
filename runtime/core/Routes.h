// Lets kernels read an input, or write an output, where it lies and not at its port. Internal.
//
// A port shares its buffer with other tensors, so the buffer is replaced only in the dispatches
// during which it holds the port's. Ports are numbered here with the inputs first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace waiops {
namespace fb {
struct VariantT;
} // namespace fb

class Routes {
public:
  explicit Routes(const fb::VariantT &variant);

  /// The variant's own buffers, and then one for each port.
  size_t bufferCount() const { return ownBuffers + ports.size(); }
  uint32_t bufferFor(size_t port) const { return ownBuffers + port; }

  /// Sends every port back to its own buffer.
  void clear();
  /// Sends the port to bufferFor(port). False if more than its edge kernels use it.
  bool redirect(size_t port);
  /// What a dispatch is to bind in place of `buffer`.
  uint32_t resolve(size_t dispatch, uint32_t buffer) const;

private:
  struct Route {
    uint32_t buffer = 0;
    size_t begin = 0, end = 0; ///< Dispatches; none if the port cannot be redirected.
    bool taken = false;
  };

  static Route routeOfInput(const fb::VariantT &variant, uint32_t buffer);
  static Route routeOfOutput(const fb::VariantT &variant, uint32_t buffer);

  size_t ownBuffers;
  std::vector<Route> ports;
};

} // namespace waiops
