#include "runtime/vulkan/FirstWorkgroup.h"

#include "runtime/vulkan/SpirvCode.h"

#include <algorithm>

namespace waiops::vulkan {
namespace {

using namespace spirv;

// From the SPIR-V specification.
constexpr uint32_t kBuiltIn = 11, kWorkgroupId = 26, kPushConstant = 9;

/// The first of its kind whose operand number `at` is `value`, or else one with no operands.
Instruction find(std::span<const Instruction> instructions, Opcode opcode, size_t at,
                 uint32_t value) {
  auto found = std::ranges::find_if(instructions, [&](Instruction each) {
    return each.opcode() == opcode && each.operand(at) == value;
  });
  return found == instructions.end() ? Instruction{} : *found;
}

} // namespace

Result<std::vector<uint32_t>> addFirstWorkgroup(std::span<const uint32_t> code,
                                                uint32_t parameter) {
  WAIOPS_ASSIGN(std::vector<Instruction> instructions, instructionsOf(code));
  auto builtIn = std::ranges::find_if(instructions, [](Instruction each) {
    return each.opcode() == Decorate && each.operand(2) == kBuiltIn &&
           each.operand(3) == kWorkgroupId;
  });
  Instruction parameters = find(instructions, Variable, 3, kPushConstant);
  uint32_t blockType = find(instructions, TypePointer, 1, parameters.operand(1)).operand(3);
  Instruction block = find(instructions, TypeStruct, 1, blockType);
  uint32_t wordType = block.operand(2);
  if (builtIn == instructions.end() || wordType == 0 || block.words.size() - 2 > parameter)
    return illFormed();
  auto member = uint32_t(block.words.size() - 2);

  Copy copy(code);
  uint32_t wordPointer = copy.newId(), index = 0;
  for (Instruction instruction : instructions) {
    size_t start = copy.keep(instruction);
    if (instruction.words.data() == builtIn->words.data()) {
      copy.emit(MemberDecorate, {blockType, member, kOffsetDecoration, 4 * parameter});
    } else if (instruction.words.data() == block.words.data()) {
      copy.extend(start, wordType);
      copy.emit(TypePointer, {wordPointer, kPushConstant, wordType});
      index = copy.value(Constant, wordType, {member});
    } else if (instruction.opcode() == Load && instruction.words.size() > 3 &&
               instruction.operand(3) == builtIn->operand(1)) {
      uint32_t given = copy.newId();
      copy.out[start + 2] = given;
      uint32_t place = copy.value(AccessChain, wordPointer, {parameters.operand(2), index});
      uint32_t first = copy.value(Load, wordType, {place});
      uint32_t x = copy.value(CompositeExtract, wordType, {given, 0});
      uint32_t moved = copy.value(IAdd, wordType, {x, first});
      copy.emit(CompositeInsert, {instruction.operand(1), instruction.operand(2), moved, given, 0});
    }
  }
  return std::move(copy.out);
}

} // namespace waiops::vulkan
