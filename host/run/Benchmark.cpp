#include "host/run/Benchmark.h"

#include "host/files/Text.h"
#include "host/run/Arguments.h"
#include "host/run/InputFiles.h"

#include <algorithm>
#include <chrono>
#include <random>

namespace waiops::host {
namespace {

using Clock = std::chrono::steady_clock;

Sides sidesOf(Shape shape) { return {shape.height, shape.width}; }

Array randomArray(Interval bound, Shape shape, std::mt19937_64 &random) {
  // The standard's distributions differ between libraries, and the digest should not.
  auto count = static_cast<unsigned __int128>(__int128{bound.hi} - bound.lo + 1);
  Array array = Array::holding(bound, shape);
  array.visit([&](auto &values) {
    for (auto &value : values)
      value = bound.lo + static_cast<__int128>(random() * count >> 64);
  });
  return array;
}

/// `given` has the inputs that came from files.
Result<std::vector<Shape>> chooseShapes(const Interface &interface, std::optional<Sides> sides,
                                        const InputFiles &files,
                                        const std::vector<std::optional<Array>> &given) {
  if (!sides && !given[0])
    return Failure{Code::Usage, "give --size HxW, or a file for the first input"};
  Sides wanted = sides ? *sides : sidesOf(given[0]->shape);
  VideoFormat video = files.videoFormat();
  if (given[0] && !files.isChroma(0) && sidesOf(given[0]->shape) == sidesOf(video.lumaShape())) {
    video.height = wanted.height;
    video.width = wanted.width;
  }
  Shape chroma = video.chromaShape();
  std::vector<Shape> shapes;
  for (size_t index = 0; index < given.size(); ++index) {
    Shape shape = given[index] ? given[index]->shape : interface.largestInputs[index];
    Shape first = given[index] && given[0] ? given[0]->shape : interface.largestInputs[0];
    bool isEmptyFile = given[index] && shape.elements() == 0;
    if (sidesOf(shape) == sidesOf(first) && !isEmptyFile)
      shape = {shape.channels, wanted.height, wanted.width};
    else if (files.isChroma(index))
      shape = {shape.channels, chroma.height, chroma.width};
    shapes.push_back(shape);
  }
  return shapes;
}

/// Sorted, in microseconds.
Result<std::vector<double>> timeDecodes(Session &session, Frame &frame, uint32_t milliseconds) {
  size_t leastDecodes = milliseconds == 0 ? 1 : 3;
  std::vector<double> times;
  Clock::time_point end = Clock::now() + std::chrono::milliseconds(milliseconds);
  while (times.size() < leastDecodes || Clock::now() < end) {
    Clock::time_point start = Clock::now();
    WAIOPS_TRY(session.decode(frame));
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::ranges::sort(times);
  return times;
}

} // namespace

Result<Sides> parseSides(std::string_view text) {
  size_t cross = std::min(text.size(), text.find_first_of("xX"));
  std::optional<int64_t> height = parseInteger(text.substr(0, cross));
  std::optional<int64_t> width = parseInteger(text.substr(std::min(text.size(), cross + 1)));
  if (!height || !width || *height < 1 || *width < 1)
    return Failure{Code::Usage, "--size is HxW, such as 68x120, and not " + inQuotes(text)};
  return Sides{*height, *width};
}

Result<Frame> benchmarkFrame(const Interface &interface, std::optional<Sides> sides,
                             const FrameArguments &arguments,
                             const std::function<void(const std::string &)> &warn) {
  FileContext context = interface.files;
  context.warn = warn;
  WAIOPS_ASSIGN(InputFiles files, InputFiles::plan(arguments, interface, context));
  WAIOPS_ASSIGN(std::vector<std::optional<Array>> given, files.readFirst());

  Frame frame;
  WAIOPS_ASSIGN(auto lists, matchScalars(arguments.scalars, interface.scalars));
  for (const std::vector<int64_t> &values : lists) {
    if (values.size() > 1)
      return Failure{Code::Usage, "a benchmark takes one value for each scalar"};
    frame.scalars.push_back(values.empty() ? interface.scalars[frame.scalars.size()].range.lo
                                           : values[0]);
  }
  WAIOPS_ASSIGN(std::vector<Shape> shapes, chooseShapes(interface, sides, files, given));
  WAIOPS_TRY(interface.admits(shapes, frame.scalars));

  std::mt19937_64 random;
  for (size_t index = 0; index < shapes.size(); ++index) {
    Interval bound = interface.inputs[index].bound;
    std::optional<Array> &array = given[index];
    // A file's type should not change the time. One that is out of range is left to be refused.
    if (array && bound.contains(array->range()))
      array = array->narrowed(bound);
    frame.inputs.push_back(array ? array->repeated(shapes[index].height, shapes[index].width)
                                 : randomArray(bound, shapes[index], random));
    // The decode would refuse it too, but knows nothing of the file.
    if (std::string hint = array ? files.rangeHint(index, 0, frame.inputs[index]) : "";
        !hint.empty() && !bound.contains(frame.inputs[index].range()))
      return Failure{Code::FieldRange,
                     joinText("input ", inQuotes(interface.inputs[index].name),
                              " has elements outside ", bound.lo, "..", bound.hi, "; ", hint),
                     interface.inputs[index].site};
  }
  return frame;
}

Result<BenchmarkResult> benchmark(Model &model, const SessionOptions &options, Frame &frame,
                                  uint32_t milliseconds) {
  WAIOPS_ASSIGN(std::unique_ptr<Session> session, model.createSession(options));
  WAIOPS_ASSIGN(std::vector<double> times, timeDecodes(*session, frame, 0));
  BenchmarkResult result{.digest = frame.digest(), .handedOff = session->handOffs() > 0};
  std::optional<DeviceProfile> profile;
  if (milliseconds > 0) {
    WAIOPS_ASSIGN(profile, session->profile(frame, milliseconds));
    WAIOPS_ASSIGN(times, timeDecodes(*session, frame, milliseconds));
  }
  WAIOPS_ASSIGN(result.memory, session->memory());
  result.endToEndUs = times[times.size() / 2];
  result.device =
      profile.value_or(DeviceProfile{result.endToEndUs, times[times.size() * 95 / 100]});
  return result;
}

} // namespace waiops::host
