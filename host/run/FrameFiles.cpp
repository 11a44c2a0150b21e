#include "host/run/FrameFiles.h"

#include "host/files/Paths.h"
#include "host/files/TensorFile.h"
#include "host/files/Text.h"
#include "host/run/Arguments.h"

#include <algorithm>
#include <filesystem>
#include <set>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

constexpr std::string_view kFrameName = "{}";

template <class T> const T &forFrame(const std::vector<T> &values, size_t index) {
  return values[values.size() == 1 ? 0 : index];
}

Result<std::vector<std::string>> tensorFilesIn(const std::string &folder) {
  WAIOPS_ASSIGN(std::vector<std::string> paths, listFolder(folder));
  std::erase_if(paths,
                [](const std::string &path) { return !tensorFormatOf(path) || isFolder(path); });
  if (paths.empty())
    return Failure{Code::File, inQuotes(folder) + " holds no .npy, .json or .png file"};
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

Result<FrameFiles> FrameFiles::plan(const FrameArguments &arguments, const Interface &interface,
                                    std::function<void(const std::string &)> warn) {
  FrameFiles files(interface);
  files.context = interface.files;
  files.context.warn = std::move(warn);
  files.isSequence = !arguments.sequence.empty();
  files.real = arguments.files.real;

  WAIOPS_ASSIGN(auto paths, matchFiles(arguments.inputs, interface.inputs, "input"));
  for (const std::string &path : paths)
    files.inputs.emplace_back(path.empty() ? 0 : 1, path);
  if (files.isSequence)
    WAIOPS_TRY(files.findFrames(arguments.sequence));
  else
    files.names.emplace_back();

  WAIOPS_ASSIGN(files.scalars, matchScalars(arguments.scalars, interface.scalars));
  for (const std::vector<int64_t> &values : files.scalars)
    if (values.size() > 1 && values.size() != files.size())
      return Failure{Code::Usage,
                     joinText("a scalar has ", values.size(), " values for ",
                              counted(files.size(), "frame"), "; give one, or one for each frame")};
  WAIOPS_TRY(files.planOutputs(arguments.outputs));
  return files;
}

Status FrameFiles::findFrames(const std::string &folder) {
  WAIOPS_ASSIGN(std::vector<std::string> entries, listFolder(folder));
  auto open = std::ranges::count_if(inputs, [](const auto &paths) { return paths.empty(); });
  if (open == 0)
    return Failure{Code::Usage, "-i gives every input, which leaves none for --sequence"};
  for (size_t index = 0; index < inputs.size(); ++index) {
    if (!inputs[index].empty())
      continue;
    const std::string &name = interface->inputs[index].name;
    std::string own = folderNamed(entries, name);
    if (own.empty() && open > 1)
      return Failure{Code::File, inQuotes(folder) + " has no folder " + inQuotes(name) +
                                     "; with several inputs, each needs a folder of its name"};
    WAIOPS_ASSIGN(inputs[index], tensorFilesIn(own.empty() ? folder : own));
    if (names.empty())
      names = stemsOf(inputs[index]);
    else if (names != stemsOf(inputs[index]))
      return Failure{Code::File,
                     inQuotes(own) + " does not hold the same frames as the folders before it"};
  }
  return ok();
}

Status FrameFiles::planOutputs(const std::vector<std::string> &arguments) {
  WAIOPS_ASSIGN(outputs, matchFiles(arguments, interface->outputs, "output"));
  if (outputs.size() > interface->outputs.size())
    return Failure{Code::Usage,
                   joinText("-o names ", arguments.size(), " files, and the model has ",
                            counted(interface->outputs.size(), "output"))};
  std::set<fs::path> taken;
  for (size_t output = 0; output < outputs.size(); ++output) {
    std::string &path = outputs[output];
    if (path.empty())
      continue;
    if (isSequence && fs::path(path).filename().string().find(kFrameName) == std::string::npos) {
      if (tensorFormatOf(path) && !isFolder(path))
        return Failure{Code::Usage, inQuotes(path) + " is one file; for a sequence, give a folder "
                                                     "or a name with {} for each frame's name"};
      path = fs::path(path) / joinText(kFrameName, ".npy");
    }
    WAIOPS_TRY(checkEncodable(path, interface->outputs[output], context, real));
    for (size_t index = 0; index < size(); ++index)
      if (!taken.insert(fs::path(outputPath(output, index)).lexically_normal()).second)
        return Failure{Code::Usage,
                       inQuotes(outputPath(output, index)) + " would be written twice"};
  }
  return ok();
}

std::string FrameFiles::outputPath(size_t output, size_t index) const {
  std::string path = outputs[output];
  return isSequence ? path.replace(path.rfind(kFrameName), kFrameName.size(), names[index]) : path;
}

Status FrameFiles::read(size_t index, Frame &frame) const {
  frame.inputs.clear();
  frame.scalars.clear();
  for (size_t input = 0; input < inputs.size(); ++input) {
    if (inputs[input].empty())
      continue;
    // A surplus input is refused for its being there, whatever it holds.
    frame.inputs.emplace_back();
    if (input < interface->inputs.size()) {
      WAIOPS_ASSIGN(frame.inputs.back(),
                    readTensor(forFrame(inputs[input], index), interface->inputs[input], context));
    }
  }
  for (const std::vector<int64_t> &values : scalars)
    if (!values.empty())
      frame.scalars.push_back(forFrame(values, index));
  return ok();
}

Status FrameFiles::stageFolders(StagedFiles &staged) const {
  if (isSequence)
    for (const std::string &pattern : outputs)
      WAIOPS_TRY(staged.addFolder(fs::path(pattern).parent_path()));
  return ok();
}

Status FrameFiles::stage(size_t index, const Frame &frame, StagedFiles &staged) const {
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (outputs[output].empty())
      continue;
    std::string path = outputPath(output, index);
    WAIOPS_ASSIGN(std::string bytes, encodeTensor(path, frame.outputs[output],
                                                  interface->outputs[output], context, real));
    WAIOPS_TRY(staged.add(path, bytes));
  }
  return ok();
}

Failure FrameFiles::explain(size_t index, const Frame &frame, Failure failure) const {
  bool complete = frame.inputs.size() == inputs.size();
  for (size_t input = 0; input < interface->inputs.size(); ++input) {
    const TensorSpec &spec = interface->inputs[input];
    std::string hint;
    if (inputs[input].empty())
      hint = inQuotes(spec.name) + " needs -i";
    else if (complete && failure.code == Code::ModelMismatch && failure.site == spec.site)
      hint = channelHint(forFrame(inputs[input], index), frame.inputs[input].shape, spec);
    if (!hint.empty())
      failure.message += "; " + hint;
  }
  if (failure.code == Code::ModelMismatch && failure.site.starts_with("scalar:"))
    for (size_t scalar = 0; scalar < interface->scalars.size(); ++scalar)
      if (scalars[scalar].empty())
        failure.message += "; " + inQuotes(interface->scalars[scalar].name) + " needs --scalar";
  if (isSequence)
    failure.message += " (frame " + inQuotes(names[index]) + ")";
  return failure;
}

} // namespace waiops::host
