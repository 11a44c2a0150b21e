#include "runtime/vulkan/Policy.h"
#include "runtime/core/File.h"
#include "runtime/vulkan/Hazards.h"
#include "runtime/vulkan/PipelineCache.h"
#include "runtime/vulkan/Quirks.h"

#include <gtest/gtest.h>

namespace waiops::vulkan {
namespace {

Capabilities gpu() {
  constexpr uint32_t kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
  constexpr uint32_t kHost =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  return {
      .type = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
      .apiVersion = VK_API_VERSION_1_3,
      .int64 = true,
      .int8 = true,
      .packedDot = true,
      .memoryModel = true,
      .fullSubgroups = true,
      .subgroupSize = 64,
      .minSubgroupSize = 32,
      .maxSubgroupSize = 64,
      .maxSubgroups = 32,
      .matrices = {{16, 8, 32}, {16, 16, 32}},
      .limits = {.maxPerStageDescriptorStorageBuffers = 8,
                 .maxComputeSharedMemorySize = 48 << 10,
                 .maxComputeWorkGroupCount = {65535, 3, 1},
                 .maxComputeWorkGroupInvocations = 1024,
                 .maxComputeWorkGroupSize = {1024, 1, 1}},
      .memory =
          {4, {{kLocal | kHost}, {kLocal}, {kHost}, {kHost | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}}},
      .queueFamilies = {{VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT},
                        {VK_QUEUE_TRANSFER_BIT},
                        {VK_QUEUE_COMPUTE_BIT}}};
}

Capabilities lavapipe(const char *version) {
  Capabilities device = gpu();
  device.type = VK_PHYSICAL_DEVICE_TYPE_CPU;
  device.driverId = VK_DRIVER_ID_MESA_LLVMPIPE;
  device.driverInfo = version;
  device.subgroupSize = device.minSubgroupSize = device.maxSubgroupSize = 8;
  device.matrices = device.matrixGranules = {{8, 8, 8}};
  return device;
}

TEST(Policy, FallsToTheTargetThatADeviceHas) {
  Capabilities device = gpu();
  EXPECT_EQ(bestNamedTarget(device).name, "vulkan-matrix");
  EXPECT_EQ(deviceLacks(device, *parseTarget("vulkan-matrix-sg8")), "subgroups of 8");
  device.matrices.pop_back();
  EXPECT_EQ(bestNamedTarget(device).name, "vulkan-dot");
  device.int64 = false;
  EXPECT_EQ(bestNamedTarget(device).name, "vulkan-base");
  EXPECT_TRUE(isUsable(device));
  device.limits.maxPerStageDescriptorStorageBuffers = 7;
  EXPECT_FALSE(isUsable(device));
  EXPECT_EQ(bestNamedTarget(lavapipe("Mesa 26.2.3")).name, "vulkan-matrix-small");
}

TEST(Policy, PrefersHardwareAndThenTheNewestSoftware) {
  EXPECT_TRUE(isPreferred(gpu(), lavapipe("Mesa 26.2.3")));
  EXPECT_TRUE(isPreferred(lavapipe("Mesa 26.10.0"), lavapipe("Mesa 26.2.3")));
  EXPECT_FALSE(isPreferred(lavapipe("Mesa 22.3.6"), lavapipe("Mesa 26.2.3")));
}

TEST(Policy, ChoosesQueuesAndMemory) {
  Capabilities device = gpu();
  EXPECT_EQ(chooseQueueFamily(device), 2);
  device.queueFamilies.pop_back();
  EXPECT_EQ(chooseQueueFamily(device), 0);
  EXPECT_EQ(chooseMemoryType(device, MemoryUse::Device), 1);
  EXPECT_EQ(chooseMemoryType(device, MemoryUse::Readback), 3);
  EXPECT_EQ(chooseMemoryType(device, MemoryUse::Upload, 0b0111), 2);
  EXPECT_EQ(chooseMemoryType(device, MemoryUse::Upload, 0b0010), std::nullopt);
}

TEST(Policy, FoldsALongGrid) {
  EXPECT_EQ(foldGrid(gpu(), 65535)->y, 1);
  EXPECT_EQ(foldGrid(gpu(), 65537)->x, 32769);
  EXPECT_EQ(foldGrid(gpu(), 3 * 65535)->y, 3);
  EXPECT_FALSE(foldGrid(gpu(), 3 * 65535 + 1));
}

TEST(Quirks, FollowTheDriverAndItsVersion) {
  Capabilities old = lavapipe("Mesa 22.3.6 (LLVM 15.0.6)"), current = lavapipe("Mesa 26.2.3");
  EXPECT_TRUE(applyQuirks(old).loopLimit);
  EXPECT_EQ(applyQuirks(current).notes, "");
  current.subgroupSize = 4;
  EXPECT_NE(applyQuirks(current).notes, "");
  EXPECT_TRUE(current.matrices.empty());
}

TEST(Hazards, OnlyAWriteConflicts) {
  using Bindings = std::vector<fb::Binding>;
  Hazards hazards;
  hazards.add(Bindings{{0, false}, {1, true}, {1, false}});
  EXPECT_FALSE(hazards.conflictsWith(Bindings{{0, false}, {2, true}}));
  EXPECT_TRUE(hazards.conflictsWith(Bindings{{0, true}}));
  EXPECT_TRUE(hazards.conflictsWith(Bindings{{1, false}}));
  hazards.clear();
  EXPECT_FALSE(hazards.conflictsWith(Bindings{{1, true}}));
}

TEST(PipelineCache, IgnoresADamagedFileAndAnotherDevices) {
  Capabilities device = gpu(), other = gpu();
  other.cacheUuid[3] = 1;
  std::string path = pipelineCachePath(WAIOPS_TEST_KERNELS "/cache", device);
  EXPECT_NE(path, pipelineCachePath(WAIOPS_TEST_KERNELS "/cache", other));
  std::vector<uint8_t> data(40);
  data[0] = 32;
  data[4] = VK_PIPELINE_CACHE_HEADER_VERSION_ONE;
  writePipelineCache(path, data);
  EXPECT_EQ(readPipelineCache(path, device), data);
  EXPECT_TRUE(readPipelineCache(path, other).empty());
  std::vector<uint8_t> file = *readFile(path);
  file[35] ^= 1;
  ASSERT_TRUE(writeFile(path, file));
  EXPECT_TRUE(readPipelineCache(path, device).empty());
}

} // namespace
} // namespace waiops::vulkan
