#include "runtime/vulkan/LoopGuard.h"

#include "runtime/vulkan/SpirvCode.h"

namespace waiops::vulkan {
namespace {

using namespace spirv;

// From the SPIR-V specification.
constexpr uint32_t kBlock = 2, kBinding = 33, kDescriptorSet = 34;
constexpr uint32_t kStorageBuffer = 12, kVersion1_4 = 0x00010400;

class Guard : Copy {
public:
  Guard(std::span<const uint32_t> code, uint32_t binding) : Copy(code), binding(binding) {}

  /// Copies an instruction, with whatever of the guard's must come before it.
  void copy(Instruction instruction) {
    uint32_t opcode = instruction.opcode();
    auto operand = [&](size_t at) { return instruction.operand(at); };
    if (opcode >= TypeVoid && opcode <= TypeForwardPointer && !std::exchange(decorated, true))
      decorate();
    if (opcode == Function && !std::exchange(declared, true))
      declare();

    size_t start = keep(instruction);
    if (opcode == EntryPoint && operand(2) != 0) {
      kernel = std::exchange(out[start + 2], wrapper);
      if (out[kVersionWord] >= kVersion1_4) // From then on, an entry point lists its buffers.
        extend(start, buffer);
    } else if ((opcode == ExecutionMode || opcode == ExecutionModeId) && operand(1) != 0) {
      out[start + 1] = wrapper;
    } else if (opcode == TypeBool) {
      boolType = operand(1);
    } else if (opcode == TypeInt && operand(2) == 32 && operand(3) == 0) {
      wordType = operand(1);
    } else if (opcode == Function && operand(2) == kernel) {
      voidType = operand(1);
      functionType = operand(4);
    }
  }

  bool foundKernel() const { return functionType != 0; }

  std::vector<uint32_t> finish() && {
    uint32_t entry = newId(), loop = newId(), after = newId(), cut = newId(), end = newId();
    emit(Function, {voidType, wrapper, 0, functionType});
    emit(Label, {entry});
    value(FunctionCall, voidType, {kernel});
    uint32_t flag = value(AccessChain, wordPointer, {buffer, zero});
    // The count comes from memory, so that the driver cannot unroll the loop.
    uint32_t loaded = value(Load, wordType, {flag});
    uint32_t count = value(IAdd, wordType, {loaded, three});
    emit(Branch, {loop});

    uint32_t done = newId();
    emit(Label, {loop});
    uint32_t before = value(Phi, wordType, {zero, entry, done, loop});
    emit(IAdd, {wordType, done, before, one});
    uint32_t more = value(ULessThan, boolType, {done, count});
    emit(LoopMerge, {after, loop, 0});
    emit(BranchConditional, {more, loop, after});

    emit(Label, {after});
    uint32_t wasCut = value(INotEqual, boolType, {done, count});
    emit(SelectionMerge, {end, 0});
    emit(BranchConditional, {wasCut, cut, end});
    emit(Label, {cut});
    emit(Store, {flag, one});
    emit(Branch, {end});
    emit(Label, {end});
    emit(Return, {});
    emit(FunctionEnd, {});
    return std::move(out);
  }

private:
  void decorate() {
    emit(Decorate, {bufferType, kBlock});
    emit(MemberDecorate, {bufferType, 0, kOffsetDecoration, 0});
    emit(Decorate, {buffer, kDescriptorSet, 0});
    emit(Decorate, {buffer, kBinding, binding});
  }

  void declare() {
    // A scalar type may be declared only once.
    if (boolType == 0)
      emit(TypeBool, {boolType = newId()});
    if (wordType == 0)
      emit(TypeInt, {wordType = newId(), 32, 0});
    uint32_t bufferPointer = newId();
    emit(TypeStruct, {bufferType, wordType});
    emit(TypePointer, {bufferPointer, kStorageBuffer, bufferType});
    emit(TypePointer, {wordPointer, kStorageBuffer, wordType});
    emit(Variable, {bufferPointer, buffer, kStorageBuffer});
    zero = value(Constant, wordType, {0});
    one = value(Constant, wordType, {1});
    three = value(Constant, wordType, {3});
  }

  uint32_t binding;
  uint32_t wrapper = newId(), buffer = newId(), bufferType = newId(), wordPointer = newId();
  uint32_t kernel = 0, voidType = 0, functionType = 0, boolType = 0, wordType = 0;
  uint32_t zero = 0, one = 0, three = 0;
  bool decorated = false, declared = false;
};

} // namespace

Result<std::vector<uint32_t>> addLoopGuard(std::span<const uint32_t> code, uint32_t binding) {
  WAIOPS_ASSIGN(std::vector<Instruction> instructions, instructionsOf(code));
  Guard guard(code, binding);
  for (Instruction instruction : instructions)
    guard.copy(instruction);
  if (!guard.foundKernel())
    return illFormed();
  return std::move(guard).finish();
}

} // namespace waiops::vulkan
