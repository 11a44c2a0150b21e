#include "dialect/import/Report.h"

#include "host/files/Markup.h"
#include "host/files/Png.h"
#include "host/files/Text.h"

#include <openssl/evp.h>

#include <cmath>

namespace waiops::importer {
namespace {

using host::markupText;
using host::Row;

std::string formatted(const char *format, double value) {
  char text[400];
  std::snprintf(text, sizeof text, format, value);
  return text;
}

std::string spellSnr(const Deviation &deviation) {
  return deviation.noise == 0 ? "exact" : formatted("%.1f", deviation.snr());
}

std::vector<Row> stepRows(const Report &report) {
  std::vector<Row> rows{{"layer", "op", "bits W:A", "form", "SNR dB", "largest error"}};
  for (const Report::Step &step : report.steps)
    rows.push_back({step.name, step.op,
                    step.width ? joinText(step.width->weights, ":", step.width->activations) : "",
                    step.form, spellSnr(step.deviation),
                    formatted("%.3g", step.deviation.largest)});
  return rows;
}

std::vector<Row> edgeRows(const Report &report) {
  std::vector<Row> rows{{"", "name", "in the model", "scale", "zero", "range", "SNR dB",
                         "rms error", "largest error"}};
  for (const std::vector<Report::Edge> *edges : {&report.inputs, &report.outputs})
    for (const Report::Edge &edge : *edges) {
      bool output = edges == &report.outputs;
      std::vector<std::string> axes = edge.port.axes;
      std::ranges::replace(axes, "", "1");
      rows.push_back({output ? "output" : "input", edge.port.name, "(" + host::listed(axes) + ")",
                      formatted("%.6g", edge.encoding.scale), std::to_string(edge.encoding.zero),
                      joinText(edge.encoding.range.lo, "..", edge.encoding.range.hi),
                      output ? spellSnr(edge.deviation) : "",
                      output ? formatted("%.3g", edge.deviation.rms()) : "",
                      output ? formatted("%.3g", edge.deviation.largest) : ""});
    }
  return rows;
}

std::vector<std::string> remarksOf(const Report &report) {
  std::vector<std::string> remarks{"errors are against the model in floating point, on " +
                                   report.measuredOn};
  double products = 0, limbs = 0;
  for (const Report::Step &step : report.steps) {
    products += step.products;
    limbs += step.width ? step.products * step.width->limbs() : 0;
  }
  if (products > 0)
    remarks.push_back(
        formatted("each product takes %.2f of 8 bits by 8, on average", limbs / products));
  remarks.insert(remarks.end(), report.notes.begin(), report.notes.end());
  return remarks;
}

/// `bars` has a last cell, as HTML, for each row but the heading; or it is empty.
std::string htmlTable(const std::vector<Row> &rows, const std::vector<std::string> &bars = {}) {
  std::string html = "<table>\n";
  for (size_t index = 0; index < rows.size(); ++index) {
    html += "<tr>";
    for (const std::string &cell : rows[index])
      html += (index == 0 ? "<th>" : "<td>") + markupText(cell);
    html += (index == 0 || bars.empty() ? "" : "<td>" + bars[index - 1]) + "\n";
  }
  return html + "</table>\n";
}

/// Draws `lo` as black and `hi` as white.
std::string figure(const RealTensor &x, double lo, double hi, const std::string &caption) {
  std::vector<uint8_t> samples(x.data.size());
  x.forEach([&](int64_t c, size_t at) {
    int64_t level = nearestInteger(255 * (x.data[at] - lo) / (hi - lo));
    samples[x.planar(c, at)] = std::clamp<int64_t>(level, 0, 255);
  });
  Result<std::string> png = host::encodePng({x.shape, std::move(samples)});
  if (!png)
    return "<p>" + markupText(png.failure().message) + "\n";
  std::string text(png->size() / 3 * 4 + 5, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<uint8_t *>(text.data()),
                              reinterpret_cast<const uint8_t *>(png->data()), int(png->size())));
  return joinText("<figure><img alt=\"", caption, "\" src=\"data:image/png;base64,", text,
                  "\"><figcaption>", caption, "</figcaption></figure>\n");
}

std::string pictures(const Report::Edge &output) {
  Shape shape = output.expected.shape;
  if ((shape.channels != 1 && shape.channels != 3) || std::min(shape.height, shape.width) < 8)
    return "";
  auto [lo, hi] = std::ranges::minmax(output.expected.data);
  RealTensor difference = output.actual;
  for (size_t at = 0; at < difference.data.size(); ++at)
    difference.data[at] -= output.expected.data[at];
  double reach = (double(hi) - lo) / 64;
  return "<h2>" + markupText(output.port.name) + "</h2>\n" +
         figure(output.expected, lo, hi, "the model") + figure(output.actual, lo, hi, "the graph") +
         figure(difference, -reach, reach, "their difference, times 32");
}

} // namespace

std::string Report::toText() const {
  std::string text = host::tabulate(stepRows(*this), "<<><>>") + "\n" +
                     host::tabulate(edgeRows(*this), "<<<>>>>>>") + "\n";
  for (const std::string &remark : remarksOf(*this))
    text += host::printable(remark) + "\n";
  return text;
}

std::string Report::toHtml() const {
  std::string html = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<style>
body { font: 15px system-ui, sans-serif; margin: 2em }
th, td { padding: .15em .8em; text-align: left; border-bottom: 1px solid #ddd }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
figure { display: inline-block; width: 32%; margin: 0 1% 1em 0 }
img { width: 100%; image-rendering: pixelated }
meter { width: 16em }
</style>
)";
  html +=
      joinText("<title>", markupText(model), "</title>\n<h1>", markupText(model), "</h1>\n<ul>\n");
  for (const std::string &remark : remarksOf(*this))
    html += "<li>" + markupText(remark) + "\n";
  html += "</ul>\n" + htmlTable(edgeRows(*this));
  for (const Edge &output : outputs)
    html += pictures(output);
  std::vector<std::string> bars;
  for (const Step &step : steps)
    bars.push_back(
        formatted(R"(<meter max="100" low="20" high="40" optimum="100" value="%.1f"></meter>)",
                  std::clamp(step.deviation.snr(), 0.0, 100.0)));
  return html + "<h2>Layers</h2>\n" + htmlTable(stepRows(*this), bars) + "</html>\n";
}

} // namespace waiops::importer
