#include "runtime/cpu/Processor.h"

#include "runtime/core/HostLimits.h"

#include <algorithm>
#include <array>
#include <cstring>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

namespace waiops::cpu {
namespace {

#if defined(__x86_64__)

/// The builtin also asks whether the system saves the wider registers.
InstructionSet findInstructions() {
  if (!__builtin_cpu_supports("avx2"))
    return InstructionSet::Sse2;
  bool vnni = __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
              __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return vnni ? InstructionSet::Avx512Vnni : InstructionSet::Avx2;
}

std::string findName() {
  constexpr unsigned kFirstBrandLeaf = 0x80000002;
  std::string name;
  for (unsigned leaf = kFirstBrandLeaf; leaf < kFirstBrandLeaf + 3; ++leaf)
    if (std::array<unsigned, 4> words{};
        __get_cpuid(leaf, &words[0], &words[1], &words[2], &words[3]))
      name.append(reinterpret_cast<const char *>(words.data()), sizeof words);
  name.resize(std::strlen(name.c_str()));
  name.erase(0, name.find_first_not_of(' '));
  name.erase(name.find_last_not_of(' ') + 1);
  return name.empty() ? "x86-64" : name;
}

#elif defined(__aarch64__)

InstructionSet findInstructions() {
  return getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? InstructionSet::NeonDot : InstructionSet::None;
}

std::string findName() { return "AArch64"; }

#else

InstructionSet findInstructions() { return InstructionSet::None; }
std::string findName() { return {}; }

#endif

std::optional<Processor> findProcessor() {
  InstructionSet instructions = findInstructions();
  if (instructions == InstructionSet::None)
    return std::nullopt;
  const Target &target = *std::ranges::find(namedTargets(), instructions, &Target::instructions);
  return Processor{findName(), target, toJson(target), hostLimits().memoryBytes};
}

} // namespace

Result<const Processor *> hostProcessor() {
  static const std::optional<Processor> processor = findProcessor();
  if (!processor)
    return Failure{Code::NoDevice, "native code needs x86-64, or AArch64 with dot products"};
  return &*processor;
}

} // namespace waiops::cpu
