#include "host/run/FrameFiles.h"

#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/TensorFile.h"
#include "host/files/Text.h"
#include "host/run/Arguments.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace fs = std::filesystem;

namespace waiops::host {

/// Refuses a name that was surely not meant for a new folder.
static Status checkFolderName(const std::string &path) {
  if (isFolder(path))
    return ok();
  if (tensorFormatOf(path))
    return Failure{Code::Usage, inQuotes(path) +
                                    " is one file; for a sequence, give a folder, a "
                                    ".y4m file or a name with {} for each frame's name"};
  if (namesForeignFormat(path))
    return inFile(path, {Code::Usage, joinText("waiops writes no ", extensionOf(path),
                                               " files; give a .y4m file, or - to pipe video to an "
                                               "encoder, or end a folder's name with /")});
  return ok();
}

Result<FrameFiles> FrameFiles::plan(const FrameArguments &arguments, const Interface &interface,
                                    std::function<void(const std::string &)> warn) {
  FileContext context = interface.files;
  context.warn = [warn = std::move(warn),
                  said = std::make_shared<std::set<std::string>>()](const std::string &text) {
    if (said->insert(text).second)
      warn(text);
  };
  WAIOPS_ASSIGN(InputFiles inputs, InputFiles::plan(arguments, interface, context));
  FrameFiles files(interface, std::move(inputs));
  files.context = context;
  files.options = arguments.files;

  WAIOPS_ASSIGN(files.scalars, matchScalars(arguments.scalars, interface.scalars));
  for (const std::vector<int64_t> &values : files.scalars)
    if (values.size() > 1 && values.size() != files.size())
      return Failure{Code::Usage,
                     joinText("a scalar has ", values.size(), " values for ",
                              counted(files.size(), "frame"), "; give one, or one for each frame")};
  WAIOPS_TRY(files.planOutputs(arguments.outputs));
  return files;
}

Status FrameFiles::planOutputs(const std::vector<std::string> &arguments) {
  WAIOPS_ASSIGN(auto paths, matchFiles(arguments, interface->outputs, "output"));
  if (paths.size() > interface->outputs.size())
    return Failure{Code::Usage,
                   joinText("-o names ", arguments.size(), " files, and the model has ",
                            counted(interface->outputs.size(), "output"))};
  std::set<size_t> placed;
  for (size_t output = 0; output < paths.size(); ++output) {
    const std::string &path = paths[output];
    if (path.empty() || placed.contains(output))
      continue;
    Destination to{path, {output}};
    bool isPattern = hasFrameName(path);
    Result<TensorFormat> format = outputFormatOf(path);
    bool isVideo =
        isStandardOutput(path) || (format && *format == TensorFormat::Y4m && !isFolder(path));
    to.forEachFrame = inputs.isSequence() && (isPattern || !isVideo);
    if (to.forEachFrame && !isPattern) {
      WAIOPS_TRY(checkFolderName(path));
      to.path = fs::path(path) / joinText(kFrameName, ".npy");
    }
    if (isVideo) {
      bool wasNamed = std::ranges::count(arguments, path) == 0;
      WAIOPS_ASSIGN(to.outputs, planesFor(paths, output, wasNamed));
    }
    WAIOPS_TRY(checkWritable(to.path, interface->outputs[output], context, options));
    placed.insert(to.outputs.begin(), to.outputs.end());
    destinations.push_back(std::move(to));
  }
  std::set<fs::path> taken;
  for (const std::string &path : outputPaths())
    if (!taken.insert(isStandardOutput(path) ? "-" : fs::path(path).lexically_normal()).second)
      return Failure{Code::Usage, inQuotes(path) + " would be written twice"};
  return ok();
}

/// The outputs that name the video; or, if it was given without a name, the one that it fell to
/// and those after it that complete the planes.
Result<std::vector<size_t>> FrameFiles::planesFor(const std::vector<std::string> &paths,
                                                  size_t output, bool wasNamed) const {
  std::span specs = interface->outputs;
  std::vector<size_t> planes;
  for (size_t other = output; other < paths.size(); ++other)
    if (paths[other] == paths[output])
      planes.push_back(other);
  if (planes.size() == 1 && !wasNamed) {
    for (size_t next = output + 1;
         next < paths.size() && paths[next].empty() && !arePlanes(specs, planes); ++next)
      planes.push_back(next);
    planes.resize(arePlanes(specs, planes) ? planes.size() : 1);
  }
  if (planes.size() == 2 && specs[output].channels == 2)
    std::swap(planes[0], planes[1]); // Luma goes first.
  int64_t channels = specs[output].channels;
  if (planes.size() == 1 ? channels == 1 || channels == 3 : arePlanes(specs, planes))
    return planes;
  std::vector<std::string> found;
  for (size_t plane : planes)
    found.push_back(joinText(inQuotes(specs[plane].name), " has ", specs[plane].channels));
  return inFile(paths[output], {Code::Usage, "a video holds 1 or 3 channels, and " + listed(found) +
                                                 "; write .npy files"});
}

std::string FrameFiles::pathOf(const Destination &destination, size_t index) const {
  std::string path = destination.path;
  if (destination.forEachFrame)
    path.replace(path.rfind(kFrameName), kFrameName.size(), inputs.nameOf(index));
  return path;
}

std::vector<std::string> FrameFiles::outputPaths() const {
  std::vector<std::string> paths;
  for (const Destination &to : destinations)
    for (size_t index = 0; index < (to.forEachFrame && inputs.hasFileNames() ? size() : 1); ++index)
      paths.push_back(pathOf(to, index));
  return paths;
}

Status FrameFiles::checkOverwrites(std::vector<std::string> written,
                                   std::vector<std::string> read) const {
  WAIOPS_TRY(host::checkOverwrites(outputPaths(), read));
  return host::checkOverwrites(written, inputs.paths());
}

Status FrameFiles::read(size_t index, Frame &frame) const {
  frame.scalars.clear();
  for (const std::vector<int64_t> &values : scalars)
    if (!values.empty())
      frame.scalars.push_back(values[values.size() == 1 ? 0 : index]);
  Status status = inputs.read(index, frame);
  return status || !isRefusal(status.failure().code) ? status
                                                     : explain(index, frame, status.failure());
}

Status FrameFiles::stageFolders(StagedFiles &staged) const {
  for (const Destination &to : destinations)
    if (to.forEachFrame)
      WAIOPS_TRY(staged.addFolder(fs::path(to.path).parent_path()));
  return ok();
}

bool FrameFiles::usesStandardOutput() const {
  return std::ranges::any_of(destinations, isStandardOutput, &Destination::path);
}

Status FrameFiles::stage(size_t index, const Frame &frame, StagedFiles &staged,
                         const Sink &standardOutput) {
  for (Destination &to : destinations) {
    std::vector<Output> outputs;
    for (size_t output : to.outputs)
      outputs.push_back({frame.outputs[output], interface->outputs[output]});
    std::string path = pathOf(to, index);
    auto writerTo = [&](const Sink &sink) {
      return OutputWriter(path, sink, context, options, inputs.videoFormat());
    };
    if (!to.video && isStandardOutput(path))
      to.video = writerTo(standardOutput);
    if (!to.video && inputs.isSequence() && !to.forEachFrame) {
      WAIOPS_ASSIGN(Sink sink, staged.open(path));
      to.video = writerTo(sink);
    }
    WAIOPS_TRY(to.video ? to.video->write(outputs) : staged.add(path, [&](const Sink &sink) {
      return writerTo(sink).write(outputs);
    }));
  }
  return ok();
}

Failure FrameFiles::explain(size_t index, const Frame &frame, Failure failure) const {
  failure.message += inputs.hintsFor(index, frame, failure);
  if (failure.code == Code::ModelMismatch && failure.site.starts_with("scalar:"))
    for (size_t scalar = 0; scalar < interface->scalars.size(); ++scalar)
      if (scalars[scalar].empty())
        failure.message += "; " + inQuotes(interface->scalars[scalar].name) + " needs --scalar";
  if (inputs.isSequence())
    failure.message += " (frame " + inQuotes(inputs.nameOf(index)) + ")";
  return failure;
}

} // namespace waiops::host
