#include "runtime/vulkan/Transfers.h"

namespace waiops::vulkan {
namespace {

/// Long enough that a submission's own time does not count.
constexpr uint64_t kPieceBytes = 8 << 20;
constexpr size_t kMostIdle = 4;

/// The piece that starts at `at`, of the region's first `bytes`.
Region pieceOf(const Region &region, uint64_t at, uint64_t bytes) {
  return {region.buffer, std::min(bytes - at, kPieceBytes), nullptr, region.offsetBytes + at};
}

} // namespace

Status Transfers::Staging::copy(const Region &from, const Region &to) {
  WAIOPS_TRY(submission.begin());
  submission.copy(from, to, to.bytes);
  WAIOPS_TRY(submission.end());
  return submission.run();
}

std::unique_ptr<Transfers::Staging> Transfers::take() {
  std::scoped_lock lock(mutex);
  if (idle.empty())
    return std::make_unique<Staging>(device);
  std::unique_ptr<Staging> staging = std::move(idle.back());
  idle.pop_back();
  return staging;
}

void Transfers::keep(std::unique_ptr<Staging> staging) {
  std::scoped_lock lock(mutex);
  if (idle.size() < kMostIdle)
    idle.push_back(std::move(staging));
}

Status Transfers::upload(std::span<const uint8_t> from, const Region &to) {
  std::unique_ptr<Staging> staging = take();
  for (uint64_t at = 0; at < to.bytes; at += kPieceBytes) {
    Region piece = pieceOf(to, at, to.bytes);
    WAIOPS_TRY(staging->up.resize(std::array{piece.bytes}));
    std::span<uint8_t> staged = staging->up[0].mapped();
    std::span given = from.first(std::min(from.size(), staged.size()));
    std::fill(std::ranges::copy(given, staged.begin()).out, staged.end(), 0);
    from = from.subspan(given.size());
    WAIOPS_TRY(staging->copy(staging->up[0], piece));
  }
  keep(std::move(staging));
  return ok();
}

Status Transfers::download(const Region &from, std::span<uint8_t> to) {
  std::unique_ptr<Staging> staging = take();
  for (uint64_t at = 0; at < to.size(); at += kPieceBytes) {
    Region piece = pieceOf(from, at, to.size());
    WAIOPS_TRY(staging->down.resize(std::array{piece.bytes}));
    WAIOPS_TRY(staging->copy(piece, staging->down[0]));
    WAIOPS_TRY(staging->down.makeVisibleToHost());
    std::ranges::copy(staging->down[0].mapped(), &to[at]);
  }
  keep(std::move(staging));
  return ok();
}

} // namespace waiops::vulkan
