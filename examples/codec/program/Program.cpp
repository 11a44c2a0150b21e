#include "examples/codec/program/Program.h"

#include "examples/codec/coder/Codec.h"
#include "examples/codec/program/PictureFile.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/terminal/Activity.h"
#include "host/terminal/Watch.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <getopt.h>
#include <waiops.h>

#include <cinttypes>
#include <cstdio>
#include <filesystem>

namespace waiops::codec {
namespace {

constexpr char kHelp[] = R"(Usage: %1$s encode PICTURE.png|.jpg STREAM [options]
       %1$s decode STREAM PICTURE.png|.npy|.json [options]

A learned image codec. Every device writes the same stream, and decodes it to the same pixels.

  --quality N      for encode: from 1, the smallest, to 9; 5 by default
  --device D       %2$s; auto by default
  --model FOLDER   another model
  --tile N         runs the networks on N by N pixels at a time; 1024 by default
  --max-pixels N   refuses a larger picture; 134217728 by default
  --digest         for decode: prints the SHA-256 of the samples
  --drop-alpha     for encode: ignores transparency
  --rgb            for encode: converts a CMYK or grey picture
  --ignore-orientation
                   for encode: takes a JPEG as it is stored, and not upright
)";

struct Options {
  bool help = false, encoding = false, digest = false;
  std::string input, output, device = "auto", model;
  std::optional<int64_t> quality;
  int64_t tileSide = 1024;
  PictureFlags picture;
};

Failure usage(const auto &...parts) { return {Code::Usage, joinText(parts..., "; see --help")}; }

Result<int64_t> positive(const char *flag, const char *text) {
  constexpr int64_t kMost = int64_t{1} << 40;
  if (std::optional<int64_t> value = host::parseInteger(text);
      value && *value >= 1 && *value <= kMost)
    return *value;
  return usage(flag, " takes a positive number, at most 2^40, not ", host::inQuotes(text));
}

Status setOption(Options &options, int letter, const char *typed) {
  switch (letter) {
  case 'q': {
    WAIOPS_ASSIGN(options.quality, positive("--quality", optarg));
    break;
  }
  case 't': {
    WAIOPS_ASSIGN(options.tileSide, positive("--tile", optarg));
    break;
  }
  case 'p': {
    WAIOPS_ASSIGN(options.picture.maxPixels, positive("--max-pixels", optarg));
    break;
  }
  case 'd':
    options.device = optarg;
    break;
  case 'm':
    options.model = optarg;
    break;
  case 's':
    options.digest = true;
    break;
  case 'a':
    options.picture.dropAlpha = true;
    break;
  case 'r':
    options.picture.rgb = true;
    break;
  case 'o':
    options.picture.ignoreOrientation = true;
    break;
  case 'h':
    options.help = true;
    break;
  case ':':
    return usage(typed, " needs a value");
  default:
    return usage("unknown option ", optopt ? std::string{'-', char(optopt)} : typed);
  }
  return ok();
}

Result<Options> parse(int argc, char **argv) {
  constexpr option kFlags[] = {{"quality", required_argument, nullptr, 'q'},
                               {"device", required_argument, nullptr, 'd'},
                               {"model", required_argument, nullptr, 'm'},
                               {"tile", required_argument, nullptr, 't'},
                               {"max-pixels", required_argument, nullptr, 'p'},
                               {"digest", no_argument, nullptr, 's'},
                               {"drop-alpha", no_argument, nullptr, 'a'},
                               {"rgb", no_argument, nullptr, 'r'},
                               {"ignore-orientation", no_argument, nullptr, 'o'},
                               {"help", no_argument, nullptr, 'h'},
                               {}};
  Options options;
  for (int letter; (letter = getopt_long(argc, argv, ":h", kFlags, nullptr)) != -1;)
    WAIOPS_TRY(setOption(options, letter, argv[optind - 1]));
  if (options.help)
    return options;

  std::vector<std::string> words(argv + optind, argv + argc);
  if (words.size() != 3 || (words[0] != "encode" && words[0] != "decode"))
    return usage("give encode or decode, a file to read, and a file to write");
  options.encoding = words[0] == "encode";
  options.input = words[1];
  options.output = words[2];
  if (options.encoding ? options.digest : options.quality.has_value())
    return usage(words[0], " takes no ", options.encoding ? "--digest" : "--quality");
  return options;
}

template <class T> Result<T> inFile(const std::string &path, Result<T> result) {
  if (!result)
    return host::inFile(path, result.failure());
  return result;
}

struct Job {
  const Program &program;
  const Options &options;
  std::string device;

  Result<Model> openModel() {
    WAIOPS_ASSIGN(Placement placement, program.place(options.device));
    device = placement.device;
    std::error_code ignored;
    std::filesystem::path prefix =
        std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
    std::string beside = prefix / "share/waiops-codec" / program.defaultModel;
    WAIOPS_ASSIGN(Model model, Model::open(options.model.empty() ? beside : options.model,
                                           placement.loader, options.tileSide));
    WAIOPS_TRY(host::checkOverwrites({options.output}, model.paths()));
    return model;
  }

  Status encodeFile(const Bytes &file) {
    WAIOPS_ASSIGN(Planes picture, inFile(options.input, pictureFrom(file, options.picture)));
    WAIOPS_ASSIGN(Model model, openModel());
    WAIOPS_ASSIGN(Stream stream,
                  encode(model, picture, options.quality.value_or(5), options.picture.maxPixels));
    Bytes bytes = stream.serialise();
    WAIOPS_TRY(writeFile(options.output, bytes));
    report("encoded", picture.shape, bytes.size());
    return ok();
  }

  Status decodeFile(const Bytes &file) {
    WAIOPS_ASSIGN(Stream stream, inFile(options.input, Stream::parse(file)));
    WAIOPS_ASSIGN(Model model, openModel());
    WAIOPS_ASSIGN(Planes picture, decode(model, stream, options.picture.maxPixels));
    WAIOPS_TRY(writePicture(options.output, picture));
    report("decoded", picture.shape, file.size());
    if (options.digest)
      std::puts(hashOf(picture).c_str());
    return ok();
  }

  void report(const char *done, Shape shape, size_t bytes) const {
    std::fprintf(stderr, "%s %" PRId64 "x%" PRId64 " on %s: %zu bytes, %.3f bits a pixel\n", done,
                 shape.width, shape.height, host::printable(device).c_str(), bytes,
                 8.0 * double(bytes) / double(shape.width * shape.height));
  }
};

Status execute(const Program &program, int argc, char **argv) try {
  WAIOPS_ASSIGN(Options options, parse(argc, argv));
  if (options.help) {
    std::printf(kHelp, program.name, program.devices);
    return ok();
  }
  WAIOPS_TRY(host::checkOverwrites({options.output}, {options.input}));
  if (!options.encoding)
    WAIOPS_TRY(checkPictureName(options.output));
  // No picture takes 8 bytes a pixel, and an endless pipe must be refused somewhere.
  WAIOPS_ASSIGN(Bytes file, readFile(options.input, 8 * options.picture.maxPixels + (1 << 26)));
  Job job{program, options};
  return options.encoding ? job.encodeFile(file) : job.decodeFile(file);
} catch (const std::bad_alloc &) {
  return Failure{Code::DeviceLimit, "there is not enough memory for this picture"};
}

} // namespace

void notePassedOver(const std::string &reason) {
  host::ClearedLine cleared;
  std::fprintf(stderr, "passed over %s\n", host::printable(reason).c_str());
}

static int report(const char *name, const Failure &failure) {
  std::fprintf(stderr, "%s: %s\n", name, host::printable(failure.message).c_str());
  if (isRefusal(failure.code))
    return 3;
  return failure.code == Code::Usage || failure.code == Code::File ? 2 : 4;
}

int Program::run(int argc, char **argv) const {
  host::watchProgram();
  Status status = execute(*this, argc, argv);
  int code = status ? 0 : report(name, status.failure());
  if (!waiops_exit_is_safe())
    host::endAtOnce(code);
  return code;
}

} // namespace waiops::codec
