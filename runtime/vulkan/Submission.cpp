#include "runtime/vulkan/Submission.h"

#include "runtime/core/Text.h"

namespace waiops::vulkan {
namespace {

constexpr uint32_t kSetsPerPool = 64;
constexpr VkPipelineStageFlags kCompute = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
constexpr VkPipelineStageFlags kAllWork = kCompute | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkPipelineStageFlags kAnyStage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags kAllWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kAllReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

} // namespace

Submission::~Submission() {
  // Behind work that has timed out, each of many would wait as long again.
  if (running)
    (void)device.wait(fence.get(), device.hasOverdueWork() ? std::chrono::milliseconds{} : timeout);
}

template <class T> bool Submission::note(const Result<T> &result) {
  if (!result && recorded)
    recorded = result.failure();
  return static_cast<bool>(result);
}

Status Submission::begin() {
  const DeviceFunctions &vk = device.vk;
  WAIOPS_TRY(device.checkUsable());
  if (commands) {
    WAIOPS_TRY(
        check(vk.ResetCommandPool(device.handle, commandPool.get(), 0), "resetting commands"));
  } else {
    VkFenceCreateInfo fenceInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    WAIOPS_ASSIGN(fence,
                  device.create(vk.CreateFence, vk.DestroyFence, fenceInfo, "creating a fence"));
    VkCommandPoolCreateInfo poolInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device.queueFamily};
    WAIOPS_ASSIGN(commandPool, device.create(vk.CreateCommandPool, vk.DestroyCommandPool, poolInfo,
                                             "creating a command pool"));
    VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                     commandPool.get(), VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    WAIOPS_TRY(check(vk.AllocateCommandBuffers(device.handle, &info, &commands),
                     "creating a command buffer"));
  }
  if (device.quirks.loopLimit)
    WAIOPS_TRY(loopGuard.resize(std::array{kBufferUnit}));
  descriptorPools.clear();
  setsLeft = 0;
  hazards.clear();
  recorded = ok();
  VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  WAIOPS_TRY(check(vk.BeginCommandBuffer(commands, &info), "recording commands"));
  // The application's own work on the queue, before and after, needs no barrier against this.
  if (device.isBorrowed())
    barrier(kAnyStage, VK_ACCESS_MEMORY_WRITE_BIT, kAllWork, kAllReads | kAllWrites);
  return ok();
}

Status Submission::end() {
  if (device.isBorrowed())
    barrier(kAllWork, kAllWrites, kAnyStage,
            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT);
  barrier(kAllWork, kAllWrites, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  note(check(device.vk.EndCommandBuffer(commands), "recording commands"));
  note(device.instance->takeMessages());
  return recorded;
}

void Submission::copy(const Region &from, const Region &to, uint64_t bytes) {
  VkBufferCopy range{from.offsetBytes, to.offsetBytes, bytes};
  device.vk.CmdCopyBuffer(commands, from.buffer, to.buffer, 1, &range);
}

void Submission::fill(const Region &region, uint32_t word) {
  device.vk.CmdFillBuffer(commands, region.buffer, region.offsetBytes, region.bytes, word);
}

void Submission::barrier(VkPipelineStageFlags from, VkAccessFlags written, VkPipelineStageFlags to,
                         VkAccessFlags accessed) {
  VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, written, accessed};
  device.vk.CmdPipelineBarrier(commands, from, to, 0, 1, &memory, 0, nullptr, 0, nullptr);
}

void Submission::fullBarrier() {
  barrier(kAllWork, kAllWrites, kAllWork, kAllReads | kAllWrites);
  hazards.clear();
}

void Submission::computeBarrier() {
  barrier(kCompute, VK_ACCESS_SHADER_WRITE_BIT, kCompute,
          VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
  hazards.clear();
}

Result<VkDescriptorSet> Submission::describe(const Layout &layout,
                                             std::span<const VkDescriptorBufferInfo> ranges) {
  const DeviceFunctions &vk = device.vk;
  if (setsLeft == 0) {
    VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, kSetsPerPool * (kMaxBindings + 1)};
    VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                    .maxSets = kSetsPerPool,
                                    .poolSizeCount = 1,
                                    .pPoolSizes = &size};
    WAIOPS_ASSIGN(descriptorPools.emplace_back(),
                  device.create(vk.CreateDescriptorPool, vk.DestroyDescriptorPool, info,
                                "creating a descriptor pool"));
    setsLeft = kSetsPerPool;
  }
  --setsLeft;
  VkDescriptorSetLayout setLayout = layout.set.get();
  VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                   descriptorPools.back().get(), 1, &setLayout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  WAIOPS_TRY(check(vk.AllocateDescriptorSets(device.handle, &info, &set), "creating descriptors"));

  std::vector<VkWriteDescriptorSet> writes;
  for (const VkDescriptorBufferInfo &range : ranges)
    writes.push_back({.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                      .dstSet = set,
                      .dstBinding = static_cast<uint32_t>(writes.size()),
                      .descriptorCount = 1,
                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                      .pBufferInfo = &range});
  vk.UpdateDescriptorSets(device.handle, writes.size(), writes.data(), 0, nullptr);
  return set;
}

void Submission::dispatch(const Pipeline &pipeline, std::span<const fb::Binding> bindings,
                          std::span<const Region> buffers, const PlannedDispatch &planned) {
  std::optional<Grid> grid = foldGrid(device.capabilities, planned.workgroups);
  if (!grid) {
    note(Status(Failure{Code::DeviceLimit, joinText("a kernel needs ", planned.workgroups,
                                                    " workgroups, more than the device's grid")}));
    return;
  }
  std::vector<VkDescriptorBufferInfo> ranges;
  for (const fb::Binding &binding : bindings) {
    const Region &region = buffers[binding.buffer()];
    ranges.push_back({region.buffer, region.offsetBytes, region.bytes});
  }
  if (device.quirks.loopLimit)
    ranges.push_back({loopGuard[0].buffer, 0, loopGuard[0].bytes});
  Result<VkDescriptorSet> set = describe(*pipeline.layout, ranges);
  if (!note(set))
    return;

  // Any dispatch may write to the loop guard.
  if (hazards.conflictsWith(bindings) || device.quirks.loopLimit)
    computeBarrier();
  hazards.add(bindings);
  const DeviceFunctions &vk = device.vk;
  VkPipelineLayout layout = pipeline.layout->pipeline.get();
  vk.CmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle.get());
  vk.CmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &*set, 0,
                           nullptr);
  vk.CmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof planned.parameters,
                      planned.parameters.data());
  vk.CmdDispatch(commands, grid->x, grid->y, 1);
}

void Submission::reserveTimestamps(uint32_t count) {
  timestamps.reset();
  timestampCount = 0;
  if (device.capabilities.queueFamilies[device.queueFamily].timestampValidBits == 0) {
    note(Status(Failure{Code::DeviceFailed, "the device's queue has no timestamps"}));
    return;
  }
  VkQueryPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                             .queryType = VK_QUERY_TYPE_TIMESTAMP,
                             .queryCount = count};
  auto pool = device.create(device.vk.CreateQueryPool, device.vk.DestroyQueryPool, info,
                            "creating timestamps");
  if (!note(pool))
    return;
  timestamps = std::move(*pool);
  device.vk.CmdResetQueryPool(commands, timestamps.get(), 0, count);
}

void Submission::timestamp() {
  if (timestamps)
    device.vk.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, timestamps.get(),
                                timestampCount++);
}

Result<std::vector<double>> Submission::intervals() const {
  std::vector<uint64_t> ticks(timestampCount);
  WAIOPS_TRY(check(device.vk.GetQueryPoolResults(device.handle, timestamps.get(), 0, timestampCount,
                                                 ticks.size() * sizeof(uint64_t), ticks.data(),
                                                 sizeof(uint64_t),
                                                 VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                   "reading timestamps"));
  const Capabilities &capabilities = device.capabilities;
  uint64_t mask =
      ~uint64_t{0} >> (64 - capabilities.queueFamilies[device.queueFamily].timestampValidBits);
  std::vector<double> microseconds;
  for (size_t at = 1; at < ticks.size(); ++at)
    microseconds.push_back(static_cast<double>((ticks[at] - ticks[at - 1]) & mask) *
                           capabilities.limits.timestampPeriod / 1000);
  return microseconds;
}

Status Submission::submit() {
  WAIOPS_TRY(device.checkUsable()); // before the guard is cleared under a decode that timed out
  if (device.quirks.loopLimit)
    std::ranges::fill(loopGuard[0].mapped(), 0);
  WAIOPS_TRY(device.submit(queue, commands, fence.get()));
  running = true;
  return ok();
}

Status Submission::wait() {
  running = false;
  WAIOPS_TRY(device.wait(fence.get(), timeout));
  if (device.quirks.loopLimit && *loopGuard[0].host != 0)
    return Failure{Code::DeviceLimit, "this release of lavapipe ends a kernel's loops after 65,535 "
                                      "iterations, and a kernel needs more"};
  return ok();
}

Status Submission::run() {
  WAIOPS_TRY(submit());
  return wait();
}

} // namespace waiops::vulkan
