#include "host/files/Text.h"
#include "host/run/FrameFiles.h"
#include "host/run/ModelLoader.h"
#include "host/run/Playback.h"
#include "host/terminal/Activity.h"
#include "tools/Commands.h"

#include <unistd.h>

namespace waiops::tools {
namespace {

bool willBeRefused(const Interface &interface, const Frame &frame) {
  std::vector<Shape> shapes;
  for (const Array &input : frame.inputs)
    shapes.push_back(input.shape);
  if (!interface.admits(shapes, frame.scalars))
    return true;
  for (size_t index = 0; index < shapes.size(); ++index)
    if (!interface.inputs[index].bound.contains(frame.inputs[index].range()))
      return true;
  return false;
}

Status checkStandardOutput(const Options &options) {
  if (options.digest)
    return Failure{Code::Usage, "--digest and the video cannot both have standard output"};
  if (isatty(STDOUT_FILENO))
    return Failure{Code::Usage, "video is not written to a terminal; pipe it, or give a .y4m file"};
  return ok();
}

/// The files and their first frame. A decode that is refused for its sizes costs no compilation.
struct Opening {
  std::optional<Interface> interface;
  std::optional<FrameFiles> files;
  Frame frame;

  Status read(const Options &options, const Interface &previewed) {
    WAIOPS_ASSIGN(FrameFiles planned,
                  FrameFiles::plan(options.frames, interface.emplace(previewed), warn));
    files.emplace(std::move(planned));
    WAIOPS_TRY(files->checkOverwrites({}, options.filesRead()));
    if (files->usesStandardOutput())
      WAIOPS_TRY(checkStandardOutput(options));
    return files->read(0, frame);
  }
};

} // namespace

static Status run(const Options &options, const Toolchain *toolchain) {
  WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
  WAIOPS_ASSIGN(Device device, openDevice(options, toolchain));
  ModelLoader loader{device, toolchain, graphOptions, options.variant};
  Opening opening;
  WAIOPS_ASSIGN(std::unique_ptr<Model> model,
                loader.loadFile(options.paths[0], [&](const Interface &interface) {
                  return opening.read(options, interface);
                }));
  opening.interface->outputs = model->interface.outputs;
  opening.interface->admits = model->interface.admits; // which is quicker for many frames
  FrameFiles &files = *opening.files;

  StagedFiles staged;
  WAIOPS_TRY(files.stageFolders(staged));
  Activity activity("frame");
  activity.setCount(0, files.size());
  Playback playback{.frames = files.size()};
  playback.read = [&](size_t index, Frame &frame) -> Status {
    if (index > 0)
      return files.read(index, frame);
    frame = std::move(opening.frame);
    // A refusal is the same on every device, and is all that is said.
    if (!willBeRefused(model->interface, frame))
      announce(options, device, *model);
    return ok();
  };
  playback.take = [&](size_t index, const Frame &frame) -> Status {
    WAIOPS_TRY(files.stage(index, frame, staged, print));
    activity.setCount(std::min(index + 1, files.size() - 1), files.size());
    return options.digest ? print(frame.digest() + "\n") : ok();
  };
  playback.explain = std::bind_front(&FrameFiles::explain, &files);
  bool deviceFailed = false;
  auto onDeviceFailure = [&](const Failure &failure) {
    if (!std::exchange(deviceFailed, true))
      note(joinText(model->device, " failed, so the CPU takes over: ", failure.message));
  };
  WAIOPS_ASSIGN(int64_t handOffs, playback.run(*model, {.memoryCap = options.memoryBytes,
                                                        .onDeviceFailure = onDeviceFailure}));
  if (handOffs > 0)
    note(joinText(handOffs, " of ", counted(files.size(), "decode"), " went to the CPU",
                  deviceFailed ? "" : ", being more than the device can hold"));
  return staged.commit();
}

static void addFlags(Flags &flags) {
  FrameArguments &frames = flags.options.frames;
  addModels(flags).single();
  flags.value("-i,--input", frames.inputs, "[NAME=]FILE",
              "An input: .npy, .json, .png, .jpg or .y4m. Those without a name are taken in order");
  flags.value("-o,--output", frames.outputs, "[NAME=]FILE",
              "An output. For a sequence: a .y4m file, a folder, or a name with {} for the "
              "frame's. - is Y4M on standard output");
  flags.value("--scalar", frames.scalars, "NAME=V",
              "A scalar. For a sequence: one value, or V,V,... with one a frame");
  flags.value("--sequence", frames.sequence, "DIR|FILE.y4m",
              "Decode a video's frames, or the files of DIR (or of DIR/NAME, for each input) in "
              "name order, carrying state");
  addReading(flags);
  flags.toggle("--digest", flags.options.digest, "Print each decode's SHA-256 digest on a line");
  flags.toggle("--real", frames.files.real, "Write float32, by the scales in the graph's meta.io");
  flags.toggle("--subsample-chroma", frames.files.subsampleChroma,
               "Write an output of three channels as 4:2:0 video, and not 4:4:4");
  addLoading(flags);
}

Command runCommand(Abilities abilities) {
  return {"run", "Decode once, or a sequence of frames", addFlags,
          [=](const Options &options) { return report(run(options, abilities.toolchain)); }};
}

} // namespace waiops::tools
