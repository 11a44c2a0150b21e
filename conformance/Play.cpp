#include "conformance/Play.h"

#include "host/files/Text.h"

namespace waiops::conformance {
namespace {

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
  return joinText("at ", spellPosition(got.shape, first), ", element ", first, ": got ",
                  got.data[first], ", expected ", expected.data[first], "; ", count, " of ",
                  got.data.size(), " differ");
}

/// What follows "decode N" in a report; empty when the result is the expected one.
std::string difference(const Status &status, const Frame &frame, const Interface &interface,
                       const Result<std::vector<Tensor>> &expected, size_t &wrongOutput) {
  std::string got = status ? "outputs" : status.failure().describe();
  if (!expected) {
    const Failure &refusal = expected.failure();
    if (status.failedWith(refusal.code) &&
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
        !found.empty()) {
      wrongOutput = index;
      return joinText(", output ", index, " ", inQuotes(interface.outputs[index].name), ": ",
                      found);
    }
  return "";
}

} // namespace

std::string spell(Shape shape) {
  return joinText("(", shape.channels, ", ", shape.height, ", ", shape.width, ")");
}

std::string spellPosition(Shape shape, int64_t index) {
  int64_t rows = index / shape.width;
  return spell({rows / shape.height, rows % shape.height, index % shape.width});
}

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
    Frame frame = frameOf(decode);
    Status status = (*session)->decode(frame);
    std::string name = joinText("decode ", played.decodes++);
    if (!status && !isRefusal(status.failure().code))
      played.problem = {status.failure().code, "", name + ": " + status.failure().message};
    else if (std::string found =
                 difference(status, frame, model.interface, decode.expected, played.wrongOutput);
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
