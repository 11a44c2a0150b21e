#include "dialect/import/onnx/Constant.h"

#include "host/files/Text.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace waiops::importer::onnx {
namespace {

struct Bfloat16 {
  uint16_t bits;
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

template <class T> Reals decodeAs(std::string_view bytes, int64_t count) {
  Reals values(count);
  for (int64_t index = 0; index < count; ++index) {
    T value;
    std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
    values[index] = static_cast<double>(value);
  }
  return values;
}

Reals decodeNibbles(std::string_view bytes, int64_t count, bool isSigned) {
  Reals values(count);
  for (int64_t index = 0; index < count; ++index) {
    int nibble = bytes[index / 2] >> (index % 2 * 4) & 15;
    values[index] = isSigned && nibble > 7 ? nibble - 16 : nibble;
  }
  return values;
}

Reals decodeElements(std::string_view bytes, Type type, int64_t count) {
  switch (type) {
  case Type::Float:
    return decodeAs<float>(bytes, count);
  case Type::Double:
    return decodeAs<double>(bytes, count);
  case Type::Float16:
    return decodeAs<_Float16>(bytes, count);
  case Type::Bfloat16:
    return decodeAs<Bfloat16>(bytes, count);
  case Type::Bool:
  case Type::Uint8:
    return decodeAs<uint8_t>(bytes, count);
  case Type::Int8:
    return decodeAs<int8_t>(bytes, count);
  case Type::Uint16:
    return decodeAs<uint16_t>(bytes, count);
  case Type::Int16:
    return decodeAs<int16_t>(bytes, count);
  case Type::Uint32:
    return decodeAs<uint32_t>(bytes, count);
  case Type::Int32:
    return decodeAs<int32_t>(bytes, count);
  case Type::Uint64:
    return decodeAs<uint64_t>(bytes, count);
  case Type::Int64:
    return decodeAs<int64_t>(bytes, count);
  case Type::Uint4:
  case Type::Int4:
    return decodeNibbles(bytes, count, type == Type::Int4);
  }
  return {};
}

constexpr Reals Constant::*kLists[] = {&Constant::data, &Constant::steps, &Constant::sized};

/// A constant of this shape, for which `walk` names each element's place in `source`.
template <class Walk> Constant gathered(const Constant &source, const Dims &shape, Walk walk) {
  Constant result{shape, {}, source.type};
  int64_t count = elementsOf(shape);
  if (!Budget::form(count) || count == 0)
    return result;
  for (auto list : kLists)
    if (const Reals &from = source.*list; !from.empty()) {
      (result.*list).resize(count);
      walk([&, next = (result.*list).data()](int64_t place) mutable { *next++ = from[place]; });
    }
  return result;
}

} // namespace

std::string shown(std::string_view text, size_t longest) {
  return host::printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

int64_t bytesOf(const Dims &dims, Type type) {
  std::optional<Interval> range = rangeOf(type);
  require(range || isReal(type), "a tensor has element type ", int(type),
          ", which is not supported");
  int bits = type == Type::Bool ? 8
             : range            ? int(std::bit_ceil(unsigned(std::bit_width(uint64_t(range->hi)))))
             : type == Type::Double ? 64
             : type == Type::Float  ? 32
                                    : 16;
  return (elementsOf(dims) * bits + 7) / 8;
}

void requireBytes(int64_t found, int64_t wanted) {
  require(found == wanted, "a tensor has ", found, " bytes, and must have ", wanted);
}

Constant decodeConstant(const Dims &dims, Type type,
                        const std::function<std::string_view()> &bytes) {
  Constant constant{dims, {}, type};
  if (Budget::form(elementsOf(dims))) {
    std::string_view given = bytes();
    requireBytes(std::ssize(given), bytesOf(dims, type));
    constant.data = decodeElements(given, type, elementsOf(dims));
  }
  return constant;
}

bool isReal(Type type) {
  return type == Type::Float || type == Type::Double || type == Type::Float16 ||
         type == Type::Bfloat16;
}

std::optional<Interval> rangeOf(Type type) {
  static constexpr std::pair<Type, Interval> kRanges[] = {{Type::Bool, {0, 1}},
                                                          {Type::Uint4, {0, 15}},
                                                          {Type::Int4, {-8, 7}},
                                                          {Type::Uint8, Interval::of<uint8_t>()},
                                                          {Type::Int8, Interval::of<int8_t>()},
                                                          {Type::Uint16, Interval::of<uint16_t>()},
                                                          {Type::Int16, Interval::of<int16_t>()},
                                                          {Type::Uint32, Interval::of<uint32_t>()},
                                                          {Type::Int32, Interval::of<int32_t>()},
                                                          {Type::Uint64, {0, INT64_MAX}},
                                                          {Type::Int64, Interval::of<int64_t>()}};
  for (auto [listed, range] : kRanges)
    if (listed == type)
      return range;
  return std::nullopt;
}

int64_t elementsOf(const Dims &dims) {
  requireRoom(std::ssize(dims) <= kMostRank, "a tensor has ", dims.size(),
              " dimensions, and the most is ", kMostRank);
  double count = 1, nonZero = 1;
  for (int64_t dim : dims) {
    if (dim < 0)
      throw Objection{"the shape " + spell(dims) + " has a negative dimension", true};
    count *= double(dim);
    nonZero *= double(std::max<int64_t>(dim, 1));
  }
  if (nonZero > 0x1p40)
    throw Objection{"the shape " + spell(dims) + " passes 2^40 elements", false, true};
  return int64_t(count);
}

Dims stridesOf(const Dims &dims) {
  Dims strides(dims.size(), 1);
  for (size_t axis = dims.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * dims[axis];
  return strides;
}

Dims broadcastDims(const Dims &a, const Dims &b) {
  if (a.size() < b.size())
    return broadcastDims(b, a);
  Dims both = a;
  requireRoom(std::ssize(a) <= kMostRank, "a shape has more than ", kMostRank, " dimensions");
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t &dim = both[a.size() - b.size() + axis];
    if (dim != b[axis] && dim != 1 && b[axis] != 1)
      throw Objection{"the shapes " + spell(a) + " and " + spell(b) + " do not broadcast", true};
    dim = dim == 1 ? b[axis] : dim;
  }
  return both;
}

int64_t axisWithin(int64_t axis, int64_t rank) {
  requireShape(axis >= -rank && axis < rank, "the index ", axis, " is not within ", rank);
  return axis < 0 ? axis + rank : axis;
}

std::string spell(const Dims &dims) {
  std::string text;
  for (size_t axis = 0; axis < dims.size() && text.size() <= kLongestName; ++axis)
    text += joinText(text.empty() ? "" : ", ", dims[axis]);
  return "(" + shown(text) + ")";
}

bool isIdentity(const Dims &indices, int64_t count) {
  int64_t next = 0;
  return std::ssize(indices) == count &&
         std::ranges::all_of(indices, [&](int64_t index) { return index == next++; });
}

Dims Constant::integers() const {
  Budget::list(isHollow() ? elementsOf(dims) : std::ssize(data));
  require(!isHollow(), "a list is not known");
  Dims values;
  for (double value : data)
    values.push_back(std::isnan(value) ? 0 : int64_t(std::clamp(value, -0x1p60, 0x1p60)));
  return values;
}

double Constant::scalar() const {
  Budget::list(std::ssize(data));
  if (data.empty() || !allEqual(data))
    throw Objection{"an operand of shape " + spell(dims) + " must be a single number", false};
  return data[0];
}

Constant Constant::strided(const Dims &shape, const Dims &strides, int64_t first) const {
  return gathered(*this, shape, [&](auto add) {
    Dims index(shape.size());
    int64_t place = first;
    for (int64_t left = elementsOf(shape); left > 0; --left) {
      add(place);
      for (size_t axis = shape.size(); axis-- > 0; index[axis] = 0) {
        if (++index[axis] < shape[axis]) {
          place += strides[axis];
          break;
        }
        place -= (shape[axis] - 1) * strides[axis];
      }
    }
  });
}

Constant Constant::broadcast(const Dims &shape) const {
  if (broadcastDims(dims, shape) != shape)
    throw Objection{"the shape " + spell(dims) + " does not broadcast to " + spell(shape), true};
  Dims strides = stridesOf(dims);
  for (size_t axis = 0; axis < dims.size(); ++axis)
    strides[axis] *= dims[axis] != 1;
  strides.insert(strides.begin(), shape.size() - dims.size(), 0);
  return strided(shape, strides);
}

Constant Constant::transposed(const Dims &order) const {
  Dims own = stridesOf(dims), shape, strides;
  for (int64_t axis : order) {
    shape.push_back(dims[axis]);
    strides.push_back(own[axis]);
  }
  return strided(shape, strides);
}

Constant Constant::taken(int64_t axis, const Dims &indices) const {
  Dims shape = dims;
  shape[axis] = std::ssize(indices);
  int64_t inner = stridesOf(dims)[axis];
  return gathered(*this, shape, [&](auto add) {
    for (int64_t first = 0; first < std::ssize(data); first += inner * dims[axis])
      for (int64_t index : indices)
        for (int64_t k = 0; k < inner; ++k)
          add(first + index * inner + k);
  });
}

Constant Constant::reshaped(const Dims &shape) const {
  int64_t count = elementsOf(shape);
  if (count != elementsOf(dims))
    throw Objection{"the shape " + spell(dims) + " cannot become " + spell(shape), true};
  return gathered(*this, shape, [&](auto add) {
    for (int64_t place = 0; place < count; ++place)
      add(place);
  });
}

Constant concatenate(std::vector<const Constant *> parts, int64_t axis) {
  Constant result{parts[0]->dims, {}, parts[0]->type};
  result.dims[axis] = 0;
  for (const Constant *part : parts) {
    requireShape(part->rank() == result.rank(), "its operands differ in rank");
    Dims others = part->dims;
    others[axis] = result.dims[axis];
    requireShape(others == result.dims, "its operands' shapes differ");
    result.dims[axis] += part->dims[axis];
  }
  bool hollow = std::ranges::any_of(parts, &Constant::isHollow);
  if (int64_t count = elementsOf(result.dims); !Budget::form(count) || hollow || count == 0)
    return result;
  std::erase_if(parts, [](const Constant *part) { return part->data.empty(); });
  bool sized =
      std::ranges::any_of(parts, [](const Constant *part) { return !part->sized.empty(); });
  int64_t outer = elementsOf({result.dims.begin(), result.dims.begin() + axis});
  for (int64_t row = 0; row < outer; ++row)
    for (const Constant *part : parts) {
      int64_t length = std::ssize(part->data) / outer;
      for (int64_t at = row * length; at < (row + 1) * length; ++at) {
        result.data.push_back(part->data[at]);
        if (sized)
          result.sized.push_back(part->sized.empty() ? 0 : part->sized[at]);
      }
    }
  return result;
}

} // namespace waiops::importer::onnx
