// Mutations that leave JSON and its like well formed, as few changes of a byte do. Internal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <random>

namespace waiops::fuzz {

using Random = std::minstd_rand;

/// Mostly small, and otherwise next to a power of two, where limits lie.
int64_t edgyInteger(Random &random);

/// For LLVMFuzzerCustomMutator. Replaces a number or a word, drops or repeats an item of a list, or
/// leaves it to libFuzzer. If the text's length is stored, `lengthAt` is where its low 16 bits are.
size_t mutateText(uint8_t *data, size_t size, size_t maxSize, unsigned seed,
                  std::optional<size_t> lengthAt = std::nullopt);

} // namespace waiops::fuzz
