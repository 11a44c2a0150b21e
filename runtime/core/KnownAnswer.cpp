#include "runtime/core/KnownAnswer.h"

#include "runtime/core/Signature.h"

namespace waiops {
namespace {

/// SplitMix64. The standard library's distributions differ between implementations.
uint64_t nextRandom(uint64_t &state) {
  uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return z ^ (z >> 31);
}

} // namespace

std::vector<Shape> knownAnswerShapes(const fb::SignatureT &signature,
                                     const fb::KnownAnswerT &answer) {
  std::vector<Shape> shapes;
  for (size_t number : passedInputNumbers(signature)) {
    size_t at = 2 * shapes.size();
    assert(at + 1 < answer.sides.size());
    shapes.push_back({signature.inputs[number]->channels, answer.sides[at], answer.sides[at + 1]});
  }
  return shapes;
}

std::vector<Tensor> knownAnswerInputs(const fb::SignatureT &signature,
                                      const fb::KnownAnswerT &answer) {
  std::vector<Shape> shapes = knownAnswerShapes(signature, answer);
  std::vector<Tensor> tensors;
  uint64_t state = answer.seed;
  for (size_t number : passedInputNumbers(signature)) {
    const fb::InputT &input = *signature.inputs[number];
    Shape shape = shapes[tensors.size()];
    auto lo = static_cast<uint64_t>(input.lo);
    uint64_t count = static_cast<uint64_t>(input.hi) - lo + 1; // 0 stands for 2^64
    std::vector<int64_t> data(shape.elements());
    for (int64_t &element : data) {
      uint64_t random = nextRandom(state);
      element = static_cast<int64_t>(lo + (count ? random % count : random));
    }
    tensors.push_back({shape, std::move(data)});
  }
  return tensors;
}

} // namespace waiops
