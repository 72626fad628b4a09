#include "core/threading/settings.h"

#include <cstdlib>
#include <fstream>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "core/cgroup/cgroup.h"
#include "gmock/gmock.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::HasSubstr;

// A machine with 16 CPUs, whose /proc and /sys are in a temporary folder.
class Settings : public testing::Test {
 protected:
  void SetUp() override {
    fs::remove_all(root_);
    for (const char* name : {"SLUICE_NUM_THREADS", "OMP_NUM_THREADS", "SLUICE_SPIN_US"})
      unsetenv(name);
    std::iota(cpus_.begin(), cpus_.end(), 0);
  }

  void Write(const std::string& path, const std::string& text) {
    fs::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << '\n';
  }

  void JoinV2(const std::string& group, const std::string& mounted = "/") {
    Write("proc/self/cgroup", "0::" + group);
    Write("proc/self/mountinfo",
          "30 23 0:26 " + mounted + " /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
  }

  absl::StatusOr<ThreadSettings> Resolve(const ThreadOptions& options = {}) {
    return ResolveThreadSettings(options, cpus_, root_);
  }
  int Budget() { return Resolve().value().budget; }

  fs::path root_ = fs::path(testing::TempDir()) / "machine";
  std::vector<int> cpus_ = std::vector<int>(16);
};

TEST_F(Settings, WithNoCgroupTheCoresDecide) {
  EXPECT_EQ(Budget(), 16);
  for (int cpu = 0; cpu < 16; ++cpu) {
    Write(absl::StrCat("sys/devices/system/cpu/cpu", cpu, "/topology/thread_siblings_list"),
          absl::StrCat(cpu % 8, ",", cpu % 8 + 8));
  }
  EXPECT_EQ(Budget(), 8);
  cpus_ = {0, 8, 1};
  EXPECT_EQ(Budget(), 2);
}

TEST_F(Settings, ReadsAV2Quota) {
  JoinV2("/");
  for (const auto& [limit, budget] : {std::pair("200000 100000", 2),
                                      {"50000 100000", 1},
                                      {"max 100000", 16},
                                      {"250000 100000", 2},
                                      {"garbage", 16},
                                      {"1 0", 16}}) {
    Write("sys/fs/cgroup/cpu.max", limit);
    EXPECT_EQ(Budget(), budget) << limit;
  }
}

TEST_F(Settings, AParentsQuotaBindsItsChildren) {
  JoinV2("/pod/box");
  Write("sys/fs/cgroup/pod/cpu.max", "200000 100000");
  Write("sys/fs/cgroup/pod/box/cpu.max", "max 100000");
  EXPECT_EQ(Budget(), 2);
  EXPECT_EQ(Resolve()->budget_source, "cgroup quota");

  JoinV2("/host/pod/box", "/host");
  EXPECT_EQ(Budget(), 2);
}

TEST_F(Settings, ReadsAV1Quota) {
  Write("proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/box");
  Write("proc/self/mountinfo",
        "31 25 0:27 /docker /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct");
  Write("sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_period_us", "100000");
  Write("sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_quota_us", "-1");
  EXPECT_EQ(Budget(), 16);
  Write("sys/fs/cgroup/cpu,cpuacct/box/cpu.cfs_quota_us", "300000");
  EXPECT_EQ(Budget(), 3);
}

TEST_F(Settings, TheTightestMemoryLimitBinds) {
  JoinV2("/pod/box");
  Write("sys/fs/cgroup/pod/box/memory.max", "max");
  EXPECT_EQ(CgroupMemory(root_), std::nullopt);
  Write("sys/fs/cgroup/pod/memory.max", "8589934592");
  EXPECT_EQ(CgroupMemory(root_), int64_t{8} << 30);
  Write("sys/fs/cgroup/pod/box/memory.max", "1048576");
  EXPECT_EQ(CgroupMemory(root_), 1 << 20);

  Write("proc/self/cgroup", "5:cpu:/other\n4:memory:/box");
  Write("proc/self/mountinfo", "31 25 0:27 / /sys/fs/cgroup/memory rw - cgroup cgroup rw,memory");
  Write("sys/fs/cgroup/memory/box/memory.limit_in_bytes", "4096");
  EXPECT_EQ(CgroupMemory(root_), 4096);
}

TEST_F(Settings, OptionThenOurVariableThenOpenMps) {
  setenv("OMP_NUM_THREADS", "", 1);
  EXPECT_EQ(Budget(), 16);
  setenv("OMP_NUM_THREADS", "4,3,2", 1);
  EXPECT_EQ(Budget(), 4);
  setenv("SLUICE_NUM_THREADS", " 40 ", 1);
  EXPECT_EQ(Budget(), 40);
  EXPECT_EQ(Resolve({.budget = 7})->budget, 7);
}

TEST_F(Settings, AnUnusableOpenMpCountWarnsOnce) {
  setenv("OMP_NUM_THREADS", "all", 1);
  testing::internal::CaptureStderr();
  EXPECT_EQ(Budget() + Budget(), 32);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "sluice: warning: OMP_NUM_THREADS is 'all': expected a whole number from 1 to 1024; "
            "ignoring it\n");
}

TEST_F(Settings, ABadValueOfOursIsAnErrorThatNamesIt) {
  for (const char* text : {"0", "-1", "100000", "99999999999999999999", "two", "2.5"}) {
    setenv("SLUICE_NUM_THREADS", text, 1);
    EXPECT_THAT(Resolve().status().message(),
                AllOf(HasSubstr("SLUICE_NUM_THREADS"), HasSubstr(text)));
  }
  EXPECT_THAT(Resolve({.budget = 0}).status().message(), HasSubstr("budget is '0'"));
  setenv("SLUICE_SPIN_US", "-5", 1);
  EXPECT_THAT(Resolve({.budget = 1}).status().message(), HasSubstr("SLUICE_SPIN_US is '-5'"));
}

}  // namespace
}  // namespace sluice
