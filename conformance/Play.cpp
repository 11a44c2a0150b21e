#include "conformance/Play.h"

#include "host/files/Text.h"

namespace waiops::conformance {
namespace {

std::string spell(Shape shape) {
  return joinText("(", shape.channels, ", ", shape.height, ", ", shape.width, ")");
}

/// Empty when there is none.
std::string difference(const Tensor &got, const Tensor &expected) {
  if (got.shape != expected.shape)
    return "the shape is " + spell(got.shape) + ", expected " + spell(expected.shape);
  int64_t count = 0, first = 0;
  for (int64_t index = std::ssize(got.data) - 1; index >= 0; --index)
    if (got.data[index] != expected.data[index]) {
      ++count;
      first = index;
    }
  if (count == 0)
    return "";
  auto [channels, height, width] = got.shape;
  return joinText("at ", spell({first / width / height, first / width % height, first % width}),
                  ", element ", first, ": got ", got.data[first], ", expected ",
                  expected.data[first], "; ", count, " of ", got.data.size(), " differ");
}

/// What follows "decode N" in a report; empty when the result is the expected one.
std::string difference(const Status &status, const Frame &frame, const Interface &interface,
                       const Result<std::vector<Tensor>> &expected) {
  std::string got = status ? "outputs" : status.failure().describe();
  if (!expected) {
    const Failure &refusal = expected.failure();
    if (!status && status.failure().code == refusal.code &&
        (refusal.site.empty() || refusal.site == status.failure().site))
      return "";
    return joinText(": expected ", nameOf(refusal.code), refusal.site.empty() ? "" : " at ",
                    refusal.site, ", got ", got);
  }
  if (!status)
    return ": expected outputs, got " + got;
  if (frame.outputs.size() != expected->size())
    return joinText(": got ", counted(frame.outputs.size(), "output"), ", expected ",
                    expected->size());
  for (size_t index = 0; index < frame.outputs.size(); ++index)
    if (std::string found = difference(frame.outputs[index].widened(), (*expected)[index]);
        !found.empty())
      return joinText(", output ", index, " ", inQuotes(interface.outputs[index].name), ": ",
                      found);
  return "";
}

} // namespace

Problem problemOf(const Failure &failure, std::string where) {
  return {isRefusal(failure.code) ? std::nullopt : std::optional(failure.code), std::move(where),
          failure.describe()};
}

Played play(Model &model, const SessionOptions &options, std::span<const Decode> decodes) {
  Result<std::unique_ptr<Session>> session = model.createSession(options);
  if (!session)
    return {.problem = problemOf(session.failure(), "")};

  Played played;
  for (const Decode &decode : decodes) {
    Frame frame{.scalars = decode.scalars};
    for (const Tensor &input : decode.inputs)
      frame.inputs.push_back(Array::of(input));
    Status status = (*session)->decode(frame);
    std::string name = joinText("decode ", played.decodes++);
    if (!status && !isRefusal(status.failure().code))
      played.problem = {status.failure().code, "", name + ": " + status.failure().message};
    else if (std::string found = difference(status, frame, model.interface, decode.expected);
             !found.empty())
      played.problem = {std::nullopt, "", name + found};
    if (played.problem)
      break;
    played.refusals += !status;
    played.sites.push_back(status ? "" : status.failure().site);
  }
  played.handOffs = (*session)->handOffs();
  return played;
}

} // namespace waiops::conformance
