#include "dialect/import/onnx/Constant.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace waiops::importer::onnx {
namespace {

struct Bfloat16 {
  uint16_t bits;
  explicit operator double() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

void requireBytes(std::string_view bytes, int64_t wanted) {
  require(std::ssize(bytes) == wanted, "a tensor has ", bytes.size(), " bytes, and must have ",
          wanted);
}

template <class T> Reals decodeAs(std::string_view bytes, int64_t count) {
  requireBytes(bytes, count * int64_t{sizeof(T)});
  Reals values(count);
  for (int64_t index = 0; index < count; ++index) {
    T value;
    std::memcpy(&value, bytes.data() + index * sizeof(T), sizeof(T));
    values[index] = static_cast<double>(value);
  }
  return values;
}

Reals decodeNibbles(std::string_view bytes, int64_t count, bool isSigned) {
  requireBytes(bytes, (count + 1) / 2);
  Reals values(count);
  for (int64_t index = 0; index < count; ++index) {
    int nibble = bytes[index / 2] >> (index % 2 * 4) & 15;
    values[index] = isSigned && nibble > 7 ? nibble - 16 : nibble;
  }
  return values;
}

} // namespace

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
  throw Objection{joinText("a tensor has element type ", int(type), ", which is not supported")};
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
  double count = 1, nonZero = 1;
  for (int64_t dim : dims) {
    requireShape(dim >= 0, "the shape ", spell(dims), " has a negative dimension");
    count *= double(dim);
    nonZero *= double(std::max<int64_t>(dim, 1));
  }
  requireShape(nonZero <= 0x1p40, "the shape ", spell(dims), " is too large");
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
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t &dim = both[a.size() - b.size() + axis];
    requireShape(dim == b[axis] || dim == 1 || b[axis] == 1, "the shapes ", spell(a), " and ",
                 spell(b), " do not broadcast");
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
  for (int64_t dim : dims)
    text += joinText(text.empty() ? "" : ", ", dim);
  return "(" + text + ")";
}

Dims Constant::integers() const {
  Dims values;
  for (double value : data)
    values.push_back(std::isnan(value) ? 0 : int64_t(std::clamp(value, -0x1p60, 0x1p60)));
  return values;
}

double Constant::scalar() const {
  require(!data.empty() && allEqual(data), "an operand of shape ", spell(dims),
          " must be a single number");
  return data[0];
}

Constant Constant::picked(const Dims &shape, const Dims &places) const {
  Constant result{shape, {}, type};
  for (auto list : {&Constant::data, &Constant::steps, &Constant::sized})
    if (!(this->*list).empty()) {
      (result.*list).reserve(places.size());
      for (int64_t place : places)
        (result.*list).push_back((this->*list)[place]);
    }
  return result;
}

Constant Constant::strided(const Dims &shape, const Dims &strides, int64_t first) const {
  requireShape(elementsOf(shape) <= int64_t{1} << 30, "a constant of shape ", spell(shape),
               " is too large");
  Dims places{first};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Dims finer;
    finer.reserve(places.size() * shape[axis]);
    for (int64_t place : places)
      for (int64_t index = 0; index < shape[axis]; ++index)
        finer.push_back(place + index * strides[axis]);
    places = std::move(finer);
  }
  return picked(shape, places);
}

Constant Constant::broadcast(const Dims &shape) const {
  requireShape(broadcastDims(dims, shape) == shape, "the shape ", spell(dims),
               " does not broadcast to ", spell(shape));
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
  Dims shape = dims, places;
  shape[axis] = std::ssize(indices);
  int64_t inner = stridesOf(dims)[axis];
  for (int64_t first = 0; first < std::ssize(data); first += inner * dims[axis])
    for (int64_t index : indices)
      for (int64_t k = 0; k < inner; ++k)
        places.push_back(first + index * inner + k);
  return picked(shape, places);
}

Constant Constant::reshaped(const Dims &shape) const {
  requireShape(elementsOf(shape) == std::ssize(data), "the shape ", spell(dims), " cannot become ",
               spell(shape));
  Constant result = *this;
  result.dims = shape;
  return result;
}

Constant concatenate(const std::vector<const Constant *> &parts, int64_t axis) {
  Constant result{parts[0]->dims, {}, parts[0]->type};
  result.dims[axis] = 0;
  for (const Constant *part : parts) {
    requireShape(part->rank() == result.rank(), "its operands differ in rank");
    Dims others = part->dims;
    others[axis] = result.dims[axis];
    requireShape(others == result.dims, "its operands' shapes differ");
    result.dims[axis] += part->dims[axis];
  }
  int64_t outer = elementsOf({result.dims.begin(), result.dims.begin() + axis});
  for (int64_t row = 0; row < outer; ++row)
    for (const Constant *part : parts) {
      int64_t length = std::ssize(part->data) / outer;
      for (int64_t at = row * length; at < (row + 1) * length; ++at) {
        result.data.push_back(part->data[at]);
        result.sized.push_back(part->sized.empty() ? 0 : part->sized[at]);
      }
    }
  return result;
}

} // namespace waiops::importer::onnx
