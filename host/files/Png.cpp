#include "host/files/Png.h"

#include "host/files/PictureFormats.h"
#include "host/files/PngChunks.h"
#include "runtime/core/Text.h"

#include <png.h>

#include <algorithm>
#include <cstring>

namespace waiops::host {
namespace {

/// Deflate cannot shrink anything by more than this.
constexpr uint64_t kMostCompression = 1032;
/// libpng holds whole rows, before it has seen a byte of them.
constexpr int64_t kWidest = int64_t{1} << 22;
/// However narrow it is, a row takes libpng about as long as this many bytes.
constexpr int64_t kRowCostBytes = 32;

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
      return unsoundPng(error);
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

class Reader : public Codec {
public:
  explicit Reader(std::string_view file) : Codec(png_create_read_struct), rest(file) {
    png_set_read_fn(png, this, [](png_structp png, png_bytep to, size_t size) {
      auto &reader = *static_cast<Reader *>(png_get_io_ptr(png));
      if (size > reader.rest.size())
        png_error(png, "it ends early");
      if (__builtin_sub_overflow(reader.allowance, size, &reader.allowance))
        png_error(png, kSurplusRows);
      std::memcpy(to, reader.rest.data(), size);
      reader.rest.remove_prefix(size);
    });
  }
  ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }

  Status readHeader() {
    return attempt([&] {
      png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, nullptr, -1); // all but tRNS
      png_read_info(png, info);
    });
  }

  int64_t height() const { return png_get_image_height(png, info); }
  int64_t width() const { return png_get_image_width(png, info); }
  bool hasPalette() const { return png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE; }

  bool isGrey() const {
    if (!hasPalette())
      return !(png_get_color_type(png, info) & PNG_COLOR_MASK_COLOR);
    png_colorp palette = nullptr;
    int count = 0;
    png_get_PLTE(png, info, &palette, &count);
    return std::all_of(palette, palette + count, [](png_color colour) {
      return colour.red == colour.green && colour.green == colour.blue;
    });
  }

  /// It is to be asked before `start`.
  std::vector<PngRows> storedRows() const {
    uint64_t pixelBits = uint64_t{png_get_channels(png, info)} * png_get_bit_depth(png, info);
    std::vector<PngRows> rows;
    for (Pass pass : passes())
      rows.push_back(
          {uint64_t(pass.rows(height())), 1 + (pass.columns(width()) * pixelBits + 7) / 8});
    return rows;
  }

  /// From here on, a pixel is whole samples of 8 or 16 bits, and tRNS is alpha.
  Status start() {
    return attempt([&] {
      png_set_expand(png);
      png_set_swap(png);
      png_read_update_info(png, info);
    });
  }

  /// Calls `take` with each row of each pass: its pixels, the first one's index in a plane, the
  /// step to the next, and their count.
  template <class T> Status readRows(auto take) {
    std::vector<Pass> all = passes();
    std::vector<T> pixels(width() * png_get_channels(png, info));
    return attempt([&, height = height(), width = width()] {
      for (const Pass &pass : all)
        for (int64_t row = pass.top; row < height; row += pass.down) {
          if (&pass == &all.back() && row + pass.down >= height)
            allowance = allowanceAtLastRow(sizeof(T) * pixels.size());
          png_read_row(png, reinterpret_cast<png_bytep>(pixels.data()), nullptr);
          take(pixels.data(), row * width + pass.left, pass.across, pass.columns(width));
        }
      allowance = SIZE_MAX;
      png_read_end(png, nullptr);
    });
  }

private:
  struct Pass {
    int64_t top, left, down, across;

    int64_t rows(int64_t height) const { return (height - top + down - 1) / down; }
    int64_t columns(int64_t width) const { return (width - left + across - 1) / across; }
  };
  static constexpr Pass kAdam7[] = {{0, 0, 8, 8}, {0, 4, 8, 8}, {4, 0, 8, 4}, {0, 2, 4, 4},
                                    {2, 0, 4, 2}, {0, 1, 2, 2}, {1, 0, 2, 1}};

  /// Those that have a pixel.
  std::vector<Pass> passes() const {
    std::vector<Pass> all = {{0, 0, 1, 1}};
    if (png_get_interlace_type(png, info) != PNG_INTERLACE_NONE)
      all.assign(std::begin(kAdam7), std::end(kAdam7));
    std::erase_if(all, [&](Pass pass) { return pass.top >= height() || pass.left >= width(); });
    return all;
  }

  std::string_view rest;
  size_t allowance = SIZE_MAX; ///< How many more bytes libpng may take.
};

struct Writer : Codec {
  explicit Writer(const Sink &sink) : Codec(png_create_write_struct), sink(sink) {
    auto append = [](png_structp png, png_bytep from, size_t size) {
      auto &writer = *static_cast<Writer *>(png_get_io_ptr(png));
      if (writer.written)
        writer.written = writeTo(writer.sink, std::as_bytes(std::span(from, size)));
    };
    png_set_write_fn(png, this, append, [](png_structp) {});
  }
  ~Writer() { png_destroy_write_struct(&png, &info); }

  const Sink &sink;
  Status written = ok();
};

/// The decoded pixels may repeat a grey, which `shape` counts once.
template <class T> Result<Array> readPixels(Reader &reader, Shape shape, bool hasAlpha) {
  int64_t stride = png_get_channels(reader.png, reader.info), area = shape.height * shape.width;
  std::vector<T> planes(shape.elements());
  WAIOPS_TRY(reader.readRows<T>([&](const T *pixels, int64_t first, int64_t step, int64_t count) {
    for (int64_t channel = 0; channel < shape.channels; ++channel) {
      const T *from = pixels + (hasAlpha && channel + 1 == shape.channels ? stride - 1 : channel);
      T *to = &planes[channel * area + first];
      for (int64_t pixel = 0, skip = stride; pixel < count; ++pixel)
        to[pixel * step] = from[pixel * skip];
    }
  }));
  return Array{shape, std::move(planes)};
}

template <class T> Status writePixels(Shape shape, const std::vector<T> &planes, const Sink &sink) {
  constexpr int kColourTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA,
                                  PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGB_ALPHA};
  std::vector<T> pixels(shape.width * shape.channels);
  Writer writer(sink);
  WAIOPS_TRY(writer.attempt([&] {
    png_set_IHDR(writer.png, writer.info, shape.width, shape.height, 8 * sizeof(T),
                 kColourTypes[shape.channels - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(writer.png, writer.info);
    png_set_swap(writer.png);
    for (int64_t row = 0; row < shape.height; ++row) {
      for (int64_t channel = 0; channel < shape.channels; ++channel) {
        const T *from = &planes[(channel * shape.height + row) * shape.width];
        for (int64_t column = 0; column < shape.width; ++column)
          pixels[column * shape.channels + channel] = from[column];
      }
      png_write_row(writer.png, reinterpret_cast<png_bytep>(pixels.data()));
    }
    png_write_end(writer.png, nullptr);
  }));
  return writer.written;
}

} // namespace

Result<Picture> decodePng(std::string_view file, const PictureOptions &options) {
  Reader reader(file);
  WAIOPS_TRY(reader.readHeader());
  Picture picture{.colour = reader.isGrey() ? Picture::Colour::Grey : Picture::Colour::Rgb,
                  .hasPalette = reader.hasPalette()};
  Shape shape{reader.isGrey() ? 1 : 3, reader.height(), reader.width()};
  WAIOPS_TRY(admitPicture(
      shape, png_get_rowbytes(reader.png, reader.info) * shape.height / kMostCompression, file,
      options));
  if (shape.width > kWidest)
    return Failure{Code::File,
                   joinText("it is ", shape.width, " pixels wide, and the most is ", kWidest)};

  WAIOPS_ASSIGN(std::vector<std::string_view> pieces, readPngChunks(file));
  std::vector<PngRows> rows = reader.storedRows();
  WAIOPS_TRY(reader.start());
  picture.hasAlpha = png_get_channels(reader.png, reader.info) % 2 == 0;
  shape.channels += picture.hasAlpha;
  int64_t sampleBytes = png_get_bit_depth(reader.png, reader.info) / 8;
  if (needsRehearsal(file, sampleBytes * shape.elements() + kRowCostBytes * shape.height, options))
    WAIOPS_TRY(checkPngRows(pieces, rows));
  auto read = sampleBytes == 2 ? readPixels<uint16_t> : readPixels<uint8_t>;
  WAIOPS_ASSIGN(picture.samples, read(reader, shape, picture.hasAlpha));
  return picture;
}

Status writePng(const Array &picture, const Sink &sink) {
  if (const auto *planes = std::get_if<std::vector<uint8_t>>(&picture.elements))
    return writePixels(picture.shape, *planes, sink);
  return writePixels(picture.shape, std::get<std::vector<uint16_t>>(picture.elements), sink);
}

Result<std::string> encodePng(const Array &picture) {
  std::string file;
  WAIOPS_TRY(writePng(picture, appendingTo(file)));
  return file;
}

} // namespace waiops::host
