// A bundle on a device. Every decode of one goes through the C API, and through this file.
// Internal.
#pragma once

#include "host/run/Device.h"
#include "host/run/Model.h"

struct waiops_bundle;

namespace waiops::host {

class OpenBundle {
public:
  static Result<OpenBundle> open(std::span<const uint8_t> bytes);

  const Interface &interface() const { return signature; }
  /// The graph in its packed spelling. It lasts as long as any copy of this bundle.
  std::string_view source() const;
  /// Best first.
  std::vector<std::string> variants() const;

  /// Takes the best variant that the device can run, or only the one that is named.
  Result<std::unique_ptr<Model>> load(const Device &device, const std::string &variant) const;

private:
  OpenBundle(std::shared_ptr<waiops_bundle> handle, Interface signature)
      : handle(std::move(handle)), signature(std::move(signature)) {}

  std::shared_ptr<waiops_bundle> handle;
  Interface signature;
};

} // namespace waiops::host
