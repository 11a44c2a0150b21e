#include "conformance/Suite.h"

#include <gtest/gtest.h>

#include <random>

namespace waiops::conformance {
namespace {

// Past 128 MiB, a suite is streamed once before it is held.
TEST(LargeSuite, IsReadBack) {
  std::mt19937 random; // The default seed: the id only has to resist compression.
  Case prepared;
  std::generate_n(std::back_inserter(prepared.vector.id), 1 << 20,
                  [&] { return char('a' + random() % 26); });
  SuiteWriter writer({namedTargets()[0]}, {Mode::Default});
  ASSERT_TRUE(writer.add(std::string(size_t{128} << 20, ' '), prepared));
  Result<std::vector<uint8_t>> file = writer.finish();
  ASSERT_TRUE(file);
  Result<Suite> suite = Suite::open(*file);
  ASSERT_TRUE(suite) << suite.failure().message;
  EXPECT_TRUE(suite->cases(0, suite->modes).ids == std::vector{prepared.vector.id});
}

} // namespace
} // namespace waiops::conformance
