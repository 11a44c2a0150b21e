// A decode that is too large to run whole: its tensors stay on the host, and bands of them take
// turns on an executor. Internal.
#pragma once

#include "runtime/core/Backend.h"
#include "runtime/core/Bands.h"
#include "runtime/cpu/ThreadPool.h"

namespace waiops {

class BandedDecode {
public:
  /// The executor is prepared for one band.
  BandedDecode(Bands bands, const fb::VariantT &variant, Executor &executor, bool poison);

  int64_t count() const { return bands.count; }
  /// As Executor's, but whole, and for states too.
  std::span<uint8_t> input(size_t port) { return inputs[port].all(); }
  std::span<const uint8_t> output(size_t port) { return outputs[port].all(); }

  Status run(const Progress &progress);
  /// Of one band, times their count: all are the same work.
  Result<Timings> profile(const ProfileOptions &options);

private:
  /// In its port's encoding.
  struct WholeTensor {
    RowCut cut;
    int64_t channels = 0, rowBytes = 0;
    std::unique_ptr<uint8_t[]> bytes;

    WholeTensor(RowCut cut, const Shape &band, const fb::PortT &port);
    std::span<uint8_t> all() const {
      return {bytes.get(), size_t(channels * cut.height * rowBytes)};
    }
  };

  /// Copies `bytes` from each of `count` places that lie a stride apart.
  void copyPlanes(uint8_t *to, int64_t toStride, const uint8_t *from, int64_t fromStride,
                  int64_t bytes, int64_t count);
  void feed(int64_t band);
  void gather(int64_t band);

  Bands bands;
  Executor &executor;
  bool poison;
  std::vector<WholeTensor> inputs, outputs;
  Attachments none;
  /// A GPU's executor has no threads to lend, and one thread would take longer to copy a band than
  /// the GPU takes to decode it.
  std::optional<cpu::ThreadPool> copiers;
};

} // namespace waiops
