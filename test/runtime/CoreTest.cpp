#include "runtime/core/Checksum.h"
#include "runtime/core/Conversion.h"
#include "runtime/core/Digest.h"
#include "runtime/core/Expression.h"
#include "runtime/core/File.h"
#include "runtime/core/KnownAnswer.h"
#include "runtime/core/Signature.h"
#include "runtime/core/Target.h"
#include "test/runtime/Samples.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace waiops {
namespace {

using namespace samples;
using fb::Operation;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

template <class T> std::string outcome(const Result<T> &result) {
  return result ? "ok" : result.failure().describe();
}

TEST(Conversion, PartsOfALargeViewMeetInAnyOrder) {
  struct Backwards : Crew {
    void share(uint32_t parts, const std::function<void(uint32_t)> &work) const override {
      EXPECT_GT(parts, 2);
      while (parts > 0)
        work(--parts);
    }
  } crew;
  constexpr Shape kShape{3, 401, 509};
  constexpr Encoding kEncoding{1, 128};
  // Dense, with gaps between rows, and interleaved.
  for (Strides strides : {Strides{204109, 509, 1}, {205312, 512, 1}, {1, 1530, 3}}) {
    std::vector<uint8_t> given(620'000), back(given.size()), port(kShape.elements()), wanted;
    for (int64_t at = 0; at < int64_t(port.size()); ++at) {
      given[at / 204109 * strides[0] + at / 509 % 401 * strides[1] + at % 509 * strides[2]] =
          at % 251;
      wanted.push_back(at % 251 - 128);
    }
    auto view = [&](std::vector<uint8_t> &bytes) {
      return *viewOf({{1, false}, bytes.data(), bytes.size(), strides}, kShape, Access::Write, "x");
    };
    EXPECT_FALSE(encodeElements(view(given), 0, 250, kEncoding, port.data(), crew));
    EXPECT_TRUE(port == wanted);
    decodeElements(port.data(), kEncoding, view(back), crew);
    EXPECT_TRUE(back == given);

    given[2 * strides[0]] = 251;
    auto stray = encodeElements(view(given), 0, 250, kEncoding, port.data(), crew);
    EXPECT_EQ(stray.value_or(StrayElement{}).position, 2 * 204109);
  }
}

TEST(Bundle, OpensWhatWasSealedAtAnyAlignment) {
  fb::BundleT bundle = accumulator();
  std::vector<uint8_t> bytes = sealBundle(bundle), shifted = bytes;
  shifted.insert(shifted.begin(), 0);
  auto opened = openBundle(std::span(shifted).subspan(1));
  ASSERT_EQ(outcome(opened), "ok");
  EXPECT_EQ(opened->source_hash, sha256(bundle.source));
  EXPECT_EQ(sealBundle(*opened), bytes);
}

TEST(Bundle, RefusesEveryChangedByteAndEveryCut) {
  fb::BundleT bundle = accumulator();
  std::vector<uint8_t> bytes = sealBundle(bundle);
  for (size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_FALSE(openBundle(std::span(bytes).first(at))) << at;
    bytes[at] ^= 4;
    ASSERT_FALSE(openBundle(bytes)) << at;
    bytes[at] ^= 4;
  }
}

TEST(Bundle, SurvivesDamageUnderARightChecksum) {
  fb::BundleT bundle = accumulator();
  std::vector<uint8_t> sealed = sealBundle(bundle);
  sealed.resize(sealed.size() - 8);
  size_t refused = 0;
  for (size_t at = 0; at < sealed.size(); ++at) {
    for (uint8_t flip : {0x01, 0x08, 0xff}) {
      std::vector<uint8_t> bytes = sealed;
      bytes[at] ^= flip;
      appendChecksum(bytes);
      auto opened = openBundle(bytes);
      refused += !opened;
      ASSERT_TRUE(opened || opened.failure().code == Code::File) << at;
    }
  }
  EXPECT_GT(refused, sealed.size() / 2);
}

TEST(Bundle, NamesEachBrokenRule) {
#define BROKEN(damage, words)                                                                      \
  {                                                                                                \
    fb::BundleT bundle = accumulator();                                                            \
    [[maybe_unused]] fb::VariantT &variant = *bundle.variants[0];                                  \
    damage;                                                                                        \
    EXPECT_THAT(outcome(openBundle(sealBundle(bundle))), HasSubstr(words)) << #damage;             \
  }
  BROKEN(bundle.required_features = 1, "newer runtime");
  BROKEN(bundle.signature.reset(), "no signature");
  BROKEN(bundle.signature->inputs[0]->channels = 0, "channels");
  BROKEN(bundle.signature->inputs[1]->state->like = 1, "not like an earlier");
  BROKEN(bundle.signature->inputs[1]->state->scale_denominator = 0, "scale");
  BROKEN(bundle.signature->outputs[0]->width = 99, "output's side is number 99");
  BROKEN(bundle.signature->shapes->conditions[0]->code = 33, "no refusal");
  BROKEN(leaf(bundle.signature->shapes->expressions, Operation::ComputeUnits, 0), "the device");
  BROKEN(bundle.known_answer->sides.pop_back(), "each input's sides");
  BROKEN(bundle.known_answer->sides[0] = 1 << 30, "too_large");
  BROKEN(combine(variant.expressions, Operation::Add, 0, 99), "later one");
  BROKEN(leaf(variant.expressions, Operation::Scalar, -1), "expression's scalar");
  BROKEN(variant.kernels[0]->code[0] = 0, "not SPIR-V");
  BROKEN(variant.dispatches[Add]->kernel = 1, "kernel is number 1 of 1");
  BROKEN(variant.dispatches[Add]->bindings.resize(9), "too many bindings");
  BROKEN(variant.dispatches[Add]->parameters.resize(33), "too many parameters");
  BROKEN(variant.dispatches[Add]->bindings.emplace_back(Weight, true), "may only read");
  BROKEN(variant.dispatches[Initialise]->bindings.emplace_back(Sum, false), "a decode's buffer");
  BROKEN(variant.dispatches[Export]->stage = fb::Stage::Import, "stage order");
  BROKEN(variant.outputs.pop_back(), "ports do not match");
  BROKEN(variant.inputs[0]->buffer = Sum, "not for transfers");
  BROKEN(variant.inputs[0]->element_bytes = 3, "1, 2, 4 or 8");
  BROKEN(variant.inputs[0]->element_bytes = 1, "cannot hold");
  BROKEN(variant.outputs[1]->offset = 1, "differ in their encoding");
  auto hold = [](fb::VariantT &variant) -> fb::HeldT & {
    fb::HeldT &held = *(variant.inputs[0]->held = std::make_unique<fb::HeldT>());
    held.buffer = Held;
    held.element_bytes = held.pixel_bytes = 4;
    held.edge_dispatch = Import;
    held.end_dispatch = Bias;
    return held;
  };
  BROKEN(hold(variant).buffer = Weight, "not a decode's");
  BROKEN(hold(variant).element_bytes = 0, "do not fit its channels");
  BROKEN(hold(variant).pixel_bytes = 0, "do not fit its channels");
  BROKEN(hold(variant).edge_dispatch = Add, "do not include its import");
  BROKEN(hold(variant).end_dispatch = 99, "do not include its import");
}

CheckedSize compute(Operation operation, int64_t a, int64_t b) {
  std::vector<fb::Expression> steps;
  uint32_t left = leaf(steps, Operation::Constant, a), right = leaf(steps, Operation::Constant, b);
  uint32_t result = combine(steps, operation, left, right);
  combine(steps, Operation::Minimum, result, result);
  return evaluateExpressions(steps, {}).back();
}

TEST(Expression, FloorsAndChecks) {
  EXPECT_EQ(compute(Operation::FloorDivide, -7, 2), -4);
  EXPECT_EQ(compute(Operation::Modulo, -7, 2), 1);
  EXPECT_EQ(compute(Operation::Modulo, 7, -2), -1);
  EXPECT_EQ(compute(Operation::Modulo, INT64_MIN, -1), 0);
  EXPECT_EQ(compute(Operation::Add, INT64_MAX - 1, 1), INT64_MAX);
  EXPECT_EQ(compute(Operation::Add, INT64_MAX, 1), std::nullopt);
  EXPECT_EQ(compute(Operation::Multiply, 1L << 32, 1L << 31), std::nullopt);
  EXPECT_EQ(compute(Operation::FloorDivide, INT64_MIN, -1), std::nullopt);
  EXPECT_EQ(compute(Operation::FloorDivide, 1, 0), std::nullopt);
}

TEST(Signature, RefusesInTheSpecificationsOrder) {
  fb::BundleT bundle = accumulator();
  auto decode = [&](const std::vector<Shape> &inputs, const std::vector<int64_t> &scalars,
                    std::optional<Shape> state = {}) {
    return outcome(evaluateSignature(*bundle.signature, {inputs, scalars, {&state, 1}}));
  };
  EXPECT_THAT(decode({}, {}), StartsWith("model_mismatch at input:0"));
  EXPECT_THAT(decode({{1, 1, 1}, {1, 1, 1}}, {}), StartsWith("model_mismatch at input:2"));
  EXPECT_THAT(decode({{2, 1 << 27, 1}}, {}), StartsWith("model_mismatch at input:0"));
  EXPECT_THAT(decode({{1, 0, 1 << 27}}, {}), StartsWith("model_mismatch at input:0"));
  EXPECT_THAT(decode({{1, 1024, 1025}}, {}), StartsWith("too_large at input:0"));
  EXPECT_THAT(decode({{1, 1, 1}}, {}, Shape{1, 1024, 1025}), StartsWith("too_large at input:1"));
  EXPECT_THAT(decode({{1, 1, 1}}, {}), StartsWith("model_mismatch at scalar:0"));
  EXPECT_THAT(decode({{1, 1, 1}}, {-1}, Shape{1, 2, 2}), StartsWith("field_range at scalar:0"));
  EXPECT_EQ(decode({{1, 1, 1}}, {0}, Shape{1, 2, 2}),
            "geometry_mismatch at op:0: sides 1 and 2 differ");
  EXPECT_EQ(decode({{1, 1024, 1024}}, {0}), "ok");
  EXPECT_THAT(outcome(checkInputRange(*bundle.signature, 0, {{1, 2, 2}, {-100, 200, 201, -101}})),
              HasSubstr("has 201 at channel 0, row 1, column 0"));

  bundle.signature->inputs[1]->state->scale_denominator = 4;
  EXPECT_EQ(firstStateShape(*bundle.signature->inputs[1], {3, 8, 9}), (Shape{1, 2, 3}));
}

TEST(Digest, MatchesAnOutsideImplementation) {
  // hashlib.sha256(struct.pack("<5q", 1, 1, 2, -1, 3))
  EXPECT_EQ(digestOf(std::vector<Tensor>{{{1, 1, 2}, {-1, 3}}}),
            "32ac595d4cbc6cf4ca1a19a72540fbc018e9cad529039c9ae1e63b7dad695c54");
}

TEST(KnownAnswer, IsSplitMix64) {
  fb::BundleT bundle = accumulator();
  bundle.signature->inputs[0]->lo = INT64_MIN;
  bundle.signature->inputs[0]->hi = INT64_MAX;
  EXPECT_THAT(knownAnswerInputs(*bundle.signature, {.seed = 0, .sides = {1, 2}})[0].data,
              ElementsAre(0x6220a8397b1dcdaf, 0xee789e6aa1b965f4));
}

template <class T> void checkConversions() {
  ElementType type{sizeof(T), std::is_signed_v<T>};
  T lo = std::is_signed_v<T> ? -90 : 10, hi = 110;
  for (unsigned bytes : {1, 2, 4, 8}) {
    Encoding encoding{bytes, bytes == 8 ? 1L << 40 : 20};
    std::vector<T> values(201), back(201);
    for (size_t at = 0; at < values.size(); ++at)
      values[at] = lo + at % (hi - lo + 1);
    std::vector<int64_t> encoded(values.size());
    auto encode = [&](int64_t least, int64_t most) {
      return encodeElements(HostView::dense(type, values.data(), values.size()), least, most,
                            encoding, encoded.data());
    };
    ASSERT_FALSE(encode(lo, hi));
    EXPECT_EQ(static_cast<int8_t>(encoded[0]), static_cast<int8_t>(lo - encoding.offset));
    decodeElements(encoded.data(), encoding, HostView::dense(type, back.data(), back.size()));
    EXPECT_EQ(back, values);
    EXPECT_EQ(encode(1000, 1001).value().position, 0);
    EXPECT_EQ(encode(-1001, -1000).value().position, 0);
    for (T stray : {T(lo - 1), T(hi + 1), std::numeric_limits<T>::max()}) {
      values[77] = stray;
      EXPECT_EQ(encode(lo, hi).value().position, 77);
      EXPECT_EQ(encode(lo, hi).value().value, std::to_string(stray));
    }
    bool past64Bits = std::is_same_v<T, uint64_t>;
    EXPECT_EQ(encode(INT64_MIN, INT64_MAX).has_value(), past64Bits);
  }
}

TEST(Conversion, ChecksAndConvertsEveryPairOfTypes) {
  []<class... T>(T...) {
    (checkConversions<T>(), ...);
  }(int8_t{}, uint8_t{}, int16_t{}, uint16_t{}, int32_t{}, uint32_t{}, int64_t{}, uint64_t{});
}

TEST(Target, ReadsWhatItWritesAndNamesMistakes) {
  for (const Target &target : namedTargets()) {
    EXPECT_EQ(*targetFromJson(toJson(target)), target);
    EXPECT_EQ(*targetFromJson(R"({"devices": [{"target": )" + toJson(target) + "}]}"), target);
  }
  EXPECT_THAT(outcome(targetFromJson("{")), HasSubstr("bad JSON"));
  EXPECT_THAT(outcome(targetFromJson(R"({"name": "t", "int65": true})")), HasSubstr("'int65'"));
  EXPECT_THAT(outcome(targetFromJson(R"({"name": "t", "shared_bytes": 1})")), HasSubstr("16384"));
  EXPECT_THAT(outcome(resolveTarget("vulkan-best")), HasSubstr("vulkan-base, vulkan-dot"));
}

TEST(File, ReplacesThroughALinkAndLeavesNothingElse) {
  namespace fs = std::filesystem;
  fs::path folder = WAIOPS_TEST_KERNELS "/files";
  fs::remove_all(folder);
  fs::create_directory(folder);
  ASSERT_TRUE(writeFile(folder / "real", "old"));
  fs::create_symlink("real", folder / "link");
  ASSERT_TRUE(writeFile(folder / "link", "newer"));
  EXPECT_EQ(asText(*readFile(folder / "real", 5)), "newer");
  EXPECT_THAT(outcome(readFile(folder / "real", 4)), HasSubstr("longer than 4"));
  EXPECT_THAT(outcome(readFile(folder)), HasSubstr("directory"));
  EXPECT_THAT(outcome(writeFile(folder / "absent/file", "")), HasSubstr("No such file"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 2);
}

} // namespace
} // namespace waiops
