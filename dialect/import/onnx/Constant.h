// A tensor whose value is known while the model is read. Internal.
#pragma once

#include "dialect/import/onnx/Budget.h"
#include "dialect/import/real/Limits.h"
#include "dialect/import/real/Network.h"
#include "runtime/core/Text.h"

#include <memory>

namespace waiops::importer::onnx {

using Dims = std::vector<int64_t>;

/// Why a node cannot be imported. It is thrown within the reader, which turns it into a Failure.
struct Objection {
  std::string reason;
  bool aboutShapes; ///< Such a fault may only follow from an earlier node's.
  bool tooLarge = false;
};

template <class... Parts> void require(bool holds, const Parts &...parts) {
  if (!holds)
    throw Objection{joinText(parts...), false};
}

template <class... Parts> void requireShape(bool holds, const Parts &...parts) {
  if (!holds)
    throw Objection{joinText(parts...), true};
}

template <class... Parts> void requireRoom(bool holds, const Parts &...parts) {
  if (!holds)
    throw Objection{joinText(parts...), false, true};
}

/// A file's text as a message or a report may hold it: printable, and not long.
std::string shown(std::string_view text, size_t longest = kLongestName);

/// As ONNX numbers them.
enum class Type {
  Float = 1,
  Uint8 = 2,
  Int8 = 3,
  Uint16 = 4,
  Int16 = 5,
  Int32 = 6,
  Int64 = 7,
  Bool = 9,
  Float16 = 10,
  Double = 11,
  Uint32 = 12,
  Uint64 = 13,
  Bfloat16 = 16,
  Uint4 = 21,
  Int4 = 22,
};

bool isReal(Type type);
/// Nothing for a type that is not an integer's.
std::optional<Interval> rangeOf(Type type);

struct Constant {
  Dims dims;
  Reals data;
  Type type = Type::Float;
  /// Empty, or for each element: the step of which it is a multiple, if it was dequantised.
  Reals steps;
  /// Empty, or for each element: 1 if it follows from the sides of an activation.
  Reals sized;

  int64_t rank() const { return std::ssize(dims); }
  /// Whether it lacks its elements, as a large one does in a rehearsal (Budget.h).
  bool isHollow() const { return data.empty() && std::count(dims.begin(), dims.end(), 0) == 0; }
  bool isSized() const { return std::count(sized.begin(), sized.end(), 1) > 0; }
  Dims integers() const;
  double scalar() const;

  /// The elements at `first + Σ index[axis] · strides[axis]`, for every index within `shape`.
  Constant strided(const Dims &shape, const Dims &strides, int64_t first = 0) const;
  Constant broadcast(const Dims &shape) const;
  Constant transposed(const Dims &order) const;
  Constant taken(int64_t axis, const Dims &indices) const;
  Constant reshaped(const Dims &shape) const;
};

Constant concatenate(std::vector<const Constant *> parts, int64_t axis);

/// Refuses dimensions that are negative, or too many elements to hold.
int64_t elementsOf(const Dims &dims);
Dims stridesOf(const Dims &dims);
Dims broadcastDims(const Dims &a, const Dims &b);
/// From 0 to below `rank`; a negative axis counts from the end.
int64_t axisWithin(int64_t axis, int64_t rank);
std::string spell(const Dims &dims);
/// Whether they are 0, 1, 2 and so on, to below `count`.
bool isIdentity(const Dims &indices, int64_t count);

/// How many bytes `raw_data` has for a tensor.
int64_t bytesOf(const Dims &dims, Type type);
void requireBytes(int64_t found, int64_t wanted);
/// From little-endian elements, as `raw_data` holds them. `bytes` is called only if they are
/// needed.
Constant decodeConstant(const Dims &dims, Type type,
                        const std::function<std::string_view()> &bytes);

} // namespace waiops::importer::onnx
