#include "conformance/compare/ExpectedFiles.h"

#include "conformance/Play.h"
#include "host/files/ArrayLayout.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/run/Arguments.h"

namespace waiops::compare {

using namespace host;

Result<Comparison> ExpectedFile::compare(const Array &actual, Tolerance tolerance) const {
  using conformance::spell;
  if (shapeOf(values) != actual.shape)
    return Failure{Code::File, joinText(inQuotes(path), " has the shape ", spell(shapeOf(values)),
                                        ", and output ", output, " has ", spell(actual.shape))};
  if (std::holds_alternative<Array>(values))
    return Comparison(values, actual, tolerance);
  tolerance.float32 = float32;
  return Comparison(values, quantisation.dequantise(actual), tolerance);
}

static Status readValues(const Source &source, int64_t channels, bool hwc, ExpectedFile &file) {
  WAIOPS_ASSIGN(NpyFile array, NpyFile::open(source));
  WAIOPS_ASSIGN(Shape stored, array.shape());
  ArrayLayout layout(stored, array.sizes().size() > 2, channels, {.hwc = hwc});
  if (layout.channelsLast)
    array.takeChannelsLast();
  else if (stored.width == channels && layout.cause == kLooksHwc)
    return Failure{Code::File, joinText("it ", kLooksHwc)};
  Shape shape = layout.shape;
  file.float32 = array.type() == "f4";
  WAIOPS_ASSIGN(file.values, array.read(shape));
  return ok();
}

Result<std::vector<ExpectedFile>> readExpectedFiles(std::span<const std::string> arguments,
                                                    const Interface &interface, bool hwc) {
  WAIOPS_ASSIGN(std::vector<std::string> paths, matchFiles(arguments, interface.outputs, "output"));
  if (paths.size() > interface.outputs.size())
    return Failure{Code::Usage,
                   joinText("--reference names ", arguments.size(), " files, and the model has ",
                            counted(interface.outputs.size(), "output"))};
  std::vector<ExpectedFile> files;
  for (size_t output = 0; output < paths.size(); ++output) {
    if (paths[output].empty())
      continue;
    WAIOPS_ASSIGN(Source source, Source::open(paths[output]));
    ExpectedFile &file = files.emplace_back(ExpectedFile{paths[output], output});
    if (Status status = readValues(source, interface.outputs[output].channels, hwc, file); !status)
      return inFile(paths[output], {Code::File, status.failure().message});
    WAIOPS_ASSIGN(std::optional<Quantisation> quantisation,
                  quantisationOf(interface.files.meta, interface.outputs[output].name));
    file.quantisation = quantisation.value_or(Quantisation{});
  }
  return files;
}

} // namespace waiops::compare
