// Lets kernels read an input, or write an output, where it lies and not at its port. Internal.
//
// A dense tensor can take the place of its port's buffer. One that is laid out as the kernels hold
// it takes the place of theirs, and its import or export is left out. Tensors share buffers, so one
// is replaced only in the dispatches during which it holds that tensor.
//
// Ports are numbered here with the inputs first.
#pragma once

#include "runtime/core/DeviceMemory.h"

#include <functional>
#include <vector>

namespace waiops {
namespace fb {
struct HeldT;
struct PortT;
struct VariantT;
} // namespace fb

/// How an input that is converted is to end up.
struct Destination {
  uint32_t buffer = 0; ///< As Routes::resolve() gives it.
  unsigned bytes = 0;
  int64_t pitch = 0;   ///< As an Attachment's.
  uint64_t addend = 0; ///< What an element gains on its way there, modulo 2^64.
};

/// As an Attachment's, or 0 if the bundle does not say how the kernels hold the port's tensor.
int64_t pitchOf(const fb::PortT &port);
/// Whether the kernels can read this input as it is.
bool liesAsHeld(const Attachment &input, const fb::PortT &port);
/// For each port, the first whose tensor the kernels hold in the same place: often itself.
std::vector<size_t> firstHolders(const fb::VariantT &variant);

class Routes {
public:
  explicit Routes(const fb::VariantT &variant);

  /// The variant's own buffers, and then one for each port.
  size_t bufferCount() const { return ownBuffers + ports.size(); }
  uint32_t bufferFor(size_t port) const { return ownBuffers + port; }

  /// Gives each attached memory its shortest way. With `ownBuffersOnly`, the Compute stage is to
  /// find the inputs in the variant's own buffers. A port with no attached memory for which
  /// `redirects` is true goes to bufferFor(port) too, unless more than its edge kernel uses it.
  void choose(const Attachments &attachments, bool ownBuffersOnly,
              const std::function<bool(size_t port)> &redirects = {});

  /// Whether bufferFor(port) must be given the port's memory.
  bool isRedirected(size_t port) const { return ports[port].taken.exists(); }
  /// Whether the tensor must be copied or converted, in or out.
  bool needsMoving(size_t port) const { return !isRedirected(port) && !ports[port].isShared; }
  Destination destinationOf(size_t input, const Attachment &from) const;

  bool skips(size_t dispatch) const { return skipped[dispatch]; }
  /// What a dispatch is to bind in place of `buffer`.
  uint32_t resolve(size_t dispatch, uint32_t buffer) const;

private:
  struct Route {
    uint32_t buffer = 0;
    size_t begin = 0, end = 0; ///< Dispatches.

    bool exists() const { return begin < end; }
  };

  struct Port {
    const fb::PortT *declared;
    size_t firstHolder;
    Route dense, held, taken;
    bool skipsEdge = false;
    bool isShared = false;  ///< An output whose tensor already has its memory, from another port.
    bool hasMemory = false; ///< Of a first holder: some port has taken the tensor's held route.
  };

  /// Where a redirected port's route starts.
  std::pair<uint32_t, size_t> startOf(size_t port) const {
    return {ports[port].taken.buffer, ports[port].taken.begin};
  }

  size_t ownBuffers;
  std::vector<Port> ports;
  std::vector<size_t> redirected; ///< Ports, in the order of startOf().
  std::vector<bool> skipped;      ///< For each dispatch.
};

} // namespace waiops
