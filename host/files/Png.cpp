#include "host/files/Png.h"

#include <png.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace waiops::host {
namespace {

/// Deflate cannot shrink anything by more than this.
constexpr uint64_t kMostCompression = 1032;

/// libpng reports an error by a long jump, which this turns into a Status.
class Codec {
public:
  Codec(const Codec &) = delete;
  Codec &operator=(const Codec &) = delete;

  /// `steps` may call libpng, and so must hold nothing that has a destructor.
  Status attempt(auto steps) {
    if (!png || !info)
      return Failure{Code::File, "libpng is out of memory"};
    if (setjmp(png_jmpbuf(png))) // NOLINT(cert-err52-cpp,modernize-avoid-setjmp-longjmp)
      return Failure{Code::File, "it is not a sound PNG file: " + error};
    steps();
    return ok();
  }

  png_structp png;
  png_infop info;

protected:
  explicit Codec(decltype(&png_create_read_struct) create) {
    auto onError = [](png_structp png, png_const_charp message) {
      *static_cast<std::string *>(png_get_error_ptr(png)) = message;
      png_longjmp(png, 1);
    };
    png = create(PNG_LIBPNG_VER_STRING, &error, onError, [](png_structp, png_const_charp) {});
    info = png_create_info_struct(png);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  ~Codec() = default;

private:
  std::string error;
};

struct Reader : Codec {
  explicit Reader(std::string_view file) : Codec(png_create_read_struct), rest(file) {
    png_set_read_fn(png, &rest, [](png_structp png, png_bytep to, size_t size) {
      auto &rest = *static_cast<std::string_view *>(png_get_io_ptr(png));
      if (size > rest.size())
        png_error(png, "it ends early");
      std::memcpy(to, rest.data(), size);
      rest.remove_prefix(size);
    });
  }
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  bool isGrey() const {
    if (png_get_color_type(png, info) != PNG_COLOR_TYPE_PALETTE)
      return !(png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR);
    png_colorp palette = nullptr;
    int count = 0;
    png_get_PLTE(png, info, &palette, &count);
    return std::all_of(palette, palette + count, [](png_color colour) {
      return colour.red == colour.green && colour.green == colour.blue;
    });
  }

  std::string_view rest;
};

struct Writer : Codec {
  Writer() : Codec(png_create_write_struct) {
    auto append = [](png_structp png, png_bytep from, size_t size) {
      static_cast<std::string *>(png_get_io_ptr(png))->append(from, from + size);
    };
    png_set_write_fn(png, &file, append, [](png_structp) {});
  }
  ~Writer() { png_destroy_write_struct(&png, &info); }

  std::string file;
};

template <class T> std::vector<png_bytep> rowsOf(std::vector<T> &samples, size_t height) {
  std::vector<png_bytep> rows(height);
  for (size_t row = 0; row < height; ++row)
    rows[row] = reinterpret_cast<png_bytep>(&samples[row * (samples.size() / height)]);
  return rows;
}

/// `shape` counts the colour channels; the decoded pixels may repeat a grey, and end with alpha.
template <class T> Result<Array> readPixels(Reader &reader, Shape shape, int64_t channelsWanted) {
  size_t stride = png_get_channels(reader.png, reader.info), pixels = shape.height * shape.width;
  std::vector<T> samples(pixels * stride);
  std::vector<png_bytep> rows = rowsOf(samples, shape.height);
  WAIOPS_TRY(reader.attempt([&] {
    png_read_image(reader.png, rows.data());
    png_read_end(reader.png, nullptr);
  }));

  std::vector<size_t> kept(shape.channels);
  std::iota(kept.begin(), kept.end(), 0);
  if (stride % 2 == 0) {
    bool needed = channelsWanted == shape.channels + 1;
    for (size_t pixel = 0; pixel < pixels && !needed; ++pixel)
      needed = samples[pixel * stride + stride - 1] != std::numeric_limits<T>::max();
    if (needed)
      kept.push_back(stride - 1);
  }
  shape.channels = std::ssize(kept);
  std::vector<T> planes(shape.elements());
  for (size_t channel = 0; channel < kept.size(); ++channel)
    for (size_t pixel = 0; pixel < pixels; ++pixel)
      planes[channel * pixels + pixel] = samples[pixel * stride + kept[channel]];
  return Array{shape, std::move(planes)};
}

template <class T> Result<std::string> writePixels(Shape shape, const std::vector<T> &planes) {
  constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  int64_t pixels = shape.height * shape.width;
  std::vector<T> samples(planes.size());
  for (int64_t channel = 0; channel < shape.channels; ++channel)
    for (int64_t pixel = 0; pixel < pixels; ++pixel)
      samples[pixel * shape.channels + channel] = planes[channel * pixels + pixel];
  std::vector<png_bytep> rows = rowsOf(samples, shape.height);

  Writer writer;
  WAIOPS_TRY(writer.attempt([&] {
    png_set_IHDR(writer.png, writer.info, shape.width, shape.height, 8 * sizeof(T),
                 kColourTypes[shape.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_rows(writer.png, writer.info, rows.data());
    png_write_png(writer.png, writer.info, PNG_TRANSFORM_SWAP_ENDIAN, nullptr);
  }));
  return std::move(writer.file);
}

} // namespace

Result<Array> decodePng(std::string_view file, const PngReadOptions &options) {
  if (file.starts_with("\xff\xd8\xff"))
    return Failure{Code::File, "it is a JPEG file; convert it to PNG"};
  if (!file.starts_with("\x89PNG"))
    return Failure{Code::File, "it is not a PNG file"};
  Reader reader(file);
  WAIOPS_TRY(reader.attempt([&] {
    png_set_keep_unknown_chunks(reader.png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1); // all but tRNS
    png_read_info(reader.png, reader.info);
  }));

  Shape shape{reader.isGrey() ? 1 : 3, png_get_image_height(reader.png, reader.info),
              png_get_image_width(reader.png, reader.info)};
  std::string sides = std::to_string(shape.height) + "x" + std::to_string(shape.width);
  if (shape.height * shape.width > options.maxElements / shape.channels)
    return Failure{Code::TooLarge, "a picture of " + sides + " has more elements than max_elems, " +
                                       std::to_string(options.maxElements)};
  if (png_get_rowbytes(reader.png, reader.info) * shape.height / kMostCompression > file.size())
    return Failure{Code::File, "it is too short for the picture of " + sides + " that it promises"};

  WAIOPS_TRY(reader.attempt([&] {
    png_set_expand(reader.png);
    png_set_swap(reader.png);
    png_set_interlace_handling(reader.png);
    png_read_update_info(reader.png, reader.info);
  }));
  if (png_get_bit_depth(reader.png, reader.info) == 16)
    return readPixels<uint16_t>(reader, shape, options.channels);
  return readPixels<uint8_t>(reader, shape, options.channels);
}

Result<std::string> encodePng(const Array &picture) {
  if (const auto *planes = std::get_if<std::vector<uint8_t>>(&picture.elements))
    return writePixels(picture.shape, *planes);
  return writePixels(picture.shape, std::get<std::vector<uint16_t>>(picture.elements));
}

} // namespace waiops::host
