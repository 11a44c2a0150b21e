// The part of a model that is not a network: tables.bin. Internal to the example.
#pragma once

#include "examples/codec/coder/Rans.h"
#include "runtime/core/Status.h"

namespace waiops::codec {

struct Quality {
  int32_t step;       ///< Latents are rounded to their mean plus a multiple of this.
  int32_t tableShift; ///< Is added to the network's choice of table.
};

/// They are stored and never computed, because `exp` differs from one C library to the next.
struct Tables {
  static Result<Tables> parse(std::span<const uint8_t> file);

  std::vector<Quality> qualities; ///< From quality 1 up.
  std::vector<Table> latent;      ///< From the narrowest to the widest.
  std::vector<Table> hyper;       ///< One for each channel of the hyper-latents.
};

} // namespace waiops::codec
