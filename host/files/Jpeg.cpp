#include "host/files/JpegCoefficients.h"
#include "host/files/JpegMarkers.h"
#include "host/files/PictureFormats.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <csetjmp>
#include <cstdio>

#include <jpeglib.h>

#include <jerror.h>

namespace waiops::host {
namespace {

/// A scan of a few bytes can make the decoder visit the whole picture. Encoders write about ten.
constexpr int64_t kMostScans = 100;

Failure unsound(std::string_view why) {
  return {Code::File, joinText("it is not a sound JPEG file: ", why)};
}

/// libjpeg reports an error by a long jump, which this turns into a Status.
class Decoder {
public:
  Decoder() {
    jpeg.err = jpeg_std_error(&errors);
    jpeg.client_data = this;
    errors.error_exit = [](j_common_ptr jpeg) {
      std::longjmp(static_cast<Decoder *>(jpeg->client_data)->landing, 1);
    };
    // After most warnings, libjpeg makes up the pixels that it could not read.
    errors.emit_message = [](j_common_ptr jpeg, int level) {
      int code = jpeg->err->msg_code;
      if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
          code != JWRN_NOT_SEQUENTIAL)
        jpeg->err->error_exit(jpeg);
    };
  }
  Decoder(const Decoder &) = delete;
  Decoder &operator=(const Decoder &) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg); }

  /// `steps` may call libjpeg, and so must hold nothing that has a destructor.
  Status attempt(auto steps) {
    if (setjmp(landing)) {
      char message[JMSG_LENGTH_MAX];
      errors.format_message(reinterpret_cast<j_common_ptr>(&jpeg), message);
      return unsound(message);
    }
    steps();
    return ok();
  }

  Status readHeader(std::string_view file) {
    return attempt([&] {
      jpeg_create_decompress(&jpeg);
      jpeg_mem_src(&jpeg, reinterpret_cast<const uint8_t *>(file.data()), file.size());
      jpeg_read_header(&jpeg, TRUE);
    });
  }

  /// A file of several scans is read whole by this.
  Status start() {
    return attempt([&] { jpeg_start_decompress(&jpeg); });
  }

  /// Calls `take` with each row's number and pixels.
  Status readRows(auto take) {
    std::vector<uint8_t> row(size_t{jpeg.output_width} * jpeg.output_components);
    return attempt([&] {
      for (uint8_t *pixels = row.data(); jpeg.output_scanline < jpeg.output_height;) {
        jpeg_read_scanlines(&jpeg, &pixels, 1);
        take(jpeg.output_scanline - 1, pixels);
      }
      jpeg_finish_decompress(&jpeg);
    });
  }

  uint64_t blocks() const {
    uint64_t count = 0;
    for (const jpeg_component_info &part : std::span(jpeg.comp_info, jpeg.num_components))
      count += uint64_t{part.width_in_blocks} * part.height_in_blocks;
    return count;
  }

  /// Huffman codes take a bit or more for each block. Arithmetic coding has no such floor.
  uint64_t leastBytes() const { return jpeg.arith_code ? 0 : blocks() / 8; }

  /// What `start` allocates.
  uint64_t coefficientBytes() {
    return jpeg_has_multiple_scans(&jpeg) ? blocks() * sizeof(JBLOCK) : 0;
  }

  jpeg_decompress_struct jpeg = {};

private:
  jpeg_error_mgr errors = {};
  std::jmp_buf landing = {};
};

/// Where the stored pixels go in an upright plane.
struct Turn {
  Turn(int orientation, int64_t channels, int64_t rows, int64_t columns) {
    bool transposed = orientation >= 5;
    shape = {channels, transposed ? columns : rows, transposed ? rows : columns};
    rowStep = transposed ? 1 : columns;
    columnStep = transposed ? rows : 1;
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7)
      reverse(rowStep, rows);
    if (orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8)
      reverse(columnStep, columns);
  }

  void reverse(int64_t &step, int64_t count) {
    origin += (count - 1) * step;
    step = -step;
  }

  Shape shape;
  int64_t origin = 0, rowStep, columnStep;
};

Status rehearse(std::string_view file) {
  Decoder decoder;
  WAIOPS_TRY(decoder.readHeader(file));
  forgetCoefficients(decoder.jpeg);
  return decoder.attempt([&] { jpeg_read_coefficients(&decoder.jpeg); });
}

} // namespace

Result<Picture> decodeJpeg(std::string_view file, const PictureOptions &options) {
  Decoder decoder;
  const jpeg_decompress_struct &jpeg = decoder.jpeg;
  WAIOPS_TRY(decoder.readHeader(file));
  Picture picture;
  if (jpeg.out_color_space == JCS_RGB)
    picture.colour = Picture::Colour::Rgb;
  else if (jpeg.out_color_space == JCS_CMYK)
    picture.colour = Picture::Colour::Cmyk;
  else if (jpeg.out_color_space != JCS_GRAYSCALE)
    return unsound(joinText("its ", jpeg.num_components, " components are not grey, RGB or CMYK"));

  JpegMarkers markers = readJpegMarkers(file);
  picture.wasTurned = markers.orientation != 1 && !options.ignoreOrientation;
  Turn turn(picture.wasTurned ? markers.orientation : 1, jpeg.num_components, jpeg.image_height,
            jpeg.image_width);
  WAIOPS_TRY(admitPicture(turn.shape, decoder.leastBytes(), file, options));
  if (!markers.isComplete)
    return unsound("it ends early");
  if (markers.scans > kMostScans)
    return Failure{Code::File,
                   joinText("it has ", markers.scans, " scans, and the most is ", kMostScans)};
  if (needsRehearsal(file, std::max<uint64_t>(turn.shape.elements(), decoder.coefficientBytes()),
                     options))
    WAIOPS_TRY(rehearse(file));

  WAIOPS_TRY(decoder.start());
  std::vector<uint8_t> planes(turn.shape.elements());
  // Adobe's programs, and all that follow them, store 255 for no ink.
  uint8_t flip = picture.colour == Picture::Colour::Cmyk && jpeg.saw_Adobe_marker ? 255 : 0;
  int64_t channels = turn.shape.channels, area = turn.shape.height * turn.shape.width;
  WAIOPS_TRY(decoder.readRows([&, columns = int64_t{jpeg.image_width},
                               step = turn.columnStep](int64_t row, const uint8_t *pixels) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      uint8_t *to = &planes[channel * area + turn.origin + row * turn.rowStep];
      for (int64_t column = 0; column < columns; ++column)
        to[column * step] = pixels[column * channels + channel] ^ flip;
    }
  }));
  picture.samples = {turn.shape, std::move(planes)};
  return picture;
}

} // namespace waiops::host
