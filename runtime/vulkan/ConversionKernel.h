// What runtime/core/Conversion.h does on the host, as a kernel for any Vulkan device. Internal.
//
// It is made here and not by the compiler because it joins two things that no one compilation
// sees: a port, and another model's tensor or an application's buffer.
#pragma once

#include "runtime/core/Routes.h"

namespace waiops::vulkan {

/// It reads binding 0 and writes binding 1. With a check, word `port` of binding 2 is lowered to
/// the position of the first stray, and the least value allowed is passed on in its place.
struct ConversionKernel {
  std::vector<uint32_t> code, parameters;
  uint32_t bindings = 0, workgroups = 0;
};

Result<ConversionKernel> conversionOfInput(const Attachment &from, const Destination &to,
                                           size_t port);
Result<ConversionKernel> conversionFromPort(unsigned portBytes, const Attachment &to);

} // namespace waiops::vulkan
