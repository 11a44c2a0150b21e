// Builds one compute shader in the spirv dialect, in short verbs. Internal.
#pragma once

#include "lowering/plan/Machine.h"
#include "lowering/plan/Storage.h"
#include "lowering/region/Binary.h"
#include "runtime/core/Status.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

#include <memory>

namespace waiops::lowering::spirv {

class Emitter;

/// A value of the shader: a 32-bit word unless its maker says otherwise. The operators treat it as
/// an unsigned index.
struct Word {
  Emitter *emitter = nullptr;
  mlir::Value value;

  std::optional<int64_t> constant() const;
};

using Words = llvm::SmallVector<Word, 4>;

/// The only way for a value to leave a loop or a branch.
struct Variable {
  Word pointer;

  Word get() const;
  void set(Word value) const;
};

enum class MatrixUse { Activations, Weights, Sums };

/// Folds constants, and emits a pure expression once in each scope.
class Emitter {
public:
  using Predicate = mlir::arith::CmpIPredicate;

  struct Interface {
    int64_t threads = 1;
    int64_t parameters = 0;
    /// For each binding, whether the driver may move its loads as it likes.
    llvm::SmallVector<bool> readOnly;
    int64_t sharedQuads = 0;
    std::optional<MatrixShape> matrix;
    bool packedDot = false;
  };

  Emitter(mlir::MLIRContext *context, const Interface &interface);
  ~Emitter();
  /// The binary, which nothing has validated yet.
  Result<std::vector<uint32_t>> finish();

  Word word(int64_t value) { return number(value, 32); }
  Word truth(bool value) { return number(value, 1); }
  Word number(int64_t value, unsigned bits);

  Word binary(Binary kind, Word a, Word b);
  Word compare(Predicate predicate, Word a, Word b);
  Word below(Word a, Word b) { return compare(Predicate::ult, a, b); }
  Word equal(Word a, Word b) { return compare(Predicate::eq, a, b); }
  Word select(Word condition, Word ifTrue, Word ifFalse);
  Word unsignedMin(Word a, Word b);
  Word resize(Word x, unsigned bits, bool isSigned);
  Word bits(Word x, Word offset, int64_t count, bool isSigned);
  /// The 64-bit value of two words.
  Word join(Word low, Word high);
  /// `x` with the low byte of `byte` in its byte number `index`.
  Word insertByte(Word x, Word byte, int64_t index);
  /// The low and the high word of a product.
  std::pair<Word, Word> multiplyExtended(Word a, Word b, bool isSigned);
  /// Of the four signed bytes in each.
  Word dot(Word a, Word b);
  /// The floor of the square root of a value below 2^31.
  Word root(Word x);
  /// One word is itself.
  Word vector(llvm::ArrayRef<Word> words);
  Words split(Word vector);

  Word workgroup();
  /// Exact only for a count that the runtime did not have to fold.
  Word workgroups();
  Word thread();
  Word subgroup();
  Word lane();
  Word parameter(int64_t index);

  /// `index` counts vectors of `words` words: 1, 2 or 4.
  Word load(int binding, Word index, int64_t words);
  void store(int binding, Word index, Word vector);
  void atomicOr(int binding, Word index, Word value);
  /// The whole quad, or one word of it.
  Word loadShared(Word quad, Word word = {});
  void storeShared(Word quad, Word vector);
  /// A further array in shared memory, of 8-bit or 32-bit signed entries.
  int table(int64_t entries, unsigned bits);
  Word loadEntry(int table, Word index);
  void storeEntry(int table, Word index, Word value);
  Variable variable(Word first);
  Word get(Variable variable);
  void set(Variable variable, Word value);

  /// `stride` is the quads between one site, or one column of weights, and the next.
  Word loadMatrix(MatrixUse use, Word quad, int64_t stride);
  void storeMatrix(Word quad, int64_t stride, Word sums);
  Word zeroSums();
  Word multiplyAdd(Word activations, Word weights, Word sums);
  Word elementOf(Word sums, int64_t index);

  /// A constant count of one is no loop at all.
  void loop(Word begin, Word end, Word step, llvm::function_ref<void(Word)> body);
  void loop(Word count, llvm::function_ref<void(Word)> body) {
    loop(word(0), count, word(1), body);
  }
  void when(Word condition, llvm::function_ref<void()> ifTrue,
            llvm::function_ref<void()> ifFalse = nullptr);
  void workgroupBarrier();
  void subgroupBarrier();

private:
  std::optional<Word> simplify(Binary kind, Word a, Word b);
  /// A 1 that the driver's compiler cannot know: no dispatch has a third dimension.
  Word hiddenOne();

  class Shader;
  std::unique_ptr<Shader> shader;
};

inline Word operator+(Word a, Word b) { return a.emitter->binary(Binary::Add, a, b); }
inline Word operator-(Word a, Word b) { return a.emitter->binary(Binary::Subtract, a, b); }
inline Word operator*(Word a, Word b) { return a.emitter->binary(Binary::Multiply, a, b); }
inline Word operator/(Word a, Word b) { return a.emitter->binary(Binary::Quotient, a, b); }
inline Word operator%(Word a, Word b) { return a.emitter->binary(Binary::Remainder, a, b); }
inline Word operator&(Word a, Word b) { return a.emitter->binary(Binary::And, a, b); }
inline Word operator|(Word a, Word b) { return a.emitter->binary(Binary::Or, a, b); }
inline Word operator^(Word a, Word b) { return a.emitter->binary(Binary::Xor, a, b); }
inline Word operator+(Word a, int64_t b) { return a + a.emitter->word(b); }
inline Word operator-(Word a, int64_t b) { return a + a.emitter->word(-b); }
inline Word operator*(Word a, int64_t b) { return a * a.emitter->word(b); }
inline Word operator/(Word a, int64_t b) { return a / a.emitter->word(b); }
inline Word operator%(Word a, int64_t b) { return a % a.emitter->word(b); }
inline Word operator&(Word a, int64_t b) { return a & a.emitter->word(b); }
inline Word operator^(Word a, int64_t b) { return a ^ a.emitter->word(b); }
inline Word operator<<(Word a, int64_t b) {
  return a.emitter->binary(Binary::ShiftLeft, a, a.emitter->word(b));
}
inline Word operator>>(Word a, int64_t b) {
  return a.emitter->binary(Binary::ShiftRightLogical, a, a.emitter->word(b));
}
using lowering::ceilDivide;
inline Word ceilDivide(Word a, int64_t b) { return (a + (b - 1)) / b; }

} // namespace waiops::lowering::spirv
