#include "conformance/compare/ExpectedFiles.h"

#include "conformance/Play.h"
#include "host/files/Npy.h"
#include "host/files/Paths.h"
#include "host/run/Arguments.h"
#include "runtime/core/File.h"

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

Result<std::vector<ExpectedFile>> readExpectedFiles(std::span<const std::string> arguments,
                                                    const Interface &interface) {
  WAIOPS_ASSIGN(std::vector<std::string> paths, matchFiles(arguments, interface.outputs, "output"));
  if (paths.size() > interface.outputs.size())
    return Failure{Code::Usage,
                   joinText("--reference names ", arguments.size(), " files, and the model has ",
                            counted(interface.outputs.size(), "output"))};
  std::vector<ExpectedFile> files;
  for (size_t output = 0; output < paths.size(); ++output) {
    if (paths[output].empty())
      continue;
    WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(paths[output]));
    Result<Elements> values = decodeNpy(asText(bytes));
    if (!values)
      return inFile(paths[output], {Code::File, values.failure().message});
    WAIOPS_ASSIGN(std::optional<Quantisation> quantisation,
                  quantisationOf(interface.files.meta, interface.outputs[output].name));
    WAIOPS_ASSIGN(RawArray stored, decodeRawNpy(asText(bytes)));
    files.push_back({paths[output], output, std::move(*values),
                     quantisation.value_or(Quantisation{}), stored.type == "f4"});
  }
  return files;
}

} // namespace waiops::compare
