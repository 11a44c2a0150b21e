#include "host/files/Npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

namespace waiops::host {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

struct Header {
  std::optional<std::string> type;
  std::optional<bool> fortranOrder;
  std::optional<std::vector<int64_t>> sizes;
};

/// Reads the Python dictionary that describes the array.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Result<Header> parse() {
    Failure damaged = bad("its .npy header is damaged");
    Header header;
    if (!eat("{"))
      return damaged;
    while (!eat("}")) {
      std::optional<std::string> key = string();
      if (!key || !eat(":"))
        return damaged;
      if (*key == "descr" && eat("["))
        return bad("it holds a structured array; a tensor is an array of numbers");
      if (*key == "descr")
        header.type = string();
      else if (*key == "fortran_order")
        header.fortranOrder = boolean();
      else if (*key == "shape")
        header.sizes = tuple();
      else
        return damaged;
      eat(",");
    }
    if (!header.type || !header.fortranOrder || !header.sizes)
      return damaged;
    return header;
  }

private:
  void skipSpace() { rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n"))); }

  bool eat(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string> string() {
    for (std::string_view quote : {"'", "\""})
      if (eat(quote)) {
        std::string text(rest.substr(0, rest.find(quote)));
        rest.remove_prefix(text.size());
        return eat(quote) ? std::optional(text) : std::nullopt;
      }
    return std::nullopt;
  }

  std::optional<bool> boolean() {
    if (eat("True"))
      return true;
    return eat("False") ? std::optional(false) : std::nullopt;
  }

  std::optional<std::vector<int64_t>> tuple() {
    if (!eat("("))
      return std::nullopt;
    std::vector<int64_t> sizes;
    while (!eat(")")) {
      int64_t size = 0;
      auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (error != std::errc() || size < 0 || sizes.size() > 64)
        return std::nullopt;
      rest.remove_prefix(end - rest.data());
      sizes.push_back(size);
      eat("L"); // Python 2's long integers
      eat(",");
    }
    return sizes;
  }

  std::string_view rest;
};

std::string spell(const std::vector<int64_t> &sizes) {
  std::string text;
  for (int64_t size : sizes)
    text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + ")";
}

Result<Shape> shapeOf(const std::vector<int64_t> &sizes, bool anyRank) {
  if (sizes.size() == 2)
    return Shape{1, sizes[0], sizes[1]};
  if (sizes.size() == 3)
    return Shape{sizes[0], sizes[1], sizes[2]};
  if (sizes.size() == 4 && sizes[0] == 1)
    return Shape{sizes[1], sizes[2], sizes[3]};
  if (anyRank)
    return Shape{1, 1, std::reduce(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies())};
  return bad("its shape is " + spell(sizes) + "; a tensor is (C, H, W), (1, C, H, W) or (H, W)");
}

/// The elements as the file stores them.
struct Payload {
  std::string descr, type; ///< With and without the byte order.
  std::vector<int64_t> sizes;
  size_t count;
  std::string_view bytes;
  bool fortranOrder;

  Failure unknownType() const {
    return bad("its element type is '" + descr.substr(0, 32) +
               "'; integers and floating-point numbers of up to 64 bits can be read");
  }

  /// The elements in C order and the host's byte order, with one or several T for each.
  template <class T> Result<std::vector<T>> read(size_t elementBytes = sizeof(T)) const {
    size_t needed = count * elementBytes;
    if (bytes.size() != needed)
      return bad("its header promises " + std::to_string(needed) + " bytes of elements, and " +
                 std::to_string(bytes.size()) + " follow");
    std::vector<T> values(needed / sizeof(T));
    auto *to = reinterpret_cast<char *>(values.data());
    if (fortranOrder)
      transposeInto(to, elementBytes);
    else
      std::ranges::copy(bytes, to);
    if (descr.starts_with('>'))
      for (size_t start = 0; start < needed; start += elementBytes)
        std::reverse(to + start, to + start + elementBytes);
    return values;
  }

  void transposeInto(char *to, size_t elementBytes) const {
    std::vector<int64_t> position(sizes.size()), strides(sizes.size());
    std::exclusive_scan(sizes.begin(), sizes.end(), strides.begin(), int64_t(elementBytes),
                        std::multiplies());
    int64_t from = 0;
    for (size_t next = 0; next < count; ++next) {
      to = std::copy_n(bytes.data() + from, elementBytes, to);
      for (size_t axis = sizes.size(); axis-- > 0;) {
        from += strides[axis];
        if (++position[axis] < sizes[axis])
          break;
        from -= std::exchange(position[axis], 0) * strides[axis];
      }
    }
  }
};

Result<Payload> payloadOf(std::string_view file) {
  if (file.starts_with("PK"))
    return bad("it is an .npz archive; save the one array with numpy.save");
  if (!file.starts_with(kMagic))
    return bad("it is not an .npy file");
  Failure cutShort = bad("it ends inside its .npy header");
  if (file.size() < 12)
    return cutShort;
  int version = static_cast<uint8_t>(file[6]);
  if (version < 1 || version > 3)
    return bad("it has .npy format " + std::to_string(version) + "; 1 to 3 can be read");
  size_t lengthBytes = version == 1 ? 2 : 4, length = 0;
  std::memcpy(&length, file.data() + 8, lengthBytes);
  file.remove_prefix(8 + lengthBytes);
  if (length > file.size())
    return cutShort;

  WAIOPS_ASSIGN(Header header, HeaderParser(file.substr(0, length)).parse());
  const std::vector<int64_t> &sizes = *header.sizes;
  // Zeros are left out, so that no product of some of the sizes can overflow later.
  int64_t most = sizeof(int64_t);
  size_t count = 1;
  for (int64_t size : sizes) {
    if (__builtin_mul_overflow(most, std::max<int64_t>(size, 1), &most))
      return bad("its shape " + spell(sizes) + " is more than any file can hold");
    count *= size;
  }
  const std::string &descr = *header.type;
  std::string type = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  return Payload{descr, type, sizes, count, file.substr(length), *header.fortranOrder};
}

using Decoded = Result<std::variant<Array, RealArray>>;

template <class T> Decoded integers(const Payload &payload, Shape shape) {
  WAIOPS_ASSIGN(std::vector<T> values, payload.read<T>());
  return {Array{shape, std::move(values)}};
}

Decoded unsigned64(const Payload &payload, Shape shape) {
  WAIOPS_ASSIGN(std::vector<int64_t> values, payload.read<int64_t>());
  for (int64_t value : values)
    if (value < 0)
      return Failure{Code::FieldRange, "the element " +
                                           std::to_string(static_cast<uint64_t>(value)) +
                                           " does not fit 64 signed bits"};
  return {Array{shape, std::move(values)}};
}

/// IEEE binary16, which C++20 lacks.
struct Half {
  uint16_t bits;

  explicit operator double() const {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double size = exponent == 0   ? std::ldexp(fraction, -24)
                  : exponent < 31 ? std::ldexp(1024 + fraction, exponent - 25)
                  : fraction == 0 ? HUGE_VAL
                                  : std::nan("");
    return bits >> 15 ? -size : size;
  }
};

template <class T> Decoded reals(const Payload &payload, Shape shape) {
  WAIOPS_ASSIGN(std::vector<T> values, payload.read<T>());
  RealArray array{shape, std::vector<double>(values.size())};
  std::transform(values.begin(), values.end(), array.elements.begin(),
                 [](T value) { return static_cast<double>(value); });
  return {std::move(array)};
}

using Reader = Decoded (*)(const Payload &, Shape);

constexpr std::pair<std::string_view, Reader> kReaders[] = {
    {"b1", integers<uint8_t>},  {"u1", integers<uint8_t>}, {"i1", integers<int8_t>},
    {"u2", integers<uint16_t>}, {"i2", integers<int16_t>}, {"u4", integers<uint32_t>},
    {"i4", integers<int32_t>},  {"u8", unsigned64},        {"i8", integers<int64_t>},
    {"f2", reals<Half>},        {"f4", reals<float>},      {"f8", reals<double>},
};

Reader readerOf(std::string_view type) {
  for (auto [name, read] : kReaders)
    if (name == type)
      return read;
  return nullptr;
}

std::string encode(char kind, size_t elementBytes, Shape shape, std::span<const std::byte> bytes) {
  std::string header = std::string("{'descr': '") + (elementBytes == 1 ? '|' : '<') + kind +
                       std::to_string(elementBytes) + "', 'fortran_order': False, 'shape': " +
                       spell({shape.channels, shape.height, shape.width}) + ", }";
  // The elements start at a multiple of 64 bytes; magic, version and length take 10.
  header.resize((10 + header.size() + 64) / 64 * 64 - 11, ' ');
  header += '\n';
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  file += header;
  file.append(reinterpret_cast<const char *>(bytes.data()), bytes.size());
  return file;
}

} // namespace

Result<RawArray> decodeRawNpy(std::string_view file) {
  WAIOPS_ASSIGN(Payload payload, payloadOf(file));
  if (payload.type != "V2" && !readerOf(payload.type))
    return payload.unknownType();
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, payload.read<uint8_t>(payload.type.back() - '0'));
  return RawArray{payload.type, payload.sizes, std::move(bytes)};
}

Decoded decodeNpy(std::string_view file, std::vector<int64_t> *sizes) {
  WAIOPS_ASSIGN(Payload payload, payloadOf(file));
  WAIOPS_ASSIGN(Shape shape, shapeOf(payload.sizes, sizes != nullptr));
  if (sizes)
    *sizes = payload.sizes;
  Reader read = readerOf(payload.type);
  return read ? read(payload, shape) : payload.unknownType();
}

std::string encodeNpy(const Array &array) {
  return encode(array.isSigned() ? 'i' : 'u', array.elementBytes(), array.shape, array.bytes());
}

std::string encodeNpy(const RealArray &array) {
  std::vector<float> values(array.elements.begin(), array.elements.end());
  return encode('f', sizeof(float), array.shape, std::as_bytes(std::span(values)));
}

} // namespace waiops::host
