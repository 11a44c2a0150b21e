// What a compilation may assume of a device, as plain data. Internal; its JSON form is public.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace waiops {

/// A cooperative matrix product s8·s8+s32 of (rows × depth) by (depth × columns).
struct MatrixShape {
  int rows = 0, columns = 0, depth = 0;

  bool operator==(const MatrixShape &) const = default;
};

/// What native code may use. Each of the x86 sets has those before it.
enum class InstructionSet { None, Sse2, Avx2, Avx512Vnni, NeonDot };

struct Target {
  enum class Backend { Vulkan, Cpu };

  std::string name;
  Backend backend = Backend::Vulkan;
  bool int64 = false;     ///< 64-bit integer arithmetic.
  bool int8 = false;      ///< 8-bit integers in registers and shared memory.
  bool packedDot = false; ///< Packed 4×8 dot products.
  /// Implies the Vulkan memory model, and full subgroups of exactly `subgroupSize`.
  std::optional<MatrixShape> matrix;
  int subgroupSize = 0; ///< 0 where kernels must not depend on it.
  int sharedBytes = 16384;
  int workgroupInvocations = 128;
  InstructionSet instructions = InstructionSet::None; ///< For Backend::Cpu, and only for it.

  bool operator==(const Target &) const = default;
};

/// The targets that have names, such as "vulkan-base", each back end's from the least to the most
/// capable.
const std::vector<Target> &namedTargets();

/// A named target, or the one in a JSON file as `waiops devices --json` writes it.
Result<Target> resolveTarget(const std::string &nameOrPath);

/// A named target, or the one that the text spells in JSON.
Result<Target> parseTarget(std::string_view nameOrJson);

/// What `wanted` needs and `offered` lacks, in words. Empty if code for `wanted` runs there.
std::string missingFrom(const Target &offered, const Target &wanted);

std::string toJson(const Target &target);
Result<Target> targetFromJson(std::string_view json);

} // namespace waiops
