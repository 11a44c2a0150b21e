// What a dispatch passes to a native kernel: buffers, sizes and constants. Internal.
#pragma once

#include "lowering/cpu/Emitter.h"
#include "lowering/region/Layout.h"

#include <map>

namespace waiops::lowering::cpu {

/// The emitter of one kernel, with the means to reach its arguments.
class Arguments {
public:
  /// Loads every argument, as LLVM could not tell that no store changes one.
  Arguments(mlir::ModuleOp module, llvm::StringRef name, Layout layout, bool sharesCode);

  Lanes firstRow() const { return parameters[0]; }
  Lanes endRow() const { return parameters[1]; }
  Lanes size(mlir::Value value, bool high = false);

  Address start(mlir::Value buffer) const;
  Lanes pixelIndex(mlir::Value buffer, Lanes row, Lanes column);
  Address pixel(mlir::Value buffer, Lanes row, Lanes column);

  /// `count` adjacent entries of `values`.
  Lanes constants(llvm::ArrayRef<int64_t> values, Lanes first, int64_t count);
  /// The entry of `values` for each lane of `index`.
  Lanes constant(llvm::ArrayRef<int64_t> values, Lanes index);
  /// A literal, or for a pooled constant a load.
  Lanes number(mlir::arith::ConstantIntOp constant);
  Lanes lookUp(ir::LookupOp lookup, Lanes index);

  Layout layout;
  Emitter e;
  std::vector<int32_t> pool; ///< What binding 0 must hold.

private:
  Address pooled(llvm::ArrayRef<int64_t> values);

  bool sharesCode; ///< Whether a list is loaded even where its entries could be literals.
  Values parameters;
  llvm::SmallVector<Address> bindings;
  std::map<std::vector<int32_t>, int64_t> places;
};

} // namespace waiops::lowering::cpu
