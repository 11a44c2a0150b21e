// A kernel's SPIR-V, taken apart into instructions to be searched or added to. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <span>
#include <vector>

namespace waiops::vulkan::spirv {

// From the SPIR-V specification.
// clang-format off
enum Opcode : uint32_t {
  EntryPoint = 15, ExecutionMode = 16, TypeVoid = 19, TypeBool = 20, TypeInt = 21, TypeStruct = 30,
  TypePointer = 32, TypeForwardPointer = 39, Constant = 43, Function = 54, FunctionEnd = 56,
  FunctionCall = 57, Variable = 59, Load = 61, Store = 62, AccessChain = 65, Decorate = 71,
  MemberDecorate = 72, CompositeExtract = 81, CompositeInsert = 82, IAdd = 128, INotEqual = 171,
  ULessThan = 176, Phi = 245, LoopMerge = 246, SelectionMerge = 247, Label = 248, Branch = 249,
  BranchConditional = 250, Return = 253, ExecutionModeId = 331,
};
// clang-format on
inline constexpr uint32_t kOffsetDecoration = 35;
inline constexpr size_t kVersionWord = 1, kBoundWord = 3, kHeaderWords = 5;

struct Instruction {
  std::span<const uint32_t> words;

  uint32_t opcode() const { return words[0] & 0xffff; }
  /// Counted from 1. One that is not there is 0, which is no id.
  uint32_t operand(size_t at) const { return at < words.size() ? words[at] : 0; }
};

inline Failure illFormed() {
  return {Code::File, "the bundle is damaged: a kernel is not well-formed SPIR-V"};
}

/// Those after the header.
inline Result<std::vector<Instruction>> instructionsOf(std::span<const uint32_t> code) {
  assert(code.size() >= kHeaderWords && "verifyBundle() checks this");
  std::vector<Instruction> instructions;
  for (code = code.subspan(kHeaderWords); !code.empty();) {
    size_t words = code.front() >> 16;
    if (words == 0 || words > code.size())
      return illFormed();
    instructions.push_back({code.first(words)});
    code = code.subspan(words);
  }
  return instructions;
}

/// A module that is being written from another, whose header and ids it keeps.
class Copy {
public:
  explicit Copy(std::span<const uint32_t> code) : out(code.begin(), code.begin() + kHeaderWords) {}

  uint32_t newId() { return out[kBoundWord]++; }

  /// Gives where it starts in `out`.
  size_t keep(Instruction instruction) {
    out.insert(out.end(), instruction.words.begin(), instruction.words.end());
    return out.size() - instruction.words.size();
  }

  /// Adds an operand to the last instruction, which starts at `start`.
  void extend(size_t start, uint32_t operand) {
    out.push_back(operand);
    out[start] += 1 << 16;
  }

  void emit(Opcode opcode, std::initializer_list<uint32_t> operands) {
    out.push_back((operands.size() + 1) << 16 | opcode);
    out.insert(out.end(), operands);
  }

  /// Emits an instruction that has a result, and gives its id.
  uint32_t value(Opcode opcode, uint32_t type, std::initializer_list<uint32_t> operands) {
    uint32_t id = newId();
    out.insert(out.end(), {static_cast<uint32_t>((operands.size() + 3) << 16 | opcode), type, id});
    out.insert(out.end(), operands);
    return id;
  }

  std::vector<uint32_t> out;
};

} // namespace waiops::vulkan::spirv
