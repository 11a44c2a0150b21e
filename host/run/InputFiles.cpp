#include "host/run/InputFiles.h"

#include "host/files/Paths.h"
#include "host/files/TensorFile.h"
#include "host/files/Text.h"
#include "host/run/Arguments.h"

#include <algorithm>
#include <filesystem>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

bool isVideo(const std::string &path) { return tensorFormatOf(path) == TensorFormat::Y4m; }

Result<std::vector<std::string>> tensorFilesIn(const std::string &folder,
                                               const FileContext &context) {
  WAIOPS_ASSIGN(std::vector<std::string> paths, listFolder(folder));
  std::erase_if(paths, [](const std::string &path) {
    return !tensorFormatOf(path) || isVideo(path) || isFolder(path);
  });
  // Beside exact files, they are likely to be previews.
  auto isJpeg = [](const std::string &path) { return tensorFormatOf(path) == TensorFormat::Jpeg; };
  if (!std::ranges::all_of(paths, isJpeg) && std::erase_if(paths, isJpeg) > 0)
    context.warn(inQuotes(folder) + " holds other tensor files too, so its JPEGs are no frames");
  if (paths.empty())
    return Failure{Code::File, inQuotes(folder) + " holds no .npy, .json, .png or .jpg file"};
  return paths;
}

std::vector<std::string> stemsOf(const std::vector<std::string> &paths) {
  std::vector<std::string> stems;
  for (const std::string &path : paths)
    stems.push_back(fs::path(path).stem());
  return stems;
}

/// Searches the entries, since a name from a model must never choose a path.
std::string folderNamed(const std::vector<std::string> &entries, const std::string &name) {
  for (const std::string &entry : entries)
    if (fs::path(entry).filename().string() == name && isFolder(entry))
      return entry;
  return "";
}

} // namespace

bool hasFrameName(const std::string &path) {
  return fs::path(path).filename().string().find(kFrameName) != std::string::npos;
}

Result<InputFiles> InputFiles::plan(const FrameArguments &arguments, const Interface &interface,
                                    FileContext context) {
  InputFiles files(interface);
  files.context = std::move(context);
  files.options = arguments.files;
  WAIOPS_ASSIGN(auto paths, matchFiles(arguments.inputs, interface.inputs, "input"));
  for (const std::string &path : paths)
    files.supplies.push_back({std::vector(path.empty() ? 0 : 1, path)});

  if (std::string given = arguments.sequence == "-" ? "/dev/stdin" : arguments.sequence;
      !given.empty()) {
    if (files.takersOf("").empty())
      return Failure{Code::Usage, "-i gives every input, which leaves none for --sequence"};
    std::error_code ignored;
    bool video = !isFolder(given) && (isVideo(given) || fs::exists(given, ignored));
    WAIOPS_TRY(video ? files.openVideo(given, true) : files.findFrames(given));
    files.sequence = true;
  }
  for (size_t input = 0; input < interface.inputs.size(); ++input)
    if (isVideo(paths[input]) && !files.supplies[input].video)
      WAIOPS_TRY(files.openVideo(paths[input], false));
  // A clip of one frame is a sequence too, if an output is named as for one.
  auto namesFrames = [](const std::string &output) {
    return output.ends_with('/') || hasFrameName(output);
  };
  files.sequence |=
      std::ranges::any_of(paths, isVideo) && std::ranges::any_of(arguments.outputs, namesFrames);
  return files;
}

std::vector<size_t> InputFiles::takersOf(const std::string &path) const {
  std::vector<size_t> takers;
  for (size_t input = 0; input < interface->inputs.size(); ++input)
    if (const auto &paths = supplies[input].paths;
        !supplies[input].video && path == (paths.empty() ? "" : paths[0]))
      takers.push_back(input);
  return takers;
}

Status InputFiles::findFrames(const std::string &folder) {
  WAIOPS_ASSIGN(std::vector<std::string> entries, listFolder(folder));
  std::vector<size_t> open = takersOf("");
  for (size_t input : open) {
    const std::string &name = interface->inputs[input].name;
    std::string own = folderNamed(entries, name);
    if (own.empty() && open.size() > 1)
      return Failure{Code::File, inQuotes(folder) + " has no folder " + inQuotes(name) +
                                     "; with several inputs, each needs a folder of its name"};
    WAIOPS_ASSIGN(supplies[input].paths, tensorFilesIn(own.empty() ? folder : own, context));
    if (names.empty())
      names = stemsOf(supplies[input].paths);
    else if (names != stemsOf(supplies[input].paths))
      return Failure{Code::File,
                     inQuotes(own) + " does not hold the same frames as the folders before it"};
  }
  frames = names.size();
  return ok();
}

/// `forTheRest`: it is for the inputs that have no file, and not for those that name it.
Status InputFiles::openVideo(const std::string &path, bool forTheRest) {
  std::span specs = interface->inputs;
  std::vector<size_t> takers = takersOf(forTheRest ? "" : path);
  WAIOPS_ASSIGN(Source source, Source::open(path));
  Result<Video> opened = Video::open(source);
  if (!opened)
    return inFile(path, {opened.failure().code, opened.failure().message, specs[takers[0]].site});
  auto video = std::make_shared<const Video>(std::move(*opened));

  bool mayShare = forTheRest || video->format().chroma != VideoFormat::Chroma::None;
  std::vector<size_t> withTheRest = takersOf("");
  if (!forTheRest)
    withTheRest.insert(withTheRest.end(), takers.begin(), takers.end());
  std::ranges::sort(withTheRest);
  if (mayShare && arePlanes(specs, withTheRest))
    takers = withTheRest;
  bool shares = mayShare && arePlanes(specs, takers);
  if (forTheRest && takers.size() > 1 && !shares)
    return inFile(path, {Code::Usage, joinText("a video is for one input, or for luma and chroma, "
                                               "and ",
                                               takers.size(), " have no file; give -i NAME=FILE")});
  for (int plane = 0; size_t input : takers)
    supplies[input] = {{path},
                       video,
                       shares && specs[input].channels == 1 ? std::optional(plane++)
                                                            : std::nullopt};

  // A video of one frame is like a picture, and serves every frame.
  if (video->size() == 1 && !forTheRest)
    return ok();
  if (sequence && video->size() != frames)
    return inFile(path, {Code::File, joinText("it has ", video->size(),
                                              " frames, and the sequence has ", frames)});
  sequence = true;
  frames = video->size();
  return ok();
}

std::string InputFiles::nameOf(size_t index) const {
  if (hasFileNames())
    return names[index];
  std::string digits = std::to_string(index);
  return std::string(6 - std::min<size_t>(6, digits.size()), '0') + digits;
}

std::vector<std::string> InputFiles::paths() const {
  std::vector<std::string> all;
  for (const Supply &supply : supplies)
    all.insert(all.end(), supply.paths.begin(), supply.paths.end());
  return all;
}

VideoFormat InputFiles::videoFormat() const {
  for (const Supply &supply : supplies)
    if (supply.video)
      return supply.video->format();
  return {};
}

bool InputFiles::isChroma(size_t input) const {
  const Supply &supply = supplies[input];
  return supply.video && (interface->inputs[input].channels == 2 || supply.plane > 0);
}

InputReader InputFiles::readerOf(size_t input, size_t index,
                                 std::function<Status(Shape)> admit) const {
  const std::vector<std::string> &paths = supplies[input].paths;
  return {paths[paths.size() == 1 ? 0 : index], interface->inputs[input], context, options,
          std::move(admit)};
}

Result<Array> InputFiles::readOne(size_t input, size_t index,
                                  std::function<Status(Shape)> admit) const {
  const Supply &supply = supplies[input];
  InputReader reader = readerOf(input, index, std::move(admit));
  if (!supply.video)
    return reader.readFile();
  return reader.readFrame(*supply.video, supply.video->size() == 1 ? 0 : index, supply.plane);
}

Status InputFiles::verdictOn(std::vector<Shape> shapes, std::span<const int64_t> scalars) const {
  for (size_t later = shapes.size(); later < interface->inputs.size(); ++later)
    shapes.push_back({interface->inputs[later].channels, 1, 1});
  return interface->admits(shapes, scalars);
}

Status InputFiles::read(size_t index, Frame &frame) const {
  frame.inputs.clear();
  size_t given = supplies.size() - takersOf("").size();
  if (given != interface->inputs.size() || given != supplies.size()) {
    // The decode refuses their number, whatever they hold.
    frame.inputs.resize(given);
    return ok();
  }
  // The walk depends on every input, and on the state, whose sides only the session knows.
  bool knowsState = index == 0 || interface->states.empty();
  std::vector<Shape> shapes;
  for (size_t input = 0; input < given; ++input) {
    shapes.emplace_back();
    auto admit = [&](Shape shape) {
      shapes.back() = shape;
      if (input + 1 < given && interface->admitsInput(input, shape))
        return ok();
      Status verdict = verdictOn(shapes, frame.scalars);
      bool isSure = verdict || (knowsState && input + 1 == given) ||
                    verdict.failure().site == interface->inputs[input].site;
      return isSure ? verdict : ok();
    };
    WAIOPS_ASSIGN(Array array, readOne(input, index, admit));
    frame.inputs.push_back(std::move(array));
  }
  return ok();
}

Result<std::vector<std::optional<Array>>> InputFiles::readFirst() const {
  if (supplies.size() > interface->inputs.size())
    return Failure{Code::Usage, joinText("-i names ", supplies.size(), " files, and the model has ",
                                         counted(interface->inputs.size(), "input"))};
  std::vector<std::optional<Array>> arrays(supplies.size());
  std::vector<Shape> shapes;
  for (size_t input = 0; input < supplies.size(); ++input) {
    const TensorSpec &spec = interface->inputs[input];
    shapes.push_back({spec.channels, 1, 1});
    auto admit = [&](Shape shape) {
      shapes.back().channels = shape.channels;
      return shape.channels == spec.channels ? ok() : verdictOn(shapes, {});
    };
    if (!supplies[input].paths.empty()) {
      WAIOPS_ASSIGN(arrays[input], readOne(input, 0, admit));
    }
  }
  return arrays;
}

std::string InputFiles::hintsFor(size_t index, const Frame &frame, const Failure &failure) const {
  std::string hints;
  for (size_t input = 0; input < interface->inputs.size(); ++input) {
    const TensorSpec &spec = interface->inputs[input];
    std::string hint;
    if (supplies[input].paths.empty())
      hint = inQuotes(spec.name) + " needs -i";
    else if (input < frame.inputs.size() && failure.code == Code::FieldRange &&
             failure.site == spec.site)
      hint = rangeHint(input, index, frame.inputs[input]);
    hints += hint.empty() ? "" : "; " + hint;
  }
  return hints;
}

} // namespace waiops::host
