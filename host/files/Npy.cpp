#include "host/files/Npy.h"

#include "host/files/NpyHeader.h"
#include "host/files/Pieces.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

namespace waiops::host {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kLongestHeader = size_t{1} << 20;

/// Each integer type, and the bound for which an Array takes that type.
constexpr std::pair<std::string_view, Interval> kIntegerTypes[] = {
    {"b1", Interval::of<uint8_t>()}, {"u1", Interval::of<uint8_t>()},
    {"i1", Interval::of<int8_t>()},  {"u2", Interval::of<uint16_t>()},
    {"i2", Interval::of<int16_t>()}, {"u4", Interval::of<uint32_t>()},
    {"i4", Interval::of<int32_t>()}, {"u8", Interval::of<int64_t>()},
    {"i8", Interval::of<int64_t>()}};

std::optional<Interval> rangeOf(std::string_view type) {
  for (auto [name, range] : kIntegerTypes)
    if (name == type)
      return range;
  return std::nullopt;
}

Failure bad(const auto &...parts) { return {Code::File, joinText(parts...)}; }

Failure unknownType(const std::string &descr) {
  return bad("its element type is '", descr.substr(0, 32),
             "'; integers and floating-point numbers of up to 64 bits can be read");
}

std::string spell(const std::vector<int64_t> &sizes) {
  std::string text;
  for (int64_t size : sizes)
    text += (text.empty() ? "" : ", ") + std::to_string(size);
  return "(" + text + ")";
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

template <class T> std::vector<double> doublesOf(std::span<const std::byte> run) {
  std::vector<double> values(run.size() / sizeof(T));
  for (size_t index = 0; index < values.size(); ++index) {
    T value;
    std::memcpy(&value, &run[index * sizeof(T)], sizeof(T));
    values[index] = static_cast<double>(value);
  }
  return values;
}

std::string encode(char kind, size_t elementBytes, Shape shape, std::span<const std::byte> bytes) {
  return npyHeader(kind, elementBytes, shape)
      .append(reinterpret_cast<const char *>(bytes.data()), bytes.size());
}

} // namespace

/// Takes elements in the file's order, and puts each in its place.
class NpyFile::Scatter {
public:
  Scatter(const NpyFile &file, std::span<std::byte> to, size_t elementBytes)
      : next(to.data()), elementBytes(elementBytes) {
    if (!file.fortranOrder && !file.channelsLast)
      return;
    // From the last axis back. With channels last, that one is the result's outermost.
    auto stride = static_cast<int64_t>(elementBytes);
    for (auto size = file.storedSizes.rbegin(); size != file.storedSizes.rend(); ++size) {
      bool isMoved = file.channelsLast && axes.empty();
      axes.push_back({*size, isMoved ? std::ssize(to) / std::max<int64_t>(*size, 1) : stride});
      stride *= isMoved ? 1 : *size;
    }
    if (file.fortranOrder)
      std::ranges::reverse(axes);
    std::erase_if(axes, [](const Axis &axis) { return axis.size == 1; });
  }

  void put(std::span<const std::byte> run) {
    if (axes.empty()) {
      next = std::ranges::copy(run, next).out;
      return;
    }
    for (size_t start = 0; start < run.size(); start += elementBytes) {
      std::memcpy(next, &run[start], elementBytes);
      for (Axis &axis : axes) {
        if (++axis.position < axis.size) {
          next += axis.strideBytes;
          break;
        }
        next -= (std::exchange(axis.position, 0) - 1) * axis.strideBytes;
      }
    }
  }

private:
  struct Axis {
    int64_t size, strideBytes, position = 0;
  };
  std::vector<Axis> axes; ///< Fastest in the file first; none if the two orders are one.
  std::byte *next;
  size_t elementBytes;
};

Result<NpyFile> NpyFile::open(Source source) {
  WAIOPS_ASSIGN(std::string prefix, source.peek(0, 12));
  if (prefix.starts_with("PK"))
    return bad("it is an .npz archive; save the one array with numpy.save");
  if (!prefix.starts_with(kMagic))
    return bad("it is not an .npy file");
  Failure cutShort = bad("it ends inside its .npy header");
  if (prefix.size() < 12)
    return cutShort;
  int version = static_cast<uint8_t>(prefix[6]);
  if (version < 1 || version > 3)
    return bad("it has .npy format ", version, "; 1 to 3 can be read");
  size_t lengthBytes = version == 1 ? 2 : 4, length = 0;
  std::memcpy(&length, prefix.data() + 8, lengthBytes);
  if (8 + lengthBytes + length > source.size())
    return cutShort;
  if (length > kLongestHeader)
    return bad("its .npy header has ", length, " bytes, and the most is ", kLongestHeader);
  WAIOPS_ASSIGN(std::string text, source.peek(8 + lengthBytes, length));
  WAIOPS_ASSIGN(NpyHeader header, parseNpyHeader(text));

  NpyFile file(std::move(source));
  file.start = 8 + lengthBytes + length;
  file.storedSizes = header.sizes;
  file.fortranOrder = header.fortranOrder;
  file.bigEndian = header.descr.starts_with('>');
  // Zeros are left out, so that no product of some of the sizes can overflow later.
  int64_t most = sizeof(int64_t);
  file.count = 1;
  for (int64_t size : header.sizes) {
    if (__builtin_mul_overflow(most, std::max<int64_t>(size, 1), &most))
      return bad("its shape ", spell(header.sizes), " is more than any file can hold");
    file.count *= size;
  }
  std::string type = header.descr.substr(header.descr.find_first_of("<>|=") == 0 ? 1 : 0);
  if (!rangeOf(type) && type != "f2" && type != "f4" && type != "f8" && type != "V2")
    return unknownType(header.descr);
  file.elementType = type;
  if (uint64_t needed = file.count * file.elementBytes(), found = file.source.size() - file.start;
      found != needed)
    return bad("its header promises ", needed, " bytes of elements, and ", found, " follow");
  return file;
}

Result<Shape> NpyFile::shape() const {
  std::span<const int64_t> axes = storedSizes;
  if (axes.size() == 2)
    return Shape{1, axes[0], axes[1]};
  if (axes.size() == 4 && axes[0] == 1)
    axes = axes.subspan(1);
  if (axes.size() != 3)
    return bad("its shape is ", spell(storedSizes),
               "; a tensor is (C, H, W), (1, C, H, W) or (H, W)");
  return channelsLast ? Shape{axes[2], axes[0], axes[1]} : Shape{axes[0], axes[1], axes[2]};
}

Status NpyFile::forEachRun(const std::function<Status(std::span<const std::byte>)> &take) const {
  size_t bytes = elementBytes();
  std::vector<std::byte> run;
  for (uint64_t done = 0; done < count; done += kPieceElements) {
    run.resize(std::min<uint64_t>(kPieceElements, count - done) * bytes);
    WAIOPS_TRY(source.read(start + done * bytes, run));
    for (size_t first = 0; bigEndian && first < run.size(); first += bytes)
      std::reverse(&run[first], &run[first] + bytes);
    WAIOPS_TRY(take(run));
  }
  return ok();
}

Status NpyFile::readInto(std::span<std::byte> to) const {
  if (!fortranOrder && !channelsLast && !bigEndian)
    return source.read(start, to);
  Scatter scatter(*this, to, elementBytes());
  return forEachRun([&](std::span<const std::byte> run) {
    scatter.put(run);
    return ok();
  });
}

RealArray NpyFile::realsOf(std::span<const std::byte> run) const {
  std::vector<double> values = elementBytes() == 2   ? doublesOf<Half>(run)
                               : elementBytes() == 4 ? doublesOf<float>(run)
                                                     : doublesOf<double>(run);
  return {{1, 1, std::ssize(values)}, std::move(values)};
}

Result<std::variant<Array, RealArray>> NpyFile::read(Shape shape) const {
  if (isReal()) {
    RealArray reals{shape, std::vector<double>(count)};
    Scatter scatter(*this, std::as_writable_bytes(std::span(reals.elements)), sizeof(double));
    WAIOPS_TRY(forEachRun([&](std::span<const std::byte> run) {
      RealArray piece = realsOf(run);
      scatter.put(std::as_bytes(std::span(piece.elements)));
      return ok();
    }));
    return {std::move(reals)};
  }
  std::optional<Interval> range = rangeOf(elementType);
  if (!range)
    return unknownType(elementType);
  Array array = Array::holding(*range, shape);
  WAIOPS_TRY(readInto(array.bytes()));
  if (elementType == "u8" && array.range().lo < 0)
    return Failure{Code::FieldRange,
                   joinText("the element ", static_cast<uint64_t>(array.range().lo),
                            " does not fit 64 signed bits")};
  return {std::move(array)};
}

Result<std::vector<uint8_t>> NpyFile::readRaw() const {
  std::vector<uint8_t> bytes(count * elementBytes());
  WAIOPS_TRY(readInto(std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

Result<Array>
NpyFile::readAs(Shape shape, Interval bound,
                const std::function<Result<Array>(const RealArray &)> &convert) const {
  Array array = Array::holding(bound, shape);
  Scatter scatter(*this, array.bytes(), array.elementBytes());
  WAIOPS_TRY(forEachRun([&](std::span<const std::byte> run) -> Status {
    WAIOPS_ASSIGN(Array piece, convert(realsOf(run)));
    scatter.put(piece.bytes());
    return ok();
  }));
  return array;
}

Result<RawArray> decodeRawNpy(std::string_view file) {
  WAIOPS_ASSIGN(NpyFile array, NpyFile::open(Source(file)));
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, array.readRaw());
  return RawArray{array.type(), array.sizes(), std::move(bytes)};
}

Result<std::variant<Array, RealArray>> decodeNpy(std::string_view file,
                                                 std::vector<int64_t> *sizes) {
  WAIOPS_ASSIGN(NpyFile array, NpyFile::open(Source(file)));
  Result<Shape> shape = array.shape();
  if (sizes)
    *sizes = array.sizes();
  if (sizes && !shape)
    shape =
        Shape{1, 1, std::accumulate(sizes->begin(), sizes->end(), int64_t{1}, std::multiplies())};
  return shape ? array.read(*shape) : shape.failure();
}

std::string npyHeader(char kind, size_t elementBytes, Shape shape) {
  std::string header = std::string("{'descr': '") + (elementBytes == 1 ? '|' : '<') + kind +
                       std::to_string(elementBytes) + "', 'fortran_order': False, 'shape': " +
                       spell({shape.channels, shape.height, shape.width}) + ", }";
  // The elements start at a multiple of 64 bytes; magic, version and length take 10.
  header.resize((10 + header.size() + 64) / 64 * 64 - 11, ' ');
  header += '\n';
  std::string file(kMagic);
  file += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  return file + header;
}

std::string encodeNpy(const Array &array) {
  return encode(array.isSigned() ? 'i' : 'u', array.elementBytes(), array.shape, array.bytes());
}

std::string encodeNpy(const RealArray &array) {
  std::vector<float> values(array.elements.begin(), array.elements.end());
  return encode('f', sizeof(float), array.shape, std::as_bytes(std::span(values)));
}

} // namespace waiops::host
