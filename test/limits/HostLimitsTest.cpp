#include "runtime/core/HostLimits.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

namespace fs = std::filesystem;

namespace waiops {
namespace {

struct HostLimitsTest : testing::Test {
  void SetUp() override { ASSERT_TRUE(mkdtemp(root.data())); }
  void TearDown() override { fs::remove_all(root); }

  void write(const std::string &path, const char *text) const {
    fs::create_directories(fs::path(root + path).parent_path());
    std::ofstream(root + path) << text << "\n";
  }
  void limit(const std::string &path, const char *text) const {
    write("/sys/fs/cgroup/" + path, text);
  }
  void expect(uint64_t memoryBytes, uint64_t cores) const {
    EXPECT_EQ(cgroupLimits(root).memoryBytes, memoryBytes);
    EXPECT_EQ(cgroupLimits(root).cores, cores);
  }

  std::string root = testing::TempDir() + "waiops-XXXXXX";
};

TEST_F(HostLimitsTest, NoneWithoutAFigure) {
  expect(UINT64_MAX, UINT32_MAX);
  limit("memory.max", "max");
  limit("cpu.max", "max 100000");
  limit("cpu/cpu.cfs_quota_us", "-1");
  limit("cpu/cpu.cfs_period_us", "100000");
  expect(UINT64_MAX, UINT32_MAX);
}

TEST_F(HostLimitsTest, AContainersQuotaIsRoundedUp) {
  limit("memory.max", "4096");
  limit("cpu.max", "200000 100000");
  expect(4096, 2);
  limit("cpu.max", "200001 100000");
  expect(4096, 3);
}

TEST_F(HostLimitsTest, AServiceIsHeldToItsAncestorsToo) {
  write("/proc/self/cgroup", "0::/slice/service");
  limit("slice/memory.max", "1000");
  limit("slice/service/memory.max", "2000");
  limit("slice/service/cpu.max", "50000 100000");
  limit("slice/other/memory.max", "1");
  expect(1000, 1);
}

TEST_F(HostLimitsTest, Version1HasAHierarchyForEachController) {
  write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n3:memory:/task");
  limit("memory/memory.limit_in_bytes", "9223372036854771712");
  limit("memory/task/memory.limit_in_bytes", "8192");
  for (auto [group, quota] : {std::pair("cpu/job", "400"), std::pair("cpu/other", "100")}) {
    limit(std::string(group) + "/cpu.cfs_quota_us", quota);
    limit(std::string(group) + "/cpu.cfs_period_us", "100");
  }
  expect(8192, 4);
}

} // namespace
} // namespace waiops
