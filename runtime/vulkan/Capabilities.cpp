#include "runtime/vulkan/Capabilities.h"

// The driver fills these structs, whose enumerations start out as 0.
// NOLINTBEGIN(bugprone-invalid-enum-default-initialization)
namespace waiops::vulkan {
namespace {

using Extensions = std::span<const VkExtensionProperties>;

template <class Listed> bool isSignedByteProduct(const Listed &listed) {
  return listed.AType == VK_COMPONENT_TYPE_SINT8_KHR &&
         listed.BType == VK_COMPONENT_TYPE_SINT8_KHR &&
         listed.CType == VK_COMPONENT_TYPE_SINT32_KHR &&
         listed.ResultType == VK_COMPONENT_TYPE_SINT32_KHR && !listed.saturatingAccumulation &&
         listed.scope == VK_SCOPE_SUBGROUP_KHR;
}

MatrixShape shapeOf(uint32_t rows, uint32_t columns, uint32_t depth) {
  return {static_cast<int>(rows), static_cast<int>(columns), static_cast<int>(depth)};
}

void readMatrices(const InstanceFunctions &vk, VkPhysicalDevice device, Capabilities &out) {
  auto list = [&](uint32_t *count, auto *items) {
    return vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR(device, count, items);
  };
  for (const auto &listed : enumerate<VkCooperativeMatrixPropertiesKHR>(
           list, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR}))
    if (isSignedByteProduct(listed))
      out.matrices.push_back(shapeOf(listed.MSize, listed.NSize, listed.KSize));
}

void readMatrixGranules(const InstanceFunctions &vk, VkPhysicalDevice device, Capabilities &out) {
  auto list = [&](uint32_t *count, auto *items) {
    return vk.GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV(device, count,
                                                                               items);
  };
  for (const auto &listed : enumerate<VkCooperativeMatrixFlexibleDimensionsPropertiesNV>(
           list, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV}))
    if (isSignedByteProduct(listed) && listed.MGranularity && listed.NGranularity &&
        listed.KGranularity)
      out.matrixGranules.push_back(
          shapeOf(listed.MGranularity, listed.NGranularity, listed.KGranularity));
}

void readProperties(const InstanceFunctions &vk, VkPhysicalDevice device, Extensions extensions,
                    Capabilities &out) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceMaintenance3Properties allocation{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCorePropertiesAMD amd{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD};
  chain(all, subgroups);
  chain(all, allocation);
  if (out.apiVersion >= VK_API_VERSION_1_2)
    chain(all, driver);
  if (out.apiVersion >= VK_API_VERSION_1_3)
    chain(all, v13);
  if (hasExtension(extensions, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME))
    chain(all, nvidia);
  if (hasExtension(extensions, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME))
    chain(all, amd);
  vk.GetPhysicalDeviceProperties2(device, &all);

  out.driverId = driver.driverID;
  out.driverName = driver.driverName;
  out.driverInfo = driver.driverInfo;
  out.maxAllocationBytes = allocation.maxMemoryAllocationSize;
  out.subgroupSize = subgroups.subgroupSize;
  out.minSubgroupSize = v13.minSubgroupSize;
  out.maxSubgroupSize = v13.maxSubgroupSize;
  out.maxSubgroups = v13.maxComputeWorkgroupSubgroups;
  out.fullSubgroups = v13.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT;
  out.computeUnits =
      std::max(nvidia.shaderSMCount, amd.shaderEngineCount * amd.shaderArraysPerEngineCount *
                                         amd.computeUnitsPerShaderArray);
}

void readFeatures(const InstanceFunctions &vk, VkPhysicalDevice device, Extensions extensions,
                  Capabilities &out) {
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV flexible{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR};
  chain(all, v12);
  chain(all, v13);
  if (hasExtension(extensions, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME))
    chain(all, matrix);
  if (hasExtension(extensions, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME))
    chain(all, flexible);
  if (hasExtension(extensions, VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME))
    chain(all, statistics);
  vk.GetPhysicalDeviceFeatures2(device, &all);

  out.int64 = all.features.shaderInt64;
  out.int8 = v12.shaderInt8;
  out.packedDot = v13.shaderIntegerDotProduct;
  out.memoryModel = v12.vulkanMemoryModel && v12.vulkanMemoryModelDeviceScope;
  out.fullSubgroups = out.fullSubgroups && v13.subgroupSizeControl && v13.computeFullSubgroups;
  out.pipelineStatistics = statistics.pipelineExecutableInfo;
  if (matrix.cooperativeMatrix && vk.GetPhysicalDeviceCooperativeMatrixPropertiesKHR)
    readMatrices(vk, device, out);
  // Only so that a software driver can run the kernels of GPUs, which list the shapes that suit
  // them.
  if (out.isSoftware() && flexible.cooperativeMatrixFlexibleDimensions &&
      vk.GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV)
    readMatrixGranules(vk, device, out);
}

} // namespace

Capabilities readCapabilities(const InstanceFunctions &vk, VkPhysicalDevice device,
                              uint32_t mostApiVersion) {
  VkPhysicalDeviceProperties properties;
  vk.GetPhysicalDeviceProperties(device, &properties);
  Capabilities out{.name = properties.deviceName,
                   .type = properties.deviceType,
                   .apiVersion = std::min(properties.apiVersion, mostApiVersion),
                   .vendorId = properties.vendorID,
                   .deviceId = properties.deviceID,
                   .driverVersion = properties.driverVersion,
                   .cacheUuid = std::to_array(properties.pipelineCacheUUID),
                   .limits = properties.limits};
  if (out.apiVersion < VK_API_VERSION_1_1)
    return out;

  vk.GetPhysicalDeviceMemoryProperties(device, &out.memory);
  out.queueFamilies = enumerate<VkQueueFamilyProperties>([&](uint32_t *count, auto *items) {
    vk.GetPhysicalDeviceQueueFamilyProperties(device, count, items);
    return VK_SUCCESS;
  });
  auto extensions = enumerate<VkExtensionProperties>([&](uint32_t *count, auto *items) {
    return vk.EnumerateDeviceExtensionProperties(device, nullptr, count, items);
  });
  out.portabilitySubset = hasExtension(extensions, "VK_KHR_portability_subset");
  readProperties(vk, device, extensions, out);
  if (out.apiVersion >= VK_API_VERSION_1_3)
    readFeatures(vk, device, extensions, out);
  return out;
}

} // namespace waiops::vulkan
// NOLINTEND(bugprone-invalid-enum-default-initialization)
