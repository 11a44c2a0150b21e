// A decode, or one leg of it, ready to submit. Internal.
#pragma once

#include "runtime/vulkan/Submission.h"

namespace waiops::vulkan {

struct Recording {
  Recording(Device &device, Queue &queue, const ExecutorOptions &options)
      : submission(device, queue, options.timeout) {}

  /// What a whole decode was recorded for. Empty unless it can be submitted again.
  std::optional<Attachments> attachments;
  std::vector<std::shared_ptr<Pipeline>> pipelines; ///< Those that its program does not hold.
  Submission submission;
};

} // namespace waiops::vulkan
