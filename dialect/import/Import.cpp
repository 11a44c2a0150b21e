#include "dialect/import/Import.h"

#include "dialect/graph/Json.h"
#include "dialect/import/Probes.h"
#include "dialect/import/Samples.h"
#include "dialect/import/quantise/Encodings.h"
#include "dialect/import/quantise/Widths.h"
#include "dialect/import/tosa/Check.h"
#include "dialect/import/tosa/Reader.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "runtime/core/File.h"

#include <charconv>
#include <cmath>

namespace waiops::importer {
namespace {

using host::inQuotes;

std::string spellSides(Shape shape) { return joinText(shape.height, "x", shape.width); }

std::string spellReal(double value) {
  char text[32];
  return {text, std::to_chars(std::begin(text), std::end(text), value).ptr};
}

class Importer {
public:
  explicit Importer(const ImportOptions &options)
      : options(options), isTosa(host::extensionOf(options.model).starts_with(".mlir")) {}

  Result<Imported> run() {
    if (isTosa && !options.calibration.empty())
      return Failure{Code::Usage, "TOSA is imported exactly, and takes no --calibrate"};
    if (!options.calibration.empty()) {
      WAIOPS_ASSIGN(SampleList list, listSamples(options.calibration));
      WAIOPS_TRY(host::checkOverwrites(options.written, list.files));
      files = list.chosen(notes);
    }
    WAIOPS_TRY(read());
    WAIOPS_TRY(declareSides());
    WAIOPS_ASSIGN(std::vector<Sample> probes, files.empty() ? randomProbes() : calibrateOnFiles());

    Subject subject{network, statistics, inputEncodings(network, samples), largest};
    samples.clear();
    for (const Sample &probe : probes)
      reference.push_back(evaluateAll(network, probe));
    bool searches = !options.bits && !statistics.empty();
    std::vector<Width> widths(network.layers.size(), options.bits.value_or(Width()));
    WAIOPS_ASSIGN(Attempt chosen,
                  searches ? searchWidths(subject, options.targetSnr, reference, options.progress)
                           : attempt(subject, widths, reference, options.progress));
    for (const Port &output : network.outputs)
      if (output.integer && !chosen.quantised.layers[output.layer].exact)
        return Failure{Code::Unsupported,
                       inQuotes(onnx::shown(output.name)) + " cannot be computed exactly"};

    double snr = -10 * std::log10(chosen.measurement.noiseRatio());
    if (searches && snr < options.targetSnr)
      notes.push_back("16 bits everywhere do not reach the target of " +
                      spellReal(options.targetSnr) + " dB");
    Imported imported{chosen.quantised.graph.pack(metaOf(subject, chosen.quantised)),
                      reportOf(subject, chosen)};
    if (isTosa) {
      WAIOPS_ASSIGN(imported.fault, tosaFault(imported.graph, shapesOf(probes[0])));
    } else if (!(snr >= kLeastSnr)) {
      imported.fault = joinText("it is below ", kLeastSnr, " dB, and the table shows from where");
    }
    return imported;
  }

private:
  Status read() {
    WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(options.model, INT32_MAX));
    WAIOPS_ASSIGN(model, isTosa ? parseTosa(asText(bytes))
                                : onnx::parseModel(asText(bytes), options.model));
    bytes = std::vector<uint8_t>();
    WAIOPS_TRY(host::checkOverwrites(options.written, model.externalFiles));
    onnx::ReadOptions wanted{.limits = options.limits};
    wanted.sides = options.maxSize.value_or(wanted.sides);
    if (!files.empty()) {
      WAIOPS_ASSIGN(SampleFile first, readSampleFile(files[0]));
      for (const onnx::DeclaredInput &input : model.inputs)
        if (const SampleArray *array = first.find(input.name); array && array->pictures.empty())
          wanted.sampleDims[input.name] = array->dims;
    }
    WAIOPS_ASSIGN(network, isTosa ? readTosa(model, wanted) : onnx::readNetwork(model, wanted));
    options.inspect(network);
    auto implied = impliedEncodings(network, !files.empty() && !settlesItself());
    for (Port &input : network.inputs)
      if (!input.encoding)
        input.encoding = implied[input.layer];
    if (isTosa)
      notes.emplace_back("TOSA is checked to the bit, so any error above is the floating point's");
    else
      model = {};
    return ok();
  }

  /// Floats cannot follow TOSA through a table or a wrap, so it is evaluated on integers.
  Result<std::optional<std::string>> tosaFault(const std::string &graph,
                                               const Shapes &probe) const {
    // Two items show whether a batch's are kept apart.
    int64_t items = std::min<int64_t>(network.batch, 2);
    WAIOPS_ASSIGN(auto fault, checkTosa(model, network, graph, probe, items));
    // The function need not mean on a smaller input what the graph does. Its own size decides.
    Shapes whole = usualShapes(network, largest);
    if (fault && (probe != whole || items < network.batch) &&
        allowCheck(network, whole, options.limits, network.batch))
      return checkTosa(model, network, graph, whole, network.batch);
    return fault;
  }

  /// Whether it is a quantised model throughout, whose meaning calibration could only spoil.
  bool settlesItself() const {
    bool quantises = false;
    for (const Layer &layer : network.layers) {
      if (layer.hasLearnedWeights() && !allWhole(layer.weights))
        return false;
      quantises |= layer.kind == Kind::Round && std::isfinite(layer.lo);
    }
    return quantises;
  }

  Status declareSides() {
    bool pinned = !network.pinnedBy.empty();
    if (!pinned && !options.maxSize && !network.reducesPositions())
      return ok();
    Shape first = network.layers[0].shape;
    auto [height, width] = options.maxSize.value_or(std::array{first.height, first.width});
    if (pinned && (height != first.height || width != first.width))
      return Failure{Code::Usage, joinText("--max-size cannot apply: ", network.pinnedBy,
                                           " holds only at ", spellSides(first))};
    for (const Port &input : network.inputs) {
      Shape read = network.layers[input.layer].shape;
      largest.push_back({read.channels, (read.height * height + first.height - 1) / first.height,
                         (read.width * width + first.width - 1) / first.width});
    }
    if (!network.shapesFor(largest))
      return Failure{Code::Usage, "the model cannot run at --max-size " + spellSides(largest[0])};
    if (pinned)
      notes.push_back(joinText("the graph runs only at ", spellSides(first), ", because of ",
                               network.pinnedBy));
    else if (!options.maxSize)
      notes.push_back(joinText("the model reduces over positions, so the graph runs at up to ",
                               spellSides(first), "; --max-size sets that"));
    return ok();
  }

  Result<std::vector<Sample>> randomProbes() const {
    for (const Port &input : network.inputs)
      if (!input.encoding)
        return Failure{Code::Usage, "the input " + inQuotes(input.name) +
                                        " holds real numbers; give samples with --calibrate"};
    WAIOPS_ASSIGN(Sample probe, randomProbe(network, largest, options.limits));
    return std::vector<Sample>{std::move(probe)};
  }

  /// Gives the probes.
  Result<std::vector<Sample>> calibrateOnFiles() {
    for (const std::string &path : files) {
      WAIOPS_ASSIGN(SampleFile file, readSampleFile(path));
      if (Status status = appendSamples(file, network, largest, options.limits, samples); !status)
        return host::inFile(path, status.failure());
    }
    WAIOPS_ASSIGN(std::vector<Sample> probes, probesOf(network, samples, options.limits));
    if (settlesItself() &&
        std::ranges::all_of(network.inputs, [](const Port &in) { return in.encoding.has_value(); }))
      return probes;
    for (const Sample &sample : samples)
      WAIOPS_TRY(allowCalibration(network, shapesOf(sample), options.limits));
    statistics = calibrate(network, samples, options.progress);
    for (size_t index = 0; index < statistics.size(); ++index)
      if (const Layer &layer = network.layers[index]; !statistics[index].finite)
        return Failure{Code::FieldRange, joinText(inQuotes(layer.name), " (", layer.op,
                                                  ") is infinite or not a number on the samples")};
    return probes;
  }

  std::string metaOf(const Subject &subject, const QuantisedNetwork &quantised) const {
    std::map<std::string, std::string> io, axes;
    auto add = [&](const Port &port, const Encoding &encoding) {
      if (!port.integer)
        io[port.name] = joinText(R"({"scale": )", spellReal(encoding.scale), R"(, "zero": )",
                                 encoding.zero, "}");
      std::vector<std::string> letters;
      for (const std::string &axis : port.axes)
        letters.push_back(json::quote(axis));
      axes[port.name] = "[" + host::listed(letters) + "]";
    };
    for (size_t index = 0; index < network.inputs.size(); ++index)
      add(network.inputs[index], subject.inputs[index]);
    for (size_t index = 0; index < network.outputs.size(); ++index)
      add(network.outputs[index], quantised.outputs[index]);
    auto object = [](const std::map<std::string, std::string> &members) {
      std::vector<std::string> parts;
      for (const auto &[name, value] : members)
        parts.push_back(json::quote(name) + ": " + value);
      return "{" + host::listed(parts) + "}";
    };
    return object({{"io", object(io)}, {"axes", object(axes)}});
  }

  Report reportOf(const Subject &subject, const Attempt &chosen) const {
    const auto &[quantised, measurement] = chosen;
    Report report{options.model, notes};
    report.measuredOn = files.empty() ? "a random input"
                                      : host::counted(std::ssize(reference), "calibration sample");
    for (size_t index = 0; index < network.inputs.size(); ++index)
      report.inputs.push_back({network.inputs[index], subject.inputs[index]});
    for (size_t index = 0; index < network.outputs.size(); ++index)
      report.outputs.push_back(
          {network.outputs[index], quantised.outputs[index], measurement.outputs[index],
           reference[0][network.outputs[index].layer], measurement.firstOutputs[index]});
    for (const auto &[index, deviation] : measurement.layers) {
      const Layer &layer = network.layers[index];
      Report::Step step{layer.name, layer.op,
                        quantised.graph.nameOf(quantised.layers[index].tensor), deviation};
      if (layer.kind == Kind::Conv) {
        step.width = quantised.widths[index];
        step.products = productsOf(layer, layer.shape);
      }
      // A node of several layers has one row: its last layer's error, and its sum's bits.
      if (!report.steps.empty() && report.steps.back().name == layer.name && !step.width)
        report.steps.back().deviation = deviation;
      else
        report.steps.push_back(step);
    }
    return report;
  }

  const ImportOptions &options;
  bool isTosa;
  std::vector<std::string> files, notes;
  onnx::Model model;
  Network network;
  std::vector<Shape> largest;
  std::vector<Sample> samples;
  Statistics statistics;
  Reference reference;
};

} // namespace

Result<Imported> importModel(const ImportOptions &options) { return Importer(options).run(); }

} // namespace waiops::importer
