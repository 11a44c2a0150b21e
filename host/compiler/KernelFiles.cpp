#include "host/compiler/KernelFiles.h"

#include "runtime/core/Bundle.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops::host {
namespace {

/// A dispatch may be named after a tensor, and such a name must not choose a path.
std::string fileNameOf(size_t number, std::string_view variant, std::string_view dispatch) {
  std::string digits = std::to_string(number);
  std::string name = joinText(std::string(3 - std::min<size_t>(3, digits.size()), '0'), digits, "-",
                              variant, "-", dispatch);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return !std::isalnum(letter) && letter != '-'; }, '_');
  return name.substr(0, 100) + ".spv";
}

} // namespace

Status KernelFiles::add(std::span<const uint8_t> bundle) {
  WAIOPS_ASSIGN(fb::BundleT contents, openBundle(bundle));
  WAIOPS_TRY(files.addFolder(folder));
  for (const auto &variant : contents.variants) {
    if (!variant->machine_code.empty())
      return Failure{Code::Usage,
                     variant->name + " is native code, not SPIR-V; give --emit-bundle"};
    std::vector<std::string> names(variant->kernels.size(), "probe");
    for (const auto &dispatch : variant->dispatches)
      names[dispatch->kernel] = dispatch->name;
    for (size_t index = 0; index < names.size(); ++index) {
      const std::vector<uint32_t> &words = variant->kernels[index]->code;
      std::span code(reinterpret_cast<const uint8_t *>(words.data()),
                     std::span(words).size_bytes());
      if (hashes.insert(sha256(code)).second)
        WAIOPS_TRY(
            files.add(folder + "/" + fileNameOf(hashes.size() - 1, variant->name, names[index]),
                      asText(code)));
    }
  }
  return ok();
}

} // namespace waiops::host
