#include "runtime/vulkan/Pipelines.h"

#include "runtime/core/Digest.h"
#include "runtime/core/HostLimits.h"
#include "runtime/core/Text.h"
#include "runtime/vulkan/LoopGuard.h"
#include "runtime/vulkan/PipelineCache.h"

#include <future>

namespace waiops::vulkan {
namespace {

/// A pipeline that no model uses is kept until this many other kernels have been looked up.
constexpr uint64_t kUsesRemembered = 2048;

/// What NVIDIA's, AMD's and Mesa's drivers call each figure.
constexpr std::pair<std::string_view, int64_t KernelStatistics::*> kStatisticNames[] = {
    {"Register Count", &KernelStatistics::registers},
    {"VGPRs", &KernelStatistics::registers},
    {"numUsedVgprs", &KernelStatistics::registers},
    {"Local Memory Size", &KernelStatistics::spillBytes},
    {"Stack Size", &KernelStatistics::spillBytes},
    {"Scratch size", &KernelStatistics::spillBytes},
    {"Scratch Memory Size", &KernelStatistics::spillBytes},
    {"scratchMemUsageInBytes", &KernelStatistics::spillBytes},
    {"Shared Memory Size", &KernelStatistics::sharedBytes},
    {"LDS size", &KernelStatistics::sharedBytes},
    {"Workgroup Memory Size", &KernelStatistics::sharedBytes},
    {"ldsUsageSizeInBytes", &KernelStatistics::sharedBytes},
    {"Binary Size", &KernelStatistics::codeBytes},
    {"Code size", &KernelStatistics::codeBytes},
};

} // namespace

Status Pipelines::open(const std::string &cacheDirectory) {
  for (uint32_t bindings = 0; bindings <= kMaxBindings; ++bindings)
    WAIOPS_TRY(createLayout(bindings + device.quirks.loopLimit));
  if (cacheDirectory.empty())
    return ok();

  cachePath = pipelineCachePath(cacheDirectory, device.capabilities);
  std::vector<uint8_t> data = readPipelineCache(cachePath, device.capabilities);
  cacheBytesRead = data.size();
  VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                 .initialDataSize = data.size(),
                                 .pInitialData = data.data()};
  if (auto created = device.create(device.vk.CreatePipelineCache, device.vk.DestroyPipelineCache,
                                   info, "creating a pipeline cache"))
    cache = std::move(*created);
  return ok();
}

Pipelines::~Pipelines() {
  size_t bytes = 0;
  auto getData = [&](void *data) {
    return device.vk.GetPipelineCacheData(device.handle, cache.get(), &bytes, data) == VK_SUCCESS;
  };
  if (!cache || !getData(nullptr) || bytes == cacheBytesRead)
    return;
  try {
    std::vector<uint8_t> data(bytes);
    if (!getData(data.data()))
      return;
    data.resize(bytes);
    writePipelineCache(cachePath, std::move(data));
  } catch (const std::bad_alloc &) {
    return; // The cache saves only time.
  }
}

Status Pipelines::createLayout(uint32_t count) {
  const DeviceFunctions &vk = device.vk;
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (uint32_t binding = 0; binding < count; ++binding)
    bindings.push_back(
        {binding, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  VkDescriptorSetLayoutCreateInfo setInfo{.sType =
                                              VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                          .bindingCount = static_cast<uint32_t>(bindings.size()),
                                          .pBindings = bindings.data()};
  Layout &layout = layouts.emplace_back();
  WAIOPS_ASSIGN(layout.set,
                device.create(vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout, setInfo,
                              "creating a layout"));

  VkDescriptorSetLayout set = layout.set.get();
  VkPushConstantRange parameters{VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                 sizeof(PlannedDispatch::parameters)};
  VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                  .setLayoutCount = 1,
                                  .pSetLayouts = &set,
                                  .pushConstantRangeCount = 1,
                                  .pPushConstantRanges = &parameters};
  WAIOPS_ASSIGN(layout.pipeline, device.create(vk.CreatePipelineLayout, vk.DestroyPipelineLayout,
                                               info, "creating a layout"));
  return ok();
}

std::shared_ptr<Pipeline> Pipelines::find(const fb::KernelT &kernel, size_t bindings) {
  std::span code(reinterpret_cast<const uint8_t *>(kernel.code.data()),
                 kernel.code.size() * sizeof(uint32_t));
  std::string key = joinText(sha256(code), " ", kernel.subgroup_size, " ", bindings);

  std::scoped_lock lock(mutex);
  if (++uses % (kUsesRemembered / 8) == 0)
    forgetOldest();
  auto found = known.find(key);
  if (found == known.end()) {
    auto pipeline = std::make_shared<Pipeline>();
    pipeline->layout = &layouts[bindings];
    pipeline->kernel = kernel;
    found = known.emplace(std::move(key), std::move(pipeline)).first;
  }
  found->second->lastUse = uses;
  return found->second;
}

void Pipelines::forgetOldest() {
  std::erase_if(known, [&](const auto &entry) {
    return entry.second.use_count() == 1 && entry.second->lastUse + kUsesRemembered < uses;
  });
}

Status Pipelines::build(std::vector<Pipeline *> wanted) {
  std::erase_if(wanted, [](const Pipeline *pipeline) { return pipeline->built.load(); });
  std::ranges::sort(wanted);
  wanted.erase(std::unique(wanted.begin(), wanted.end()), wanted.end());

  std::atomic<size_t> next = 0;
  auto work = [&]() -> Status {
    for (size_t at = next++; at < wanted.size(); at = next++)
      WAIOPS_TRY(buildOne(*wanted[at]));
    return ok();
  };
  std::vector<std::future<Status>> helpers;
  size_t threads = std::min<size_t>(usableCores(), wanted.size());
  while (helpers.size() + 1 < threads)
    helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
  WAIOPS_TRY(work());
  for (auto &helper : helpers)
    WAIOPS_TRY(helper.get());
  return ok();
}

Status Pipelines::buildOne(Pipeline &pipeline) {
  std::scoped_lock lock(pipeline.mutex);
  if (pipeline.built)
    return ok();
  const DeviceFunctions &vk = device.vk;
  std::vector<uint32_t> code = pipeline.kernel.code;
  if (device.quirks.loopLimit) {
    WAIOPS_ASSIGN(code, addLoopGuard(code, pipeline.layout - layouts.data()));
  }
  VkShaderModuleCreateInfo moduleInfo{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = code.size() * sizeof(uint32_t),
                                      .pCode = code.data()};
  auto module =
      device.create(vk.CreateShaderModule, vk.DestroyShaderModule, moduleInfo, "reading a kernel");
  // A driver may crash on a kernel that the validation layer has just objected to.
  WAIOPS_TRY(device.instance->takeMessages());
  if (!module)
    return module.failure();

  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module->get(),
                .pName = "main"},
      .layout = pipeline.layout->pipeline.get()};
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
      pipeline.kernel.subgroup_size};
  if (subgroups.requiredSubgroupSize != 0) {
    chain(info.stage, subgroups);
    info.stage.flags |= VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  if (device.capabilities.pipelineStatistics)
    info.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;

  VkPipeline created = VK_NULL_HANDLE;
  VkResult result =
      vk.CreateComputePipelines(device.handle, cache.get(), 1, &info, nullptr, &created);
  Owned<VkPipeline> owned(created, {&device, vk.DestroyPipeline});
  WAIOPS_TRY(device.instance->takeMessages());
  WAIOPS_TRY(check(result, "compiling a kernel"));
  pipeline.handle = std::move(owned);
  pipeline.kernel = {};
  pipeline.built = true;
  return ok();
}

KernelStatistics Pipelines::statistics(const Pipeline &pipeline) const {
  KernelStatistics statistics;
  if (!device.capabilities.pipelineStatistics)
    return statistics;
  VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                         pipeline.handle.get(), 0};
  auto list = [&](uint32_t *count, auto *items) {
    return device.vk.GetPipelineExecutableStatisticsKHR(device.handle, &executable, count, items);
  };
  for (const auto &listed : enumerate<VkPipelineExecutableStatisticKHR>(
           list, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR}))
    for (auto [name, field] : kStatisticNames)
      if (name == listed.name) // Each fits 32 bits, and NVIDIA leaves junk above them.
        statistics.*field =
            std::max<int64_t>(statistics.*field, static_cast<uint32_t>(listed.value.u64));
  return statistics;
}

} // namespace waiops::vulkan
