#include "config/load.hpp"

#include <gmock/gmock.h>

#include "config/yaml.hpp"

namespace wheelhouse {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

Config with_matrix(const std::string& rest) {
  return parse_config(
      "build_matrix:\n"
      "  - {cuda: 13.0.2, python: 3.10, torch: 2.11.0}\n"
      "  - {arch: aarch64, cuda: 13.2.2, python: 3.12, torch: 2.13.0, cxx11_abi: no}\n" +
          rest,
      "/repository/versions.yaml");
}

TEST(LoadConfig, ReadsTheTopLevel) {
  const Config config = with_matrix(
      "release_tags: stack\n"
      "torch_index: https://example.org/{cuda}\n"
      "index: {default_world: {cuda: 13.2.2, torch: 2.13}}\n");
  EXPECT_EQ(config.root, "/repository");
  EXPECT_EQ(config.release_tags, TagScheme::stack);
  EXPECT_EQ(config.torch_index, "https://example.org/{cuda}");
  EXPECT_EQ(config.default_stack.path(), "cu132/torch2.13");
  EXPECT_TRUE(config.build_matrix[0].cxx11_abi);
  EXPECT_FALSE(config.build_matrix[1].cxx11_abi);
  EXPECT_TRUE(config.components.empty());
}

TEST(LoadConfig, TheDefaultStackIsTheFirstUnlessBothVersionsAreGiven) {
  EXPECT_EQ(with_matrix("").default_stack.path(), "cu130/torch2.11");
  EXPECT_EQ(with_matrix("index: {default_world: {cuda: 13.2.2}}").default_stack.path(), "cu130/torch2.11");
}

TEST(LoadConfig, TheSiteUrlIsReadAsItWasChecked) {
  EXPECT_EQ(with_matrix("").site_url, "");
  EXPECT_EQ(with_matrix("index:\n  url: >\n    https://example.org/a\n").site_url, "https://example.org/a/");
}

TEST(LoadConfig, ReadsTheKeysThatNoMatrixRowShows) {
  const Config config = with_matrix(R"(
components:
  a:
    path: components/a
    ref: local
    builder: a
    sources: [kernels]
    requires_torch: no
    requires_cuda: "false"
    portable: yes
    world_agnostic: true
    wheel_packages: [B_b, a, b.b]
    imports: a.ops
    max_glibc: 2.30
    max_jobs: auto
    shards: "4"
    build_timeout: 1.5h
    extra_env: {Z: TRUE, A: " padded "}
    arch_overrides:
      aarch64: {max_jobs: null, shards: 2, extra_env: {}}
  b: {sdist: Some_Project, ref: 1.10, builder: a}
  c: {url: ../c.git, ref: main, builder: a}
)");
  const Component& a = config.components[0].component;
  EXPECT_THAT(a.sources, ElementsAre("kernels"));
  EXPECT_TRUE(!a.requires_torch && !a.requires_cuda && a.portable && a.world_agnostic);
  const Settings& x86 = config.components[0].settings_by_arch.at(CpuArch::x86_64());
  EXPECT_THAT(x86.wheel_packages, ElementsAre("a", "b-b"));
  EXPECT_THAT(x86.imports, ElementsAre("a.ops"));
  EXPECT_EQ(x86.max_glibc, "2.30");
  EXPECT_EQ(x86.max_jobs, std::nullopt);
  EXPECT_EQ(x86.shards, 4);
  EXPECT_EQ(x86.build_timeout, 90min);
  EXPECT_EQ(x86.extra_env.at(0).value, "TRUE");
  EXPECT_EQ(x86.extra_env.at(1).value, " padded ");
  const Settings& arm = config.components[0].settings_by_arch.at(CpuArch::aarch64());
  EXPECT_EQ(arm.max_jobs, 1);
  EXPECT_EQ(arm.shards, 2);
  EXPECT_TRUE(arm.extra_env.empty());
  EXPECT_THAT(arm.runs_on, ElementsAre("ubuntu-24.04-arm"));
  EXPECT_EQ(config.components[1].component.sdist, "Some_Project");
  EXPECT_EQ(config.components[1].component.ref, "1.10");
  EXPECT_EQ(config.components[2].component.url, "../c.git");
}

TEST(LoadConfig, KeepsThePositionOfEveryValue) {
  const Config config =
      with_matrix("components:\r\n  a:\r\n    ref:  'v1'\r\n    path: a\r\n    builder: a\r\n");
  const YamlNode* ref = config.document->root.find("components")->find("a")->find("ref");
  EXPECT_EQ(ref->key_position, (Position{5, 4}));
  EXPECT_EQ(ref->position, (Position{5, 10}));
  EXPECT_FALSE(ref->plain);
}

}  // namespace
}  // namespace wheelhouse
