// Just enough of SPIR-V to write a kernel on 32-bit words. Internal.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <vector>

namespace waiops::vulkan {

class SpirvWriter {
public:
  using Id = uint32_t;

  /// Numbered as in SPIR-V.
  enum Operation : uint32_t {
    Add = 128,
    Subtract = 130,
    Multiply = 132,
    Divide = 134,
    Remainder = 137,
    Either = 166,
    Both = 167,
    Equal = 170,
    Less = 176,
    ShiftRight = 194,
    ShiftRightSigned = 195,
    ShiftLeft = 196,
    Or = 197,
    Xor = 198,
    And = 199,
    AtomicMinimum = 237,
    AtomicXor = 242,
  };

  SpirvWriter(uint32_t bindings, uint32_t parameters, uint32_t threads);

  Id constant(uint32_t value);
  Id parameter(uint32_t number);
  /// The invocation's number, on a grid that foldGrid() made.
  Id thread();
  Id apply(Operation operation, Id left, Id right);
  Id select(Id condition, Id then, Id otherwise);
  void when(Id condition, const std::function<void()> &body);

  Id load(uint32_t binding, Id index);
  Id loadAtomically(uint32_t binding, Id index);
  void store(uint32_t binding, Id index, Id value);
  void update(Operation atomic, uint32_t binding, Id index, Id value);

  std::vector<uint32_t> finish();

private:
  using Words = std::vector<uint32_t>;

  static void append(Words &section, uint32_t opcode, const Words &operands);
  Id type(uint32_t opcode, Words operands);
  Id result(Words &section, uint32_t opcode, Id resultType, Words operands);
  Id variable(Id pointee, uint32_t storage);
  Id wordAt(uint32_t binding, Id index);

  Id nextId = 1;
  uint32_t threads;
  Words decorations, globals, code;
  std::map<uint32_t, Id> constants;
  Id main, word, boolean, triple, wordInBuffer, wordInParameters, parameterBlock;
  Id invocation, workgroups;
  std::vector<Id> buffers;
};

} // namespace waiops::vulkan
