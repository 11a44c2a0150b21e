// An ONNX model, imported as `waiops import` does it, with one small sample to calibrate on.
#include "dialect/graph/Graph.h"
#include "dialect/import/Import.h"
#include "dialect/import/onnx/Reader.h"
#include "host/files/Npy.h"
#include "test/fuzz/Harness.h"

#include <zip.h>

#include <cmath>

namespace waiops::fuzz {
namespace {

using namespace importer;

constexpr Limits kLimits{.formedElements = 1 << 16, .runElements = 0x1p18, .runProducts = 0x1p22};

/// A valid model may ask for any amount of work, and only a little of it is worth doing.
bool isSmall(const Network &network) {
  double elements = 0, products = 0;
  for (const Layer &layer : network.layers) {
    elements +=
        double(layer.shape.channels) * double(layer.shape.height) * double(layer.shape.width);
    products += layer.kind == Kind::Conv ? productsOf(layer, layer.shape) : 0;
  }
  return elements <= 4096 && products <= 32768;
}

/// An .npz file with an array for each input. Gives its path.
std::string writeSample(const Network &network) {
  std::string path = scratchFolder() + "/sample.npz";
  std::remove(path.c_str());
  zip_t *archive = zip_open(path.c_str(), ZIP_CREATE, nullptr);
  expect(archive != nullptr, "the sample can be written");
  std::vector<std::string> arrays;
  arrays.reserve(network.inputs.size());
  for (const Port &input : network.inputs) {
    host::RealArray array{network.layers[input.layer].shape};
    for (int64_t at = 0; at < array.shape.elements(); ++at)
      array.elements.push_back(input.integer ? double(at % 5) : std::sin(at) + 0.25);
    const std::string &bytes = arrays.emplace_back(host::encodeNpy(array));
    zip_source_t *source = zip_source_buffer(archive, bytes.data(), bytes.size(), 0);
    int64_t index = zip_file_add(archive, (input.name + ".npy").c_str(), source, 0);
    if (index < 0)
      zip_source_free(source); // two inputs have one name
    else
      zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  if (zip_close(archive) != 0)
    zip_discard(archive);
  return path;
}

void tryModel(Input file) {
  ImportOptions options{.model = scratchFolder() + "/model.onnx", .limits = kLimits};
  Result<importer::onnx::Model> model = importer::onnx::parseModel(asText(file), options.model);
  if (!accepted(model))
    return;
  Result<Network> network = readNetwork(*model, {.sides = {6, 4}, .limits = kLimits});
  if (!accepted(network) || !isSmall(*network))
    return;

  // The choices follow from the input, so that a finding can be repeated.
  size_t choice = std::hash<std::string_view>()(asText(file));
  if (choice % 8 != 0)
    options.bits = choice % 2 ? Width{8, 8} : Width{16, 16};
  if (choice / 8 % 4 != 0)
    options.calibration = writeSample(*network);
  else if (!network->declaresSides)
    options.maxSize = {6, 4};
  writeScratch("model.onnx", file);
  if (Result<Imported> imported = importModel(options); accepted(imported)) {
    valueOf(Graph::load(imported->graph));
    expect(!imported->report.toText().empty() && !imported->report.toHtml().empty(),
           "an import has a report");
  }
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  [[maybe_unused]] static const std::string externalData =
      writeScratch("weights.bin", Bytes(64, 1));
  tryModel({data, size});
  return 0;
}

} // namespace waiops::fuzz
