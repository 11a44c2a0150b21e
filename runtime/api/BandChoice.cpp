#include "runtime/api/BandChoice.h"

#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops {
namespace {

/// With no cap, a band keeps to this, or to so many times the thinnest: larger ones gain little,
/// and would crowd out the whole tensors and other programs.
constexpr uint64_t kModestBytes = uint64_t{1} << 30, kModestThickness = 8;

/// The cap is blamed only if it is below both the whole decode and the thinnest band. A band counts
/// its inputs and outputs, and so may be the larger.
Failure refuse(const BandTrial &trial, std::optional<uint64_t> thinnestBytes,
               std::string_view cause, std::string_view remedy) {
  uint64_t least =
      std::min(trial.wholeBytes.value_or(UINT64_MAX), thinnestBytes.value_or(UINT64_MAX));
  std::string room = least == UINT64_MAX ? "decode a smaller picture"
                     : least > trial.cap.value_or(UINT64_MAX)
                         ? joinText("raise the cap to at least ", least)
                         : "use a device with more room";
  return {Code::DeviceLimit, joinText(cause, "; ", remedy, remedy.empty() ? "" : ", or ", room)};
}

Failure cannotCut(const BandTrial &trial, const BandObstacle &obstacle) {
  return refuse(
      trial, std::nullopt,
      joinText(trial.tooLarge.message, "; it cannot run in bands, because ", obstacle.cause),
      obstacle.remedy);
}

Failure tooThick(const BandTrial &trial, const BandCutter &cutter, const Bands &thinnest,
                 const Failure &failure) {
  RowCut tallest = std::ranges::max(thinnest.inputs, {}, &RowCut::bandHeight);
  std::optional<BandObstacle> obstacle = cutter.obstacle();
  return refuse(trial, trial.peakBytes(thinnest),
                joinText("even in the thinnest bands, ", failure.message,
                         "; a band has the whole width and ", tallest.bandHeight, " of an input's ",
                         tallest.height, " rows", obstacle ? ", and " + obstacle->cause : ""),
                obstacle ? obstacle->remedy : "");
}

} // namespace

Result<Bands> chooseBands(const fb::SignatureT &signature, const DecodeShapes &whole,
                          std::span<const int64_t> scalars, const BandTrial &trial) {
  if (!signature.rows)
    return cannotCut(trial,
                     {"its bundle has no row table", "add one with waiops-translate --upgrade"});
  BandCutter cutter(signature, whole, scalars);
  int64_t most = cutter.mostBands();
  if (most == 1)
    return cannotCut(trial, cutter.obstacle().value_or(BandObstacle{
                                "the picture has too few rows beyond the overlap of two bands"}));

  uint64_t allowedBytes = trial.cap.value_or(UINT64_MAX);
  if (!trial.cap) {
    WAIOPS_ASSIGN(Bands thinnest, cutter.cut(most));
    if (std::optional<uint64_t> least = trial.peakBytes(thinnest))
      allowedBytes = std::max(kModestBytes, *least * kModestThickness);
  }
  int64_t count = 2;
  for (int64_t enough = most; count < enough;) {
    int64_t middle = (count + enough) / 2;
    WAIOPS_ASSIGN(Bands bands, cutter.cut(middle));
    if (std::optional<uint64_t> bytes = trial.peakBytes(bands); bytes && *bytes <= allowedBytes)
      enough = middle;
    else
      count = middle + 1;
  }
  // Only an attempt tells how much memory a device has left.
  for (;; count = std::min(most, count + (count + 1) / 2)) {
    WAIOPS_ASSIGN(Bands bands, cutter.cut(count));
    Status status = trial.prepare(bands);
    if (status)
      return bands;
    if (!status.failedWith(Code::DeviceLimit))
      return status.failure();
    if (count == most)
      return tooThick(trial, cutter, bands, status.failure());
  }
}

} // namespace waiops
