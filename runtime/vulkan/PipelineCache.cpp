#include "runtime/vulkan/PipelineCache.h"

#include "runtime/core/CacheFolder.h"
#include "runtime/core/Digest.h"
#include "runtime/core/Text.h"

#include <cstring>
#include <filesystem>

namespace waiops::vulkan {
namespace {

/// A driver never drops an entry, so a file that has grown past this is begun afresh.
constexpr uint64_t kMaxCacheBytes = 64 << 20;

} // namespace

std::string pipelineCachePath(const std::string &directory, const Capabilities &device) {
  Sha256 hash;
  hash.add(joinText(device.vendorId, " ", device.deviceId, " ", device.driverId, " ",
                    device.driverVersion, " ", device.driverInfo));
  hash.add(device.cacheUuid);
  return CacheFolder(directory).pathOf(CacheFolder::pipelinesName(hash.finish().substr(0, 32)));
}

std::vector<uint8_t> readPipelineCache(const std::string &path, const Capabilities &device) {
  std::filesystem::path file = path;
  auto data = CacheFolder(file.parent_path()).find(file.filename(), kMaxCacheBytes);
  VkPipelineCacheHeaderVersionOne expected{sizeof expected, VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                           device.vendorId, device.deviceId};
  std::ranges::copy(device.cacheUuid, expected.pipelineCacheUUID);
  if (!data || data->size() < sizeof expected ||
      std::memcmp(data->data(), &expected, sizeof expected) != 0)
    return {};
  return std::move(*data);
}

void writePipelineCache(const std::string &path, std::vector<uint8_t> data) {
  std::filesystem::path file = path;
  (void)CacheFolder(file.parent_path()).store(file.filename(), std::move(data));
}

} // namespace waiops::vulkan
