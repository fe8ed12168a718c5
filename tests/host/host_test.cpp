#include <gmock/gmock.h>

#include <cstdlib>

#include "host/cached_folder.hpp"
#include "host/cuda_toolkit.hpp"
#include "host/machine.hpp"
#include "host/uv.hpp"
#include "os/files.hpp"
#include "os/temporary_folder.hpp"
#include "support/errors.hpp"

namespace wheelhouse {
namespace {

using testing::ElementsAre;
using testing::StartsWith;

/// A machine whose home folder is empty and whose variables the test sets.
class Host : public testing::Test {
 protected:
  void SetUp() override {
    clearenv();
    set("HOME", folder.path());
    set("PATH", folder / "bin");
  }

  void TearDown() override {
    clearenv();
    for (const auto& [name, value] : saved) {
      set(name, value);
    }
  }

  static void set(const std::string& name, const std::string& value) {
    setenv(name.c_str(), value.c_str(), 1);
  }

  void add_script(const fs::path& path, std::string_view body) const {
    write_file(folder / path, fmt::format("#!/bin/sh\n{}\n", body));
    fs::permissions(folder / path, fs::perms::owner_all);
  }

  Environment saved = current_environment();
  TemporaryFolder folder;
};

TEST_F(Host, AToolkitMustMatchTheVersionAndHaveTheHeaders) {
  add_script("cuda/bin/nvcc", "echo 'Cuda compilation tools, release 99.1, V99.1.88'");
  write_file(folder / "cuda/include/present.h", "");
  EXPECT_FALSE(find_cuda_toolkit("99.1.2", {}));
  set("CUDA_HOME", folder / "gone");
  set("PATH", folder / "cuda/bin");
  EXPECT_EQ(find_cuda_toolkit("99.1.2", {"present.h"})->nvcc_version, "99.1.88");
  EXPECT_FALSE(find_cuda_toolkit("99.10.0", {}));
  EXPECT_FALSE(find_cuda_toolkit("99.1.2", {"present.h", "absent.h"}));
}

TEST_F(Host, PipSettingsFollowPipsOrder) {
  write_file(folder / ".config/pip/pip.conf",
             "[install]\r\nindex_url = http://install.invalid/\r\n"
             "[global]\n; comment\nindex-url: http://global.invalid/\ncert = /from/file\n"
             "extra-index-url =\n    http://a.invalid/\n    http://b.invalid/\n");
  set("PIP_CERT", "/from/variable");
  auto settings = pip_settings();
  EXPECT_EQ(settings["index-url"], "http://install.invalid/");
  EXPECT_EQ(settings["cert"], "/from/variable");
  EXPECT_EQ(settings["extra-index-url"], "http://a.invalid/ http://b.invalid/");
  set("PIP_CONFIG_FILE", "/dev/null");
  EXPECT_FALSE(pip_settings().contains("index-url"));
}

TEST_F(Host, UvFollowsPipUnlessItHasItsOwnSettingAndNeverDownloadsPython) {
  add_script("bin/uv", "");
  set("PIP_INDEX_URL", "http://pip.invalid/simple");
  set("UV_PYTHON", "3.8");
  EXPECT_EQ(default_package_index(), "http://pip.invalid/simple/");
  Process uv = uv_process({"venv"});
  EXPECT_THAT(uv.arguments, ElementsAre(folder / "bin/uv", "venv"));
  EXPECT_EQ(uv.environment["UV_DEFAULT_INDEX"], "http://pip.invalid/simple");
  EXPECT_EQ(uv.environment["UV_PYTHON_DOWNLOADS"], "never");
  EXPECT_FALSE(uv.environment.contains("UV_PYTHON"));
  set("UV_INDEX_URL", "http://uv.invalid/");
  EXPECT_EQ(default_package_index(), "http://uv.invalid/");
}

TEST_F(Host, UvIsAskedForTheIndexWhenNoVariableNamesOne) {
  set("PATH", WHEELHOUSE_SOURCE_DIR "/build/tools/bin:/usr/bin");
  if (!find_program("uv")) {
    GTEST_SKIP() << "uv is not installed; run ./dev build";
  }
  set("PIP_CONFIG_FILE", "/dev/null");
  EXPECT_THAT(default_package_index(), StartsWith("https://"));
  write_file(folder / ".config/uv/uv.toml",
             "[[index]]\nurl = 'http://toml.invalid/simple'\ndefault = true\n");
  EXPECT_EQ(default_package_index(), "http://toml.invalid/simple/");
}

TEST_F(Host, ResourcesRespectTheTightestCgroup) {
  write_file(folder / "proc/meminfo", "MemTotal: 9000 kB\nMemAvailable: 8000 kB\n");
  EXPECT_EQ(available_resources(folder.path()).free_memory, 8000 * 1024);
  write_file(folder / "proc/self/cgroup", "0::/jobs/one\n");
  write_file(folder / "sys/fs/cgroup/jobs/memory.max", "5000\n");
  write_file(folder / "sys/fs/cgroup/jobs/memory.stat", "anon 1000\nfile 3000\n");
  write_file(folder / "sys/fs/cgroup/jobs/cpu.max", "max 100000\n");
  write_file(folder / "sys/fs/cgroup/jobs/one/memory.max", "max\n");
  write_file(folder / "sys/fs/cgroup/jobs/one/cpu.max", "50000 100000\n");
  EXPECT_EQ(available_resources(folder.path()).free_memory, 4000);
  EXPECT_EQ(available_resources(folder.path()).cores, 1);
}

TEST_F(Host, ResourcesRespectACpuQuotaOfCgroupV1) {
  const int unlimited = available_resources(folder.path()).cores;
  write_file(folder / "proc/self/cgroup", "5:cpuset:/other\n3:cpu,cpuacct:/jobs/one\n");
  write_file(folder / "sys/fs/cgroup/cpu/jobs/cpu.cfs_period_us", "100000\n");
  write_file(folder / "sys/fs/cgroup/cpu/jobs/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(available_resources(folder.path()).cores, unlimited);
  write_file(folder / "sys/fs/cgroup/cpu/jobs/cpu.cfs_quota_us", "100000\n");
  EXPECT_EQ(available_resources(folder.path()).cores, 1);
}

TEST_F(Host, ResourcesRespectAMemoryLimitOfCgroupV1) {
  write_file(folder / "proc/meminfo", "MemAvailable: 8000 kB\n");
  write_file(folder / "proc/self/cgroup", "4:memory:/job\n0::/\n");
  write_file(folder / "sys/fs/cgroup/memory/job/memory.stat",
             "hierarchical_memory_limit 5000\ntotal_rss 2000\n");
  EXPECT_EQ(available_resources(folder.path()).free_memory, 3000);
}

TEST_F(Host, ACachedFolderIsMadeAgainOnlyIfUnfinishedOrAltered) {
  const fs::path cached = folder / "cached";
  const auto fail = [&](FolderState) {
    write_file(cached / "half", "");
    throw Error("disk full");
  };
  EXPECT_EQ(error_of([&] { ensure_cached_folder(cached, "it", fail); }), "disk full");

  std::vector<FolderState> calls;
  const auto make = [&](FolderState state) {
    calls.push_back(state);
    write_file(cached / "lib/header.h", "original");
  };
  ensure_cached_folder(cached, "it", make);
  EXPECT_FALSE(fs::exists(cached / "half"));
  write_file(cached / "lib/__pycache__/module.pyc", "");
  ensure_cached_folder(cached, "it", make);
  EXPECT_THAT(calls, ElementsAre(FolderState::missing));

  write_file(cached / "lib/header.h", "patched");
  ensure_cached_folder(cached, "it", make);
  remove_tree(cached);
  ensure_cached_folder(cached, "it", make);
  EXPECT_THAT(calls, ElementsAre(FolderState::missing, FolderState::altered, FolderState::missing));
}

}  // namespace
}  // namespace wheelhouse
