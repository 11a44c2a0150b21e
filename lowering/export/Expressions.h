// A program's sizes as the straight-line expressions of a bundle. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"

#include <llvm/ADT/DenseMap.h>
#include <mlir/IR/Block.h>

#include <map>

namespace waiops::lowering {

class Expressions;

struct Expression {
  Expressions *owner;
  uint32_t index;
};

class Expressions {
public:
  /// Translates every size of the program's block.
  Expressions(std::vector<fb::Expression> &steps, mlir::Block &program);

  Expression of(mlir::Value size) { return {this, sizes.at(size)}; }
  Expression constant(int64_t value) { return leaf(fb::Operation::Constant, value); }
  Expression computeUnits() { return leaf(fb::Operation::ComputeUnits, 0); }
  Expression combine(fb::Operation operation, Expression a, Expression b);

private:
  Expression leaf(fb::Operation operation, int64_t value) { return add({value, 0, 0, operation}); }
  Expression add(const fb::Expression &step);
  Expression translate(mlir::Operation &op);

  std::vector<fb::Expression> &steps;
  std::map<std::tuple<fb::Operation, int64_t, uint32_t, uint32_t>, uint32_t> known;
  llvm::DenseMap<mlir::Value, uint32_t> sizes;
};

inline Expression operator+(Expression a, Expression b) {
  return a.owner->combine(fb::Operation::Add, a, b);
}
inline Expression operator*(Expression a, Expression b) {
  return a.owner->combine(fb::Operation::Multiply, a, b);
}
inline Expression operator*(Expression a, int64_t b) { return a * a.owner->constant(b); }
inline Expression operator/(Expression a, int64_t b) {
  return a.owner->combine(fb::Operation::FloorDivide, a, a.owner->constant(b));
}
inline Expression ceilDivide(Expression a, int64_t b) { return (a + a.owner->constant(b - 1)) / b; }
inline Expression min(Expression a, Expression b) {
  return a.owner->combine(fb::Operation::Minimum, a, b);
}
inline Expression max(Expression a, Expression b) {
  return a.owner->combine(fb::Operation::Maximum, a, b);
}

} // namespace waiops::lowering
