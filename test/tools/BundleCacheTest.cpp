#include "host/compiler/BundleCache.h"

#include "runtime/core/File.h"

#include <gtest/gtest.h>

#include <filesystem>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

struct BundleCacheTest : testing::Test {
  void SetUp() override { ASSERT_TRUE(mkdtemp(folder.data())); }
  void TearDown() override { fs::remove_all(folder); }

  std::string folder = testing::TempDir() + "waiops-XXXXXX";
  std::vector<uint8_t> bundle = std::vector<uint8_t>(1000, 7);
};

TEST_F(BundleCacheTest, KeysTellWherePartsEnd) {
  EXPECT_NE(BundleCache::keyOf({"ab", "c"}), BundleCache::keyOf({"a", "bc"}));
}

TEST_F(BundleCacheTest, FindsOnlyAWholeEntryUnderItsOwnKey) {
  BundleCache cache(folder + "/new");
  ASSERT_TRUE(cache.store("a", bundle));
  EXPECT_EQ(cache.find("a"), bundle);
  fs::copy_file(cache.pathOf("a"), cache.pathOf("b"));
  EXPECT_FALSE(cache.find("b"));
  for (size_t size : {500, 0}) {
    fs::resize_file(cache.pathOf("a"), size);
    EXPECT_FALSE(cache.find("a"));
  }
}

TEST_F(BundleCacheTest, DropsWhatWasUsedLongestAgoAndNothingElse) {
  BundleCache cache(folder, {.bytes = 2500});
  ASSERT_TRUE(writeFile(folder + "/mine.waib", bundle));
  for (auto [key, age] : {std::pair("a", 2), std::pair("b", 1)}) {
    ASSERT_TRUE(cache.store(key, bundle));
    fs::last_write_time(cache.pathOf(key),
                        fs::file_time_type::clock::now() - std::chrono::hours(age));
  }
  ASSERT_TRUE(cache.find("a"));
  ASSERT_TRUE(cache.store("c", bundle));
  EXPECT_TRUE(cache.find("a"));
  EXPECT_FALSE(cache.find("b"));
  EXPECT_TRUE(cache.find("c"));
  EXPECT_TRUE(fs::exists(folder + "/mine.waib"));
}

TEST_F(BundleCacheTest, CountsEntriesAndOldDriversPipelines) {
  CacheFolder shared(folder);
  std::string pipelines = CacheFolder::pipelinesName("old");
  ASSERT_TRUE(shared.store(pipelines, bundle));
  fs::last_write_time(shared.pathOf(pipelines),
                      fs::file_time_type::clock::now() - std::chrono::hours(1));
  BundleCache cache(folder, {.entries = 2});
  for (int again = 0; again < 2; ++again)
    ASSERT_TRUE(cache.store("a", bundle));
  EXPECT_TRUE(fs::exists(shared.pathOf(pipelines)));
  ASSERT_TRUE(cache.store("b", bundle));
  EXPECT_FALSE(fs::exists(shared.pathOf(pipelines)));
  EXPECT_TRUE(cache.find("a"));
}

} // namespace
} // namespace waiops::host
