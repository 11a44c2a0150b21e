// Small bundles, built with no compiler, for the tests to run and to damage.
#pragma once

#include "runtime/core/Bundle.h"

namespace waiops::samples {

/// Adds a step to a program, and gives its index.
uint32_t leaf(std::vector<fb::Expression> &steps, fb::Operation operation, int64_t value);
uint32_t combine(std::vector<fb::Expression> &steps, fb::Operation operation, uint32_t left,
                 uint32_t right);

/// The numbers of the buffers and the dispatches in accumulator().
enum Buffer : uint32_t { X, Total, Y, Held, Sum, Source, Constants, Weight };
enum Dispatch : uint32_t { Initialise, Import, Add, Bias, Export };

/// Input x and state `total` (init 5) have one channel and equal sides, or "op:0" refuses.
/// y = x + total, and then, as often as the scalar `rounds` says, y = 3y + 1. The first element
/// also gains 42, made by an initialiser from the source and the constants. y is the next total.
fb::BundleT accumulator();

/// As accumulator(), with one variant for each name.
fb::BundleT accumulator(std::initializer_list<const char *> variants);

/// Gives the variant a probe that writes 7, and expects this word.
void addProbe(fb::VariantT &variant, uint32_t expected);

} // namespace waiops::samples
