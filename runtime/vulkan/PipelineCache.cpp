#include "runtime/vulkan/PipelineCache.h"

#include "runtime/core/Checksum.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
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
  return joinText(directory, "/pipelines-", hash.finish().substr(0, 32), ".bin");
}

std::vector<uint8_t> readPipelineCache(const std::string &path, const Capabilities &device) {
  auto file = readFile(path, kMaxCacheBytes);
  auto data = file ? checkedPayload(*file) : std::nullopt;
  VkPipelineCacheHeaderVersionOne expected{sizeof expected, VK_PIPELINE_CACHE_HEADER_VERSION_ONE,
                                           device.vendorId, device.deviceId};
  std::ranges::copy(device.cacheUuid, expected.pipelineCacheUUID);
  if (!data || data->size() < sizeof expected ||
      std::memcmp(data->data(), &expected, sizeof expected) != 0)
    return {};
  return {data->begin(), data->end()};
}

void writePipelineCache(const std::string &path, std::vector<uint8_t> data) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  appendChecksum(data);
  (void)writeFile(path, data);
}

} // namespace waiops::vulkan
