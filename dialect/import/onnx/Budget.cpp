#include "dialect/import/onnx/Budget.h"

#include "dialect/import/onnx/Constant.h"

namespace waiops::importer::onnx {
namespace {

thread_local Budget *current = nullptr;

/// A rehearsal computes lists of channels until it has computed its share, and shapes always.
constexpr int64_t kLongestList = 4096, kLongestShape = 64, kMostComputed = 1 << 21;

} // namespace

Budget::Budget(int64_t elements, bool rehearses) : mostElements(elements), rehearses(rehearses) {
  current = this;
}

Budget::~Budget() { current = nullptr; }

bool Budget::form(int64_t count) {
  if (!current)
    return true;
  requireRoom(count <= current->mostElements - current->formed, "a constant of ", count,
              " elements, after ", current->formed, ", passes the ", current->mostElements,
              " that a model of this size may form");
  current->formed += count;
  bool hollow = current->rehearses &&
                count > (current->computed < kMostComputed ? kLongestList : kLongestShape);
  current->hollowed += hollow;
  current->computed += hollow ? 0 : count;
  return !hollow;
}

void Budget::list(int64_t count) {
  if (!current)
    return;
  requireRoom(count <= kMostIndices - current->listed, "a list of ", count, " indices, after ",
              current->listed, ", passes the ", kMostIndices, " that a model may need");
  current->listed += count;
}

} // namespace waiops::importer::onnx
