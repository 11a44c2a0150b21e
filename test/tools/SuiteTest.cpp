#include "conformance/Suite.h"

#include "runtime/core/Bundle.h"
#include "runtime/core/Checksum.h"

#include <gtest/gtest.h>

#include <random>

namespace waiops::conformance {
namespace {

constexpr std::string_view kLine = R"({"id": "a", "graph": "00", "load": "ok",
  "decodes": [{"inputs": [], "expect": {"refuse": "too_large"}}]})";
constexpr size_t kKernelWords = 10000;

/// With one kernel that cannot be compressed, and is the same in all.
std::vector<uint8_t> bundleNamed(const std::string &name) {
  fb::BundleT bundle;
  bundle.compiler = name;
  auto &variant = bundle.variants.emplace_back(std::make_unique<fb::VariantT>());
  auto &kernel = variant->kernels.emplace_back(std::make_unique<fb::KernelT>());
  std::generate_n(std::back_inserter(kernel->code), kKernelWords, std::mt19937());
  return sealBundle(bundle);
}

std::vector<uint8_t> sampleSuite() {
  Case prepared{*VectorLine{"", 1, std::string(kLine)}.parse(),
                {{std::nullopt, "bounds", "wrong"}}};
  prepared.vector.expectSites(std::array{std::string("op:3")});
  prepared.builds = {{0, Mode::Default, bundleNamed("first"), {"narrow"}, 2},
                     {0, Mode::Wide, Failure{Code::Internal, "no kernel"}},
                     {1, Mode::Default, bundleNamed("second")}};
  SuiteWriter writer({namedTargets()[1], namedTargets()[0]}, {Mode::Default, Mode::Wide});
  EXPECT_TRUE(writer.add(kLine, prepared));
  return *writer.finish();
}

TEST(Suite, GivesBackWhatWasPrepared) {
  Result<Suite> suite = Suite::open(sampleSuite());
  ASSERT_TRUE(suite);
  EXPECT_EQ(suite->targets[0], namedTargets()[1]);
  Case first = *suite->cases(0, suite->modes).make(0);
  EXPECT_EQ(first.vector.decodes[0].expected.failure().site, "op:3");
  EXPECT_EQ(first.problems.at(0).message, "wrong");
  ASSERT_EQ(first.builds.size(), 2U);
  EXPECT_EQ(*first.builds[0].bundle, bundleNamed("first"));
  EXPECT_EQ(first.builds[0].forms, std::vector<std::string>{"narrow"});
  EXPECT_EQ(first.builds[0].limbOperators, 2);
  EXPECT_EQ(first.builds[1].bundle.failure().code, Code::Internal);
  EXPECT_EQ(*suite->cases(1, {Mode::Default}).make(0)->builds.at(0).bundle, bundleNamed("second"));
  EXPECT_TRUE(suite->cases(1, {Mode::Wide}).make(0)->builds.empty());
}

TEST(Suite, StoresAKernelOnce) { EXPECT_LT(sampleSuite().size(), 5 * kKernelWords); }

TEST(Suite, RejectsAShortFileEvenWithTheRightChecksum) {
  std::vector<uint8_t> whole = sampleSuite();
  for (size_t size : {size_t{0}, size_t{4}, size_t{9}, whole.size() / 2}) {
    std::vector<uint8_t> part(whole.data(), whole.data() + size);
    EXPECT_FALSE(Suite::open(part)) << size;
    appendChecksum(part);
    EXPECT_FALSE(Suite::open(part)) << size;
  }
}

} // namespace
} // namespace waiops::conformance
