#include "runtime/api/BandedDecode.h"

#include "runtime/core/HostLimits.h"

#include <algorithm>
#include <cstring>

namespace waiops {
namespace {

constexpr uint32_t kMostCopiers = 4;

} // namespace

BandedDecode::WholeTensor::WholeTensor(RowCut cut, const Shape &band, const fb::PortT &port)
    : cut(cut), channels(band.channels), rowBytes(band.width * port.element_bytes),
      bytes(std::make_unique_for_overwrite<uint8_t[]>(channels * cut.height * rowBytes)) {}

BandedDecode::BandedDecode(Bands chosen, const fb::VariantT &variant, Executor &executor,
                           bool poison)
    : bands(std::move(chosen)), executor(executor), poison(poison) {
  for (size_t port = 0; port < variant.inputs.size(); ++port)
    inputs.emplace_back(bands.inputs[port], bands.shapes.inputs[port], *variant.inputs[port]);
  for (size_t port = 0; port < variant.outputs.size(); ++port)
    outputs.emplace_back(bands.outputs[port], bands.shapes.result(port), *variant.outputs[port]);
  none.inputs.resize(inputs.size());
  none.outputs.resize(outputs.size());
  if (variant.machine_code.empty())
    copiers.emplace(std::min(kMostCopiers, usableCores()));
}

void BandedDecode::copyPlanes(uint8_t *to, int64_t toStride, const uint8_t *from,
                              int64_t fromStride, int64_t bytes, int64_t count) {
  constexpr int64_t kPartBytes = 256 << 10;
  int64_t total = bytes * count, parts = (total + kPartBytes - 1) / kPartBytes;
  auto copy = [&](uint32_t part, uint32_t /*seat*/ = 0) {
    for (int64_t at = part * kPartBytes, end = std::min(at + kPartBytes, total); at < end;) {
      int64_t plane = at / bytes, offset = at % bytes, run = std::min(bytes - offset, end - at);
      std::memcpy(to + plane * toStride + offset, from + plane * fromStride + offset, run);
      at += run;
    }
  };
  if (copiers && parts > 1)
    copiers->run(parts, copiers->threads(), std::ref(copy));
  else
    executor.share(parts, std::ref(copy));
}

void BandedDecode::feed(int64_t band) {
  for (size_t port = 0; port < inputs.size(); ++port) {
    const auto &[cut, channels, rowBytes, bytes] = inputs[port];
    int64_t planeBytes = cut.bandHeight * rowBytes;
    copyPlanes(executor.input(port).data(), planeBytes, &bytes[cut.firstRow(band) * rowBytes],
               cut.height * rowBytes, planeBytes, channels);
  }
}

void BandedDecode::gather(int64_t band) {
  for (size_t port = 0; port < outputs.size(); ++port) {
    const auto &[cut, channels, rowBytes, bytes] = outputs[port];
    int64_t begin = band == 0 ? 0 : cut.endOfRightRows(band - 1), end = cut.endOfRightRows(band);
    copyPlanes(bytes.get() + begin * rowBytes, cut.height * rowBytes,
               executor.output(port).data() + (begin - cut.firstRow(band)) * rowBytes,
               cut.bandHeight * rowBytes, (end - begin) * rowBytes, channels);
  }
}

Status BandedDecode::run(const Progress &progress) {
  if (poison)
    for (const WholeTensor &output : outputs)
      std::ranges::fill(output.all(), 0x97);
  for (int64_t band = 0; band < bands.count; ++band) {
    Progress own = progress.part(double(band) / bands.count, double(band + 1) / bands.count);
    if (band > 0)
      WAIOPS_TRY(own.report(0));
    feed(band);
    WAIOPS_TRY(executor.start(none));
    WAIOPS_TRY(executor.finish(own));
    gather(band);
  }
  return ok();
}

Result<Timings> BandedDecode::profile(const ProfileOptions &options) {
  feed(0);
  WAIOPS_ASSIGN(Timings timings, executor.profile(none, options));
  auto count = static_cast<double>(bands.count);
  timings.medianMicroseconds *= count;
  timings.p95Microseconds *= count;
  for (KernelProfile &kernel : timings.kernels) {
    kernel.medianMicroseconds *= count;
    kernel.dispatch.multiplyAdds *= bands.count;
    kernel.dispatch.bytesMoved *= bands.count;
  }
  return timings;
}

} // namespace waiops
