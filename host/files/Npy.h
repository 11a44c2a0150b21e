// NumPy's .npy format, versions 1 to 3. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/Sink.h"
#include "host/files/Source.h"

#include <string>
#include <string_view>
#include <vector>

namespace waiops::host {

/// A file whose header has been read, and is true to its size. It may have any integer or
/// floating-point type, byte order and memory order. Elements come in C order.
class NpyFile {
public:
  static Result<NpyFile> open(Source source);

  /// NumPy's kind and size in bytes, such as "f2". "V2" is two opaque bytes.
  const std::string &type() const { return elementType; }
  bool isReal() const { return elementType.starts_with('f'); }
  const std::vector<int64_t> &sizes() const { return storedSizes; }
  /// From (C, H, W), (1, C, H, W) or (H, W).
  Result<Shape> shape() const;

  /// From here on, a file of three or four axes is (H, W, C) or (1, H, W, C).
  void takeChannelsLast() { channelsLast = true; }

  /// An element past 64 signed bits is a FieldRange refusal with no site.
  Result<std::variant<Array, RealArray>> read(Shape shape) const;
  /// The elements as they are stored, but in the host's byte order.
  Result<std::vector<uint8_t>> readRaw() const;
  /// Of a real file: what `convert` makes of each piece, in the type that holds `bound`.
  Result<Array> readAs(Shape shape, Interval bound,
                       const std::function<Result<Array>(const RealArray &)> &convert) const;

private:
  class Scatter;

  explicit NpyFile(Source source) : source(std::move(source)) {}

  size_t elementBytes() const { return elementType.back() - '0'; }
  /// In the file's order, and the host's byte order.
  Status forEachRun(const std::function<Status(std::span<const std::byte>)> &take) const;
  Status readInto(std::span<std::byte> to) const;
  RealArray realsOf(std::span<const std::byte> run) const;

  Source source;
  std::string elementType;
  std::vector<int64_t> storedSizes;
  uint64_t start = 0, count = 0; ///< Of the elements: in bytes, and in elements.
  bool bigEndian = false, fortranOrder = false, channelsLast = false;
};

/// An array of any rank, with its elements as they were stored.
struct RawArray {
  std::string type;
  std::vector<int64_t> sizes;
  std::vector<uint8_t> bytes;
};

Result<RawArray> decodeRawNpy(std::string_view file);

/// With `sizes`, it takes any rank, and gives the file's shape there.
Result<std::variant<Array, RealArray>> decodeNpy(std::string_view file,
                                                 std::vector<int64_t> *sizes = nullptr);

/// What precedes the elements. `kind` is NumPy's: 'i', 'u' or 'f'.
std::string npyHeader(char kind, size_t elementBytes, Shape shape);

std::string encodeNpy(const Array &array);
/// As float32.
std::string encodeNpy(const RealArray &array);

} // namespace waiops::host
