#include "launcher/target_choice.hpp"

#include <gmock/gmock.h>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

NvccTargets targets_of(std::string_view options) {
  return NvccCall::parse(split_words(options)).value().targets;
}

/// "sm_80 compute_90", each from its own front end.
NvccTargets named(std::string_view names) {
  std::string options;
  for (const std::string& name : split_words(names)) {
    options += fmt::format(" -gencode arch=compute_{},code={}", split_once(name, "_").second, name);
  }
  return targets_of(options);
}

TEST(NvccCall, ReadsEverySpellingOfATarget) {
  for (const char* options : {"-arch=sm_80", "--gpu-architecture compute_80 -code=sm_80,compute_80",
                              "--generate-code=arch=compute_80,code=[compute_80,sm_80]",
                              R"(-gencode arch=compute_80,code=\"sm_80,compute_80\" -Xptxas -arch=sm_90)"}) {
    EXPECT_EQ(targets_of(options), named("sm_80 compute_80")) << options;
  }
  EXPECT_EQ(targets_of("-arch=native"), NvccTargets());
}

TEST(NvccCall, IsNothingWhereATargetMayBeOutOfSight) {
  for (const char* options :
       {"--options-file flags", "@flags", "-gencode", "-gencode arch=compute_80,code=lto_80"}) {
    EXPECT_FALSE(NvccCall::parse(split_words(options))) << options;
  }
}

TEST(TargetsForList, AreThoseThatAListedGpuWouldLoad) {
  for (const auto& [given, list, expected] : {
           std::tuple("sm_53 sm_80 sm_86 sm_90 compute_90", "8.9", "sm_86"),
           {"sm_80 compute_80", "9.0", "sm_90"},
           {"", "8.0 9.0+PTX", "sm_80 sm_90 compute_90"},
           {"sm_80 compute_80", "8.6+PTX", "sm_80 compute_80"},
           {"sm_80 sm_90 sm_90a sm_100a", "9.0", "sm_90 sm_90a"},
           {"sm_80 sm_90", "9.0a", "sm_90a"},
           {"sm_90 sm_100f sm_103a", "10.0", "sm_100f"},
           {"sm_80 sm_100", "10.0f 10.3", "sm_100f"},
           {"sm_90a sm_100f", "8.0", "sm_90a sm_100f"},
           {"sm_75", "", "sm_75"},
       }) {
    EXPECT_EQ(targets_for_list(named(given), parse_gpu_list(list)), named(expected))
        << given << " for " << list;
  }
}

TEST(SharedPtx, IsUsedOnlyWhereTheSourcesFrontEndRunsAnyway) {
  const PtxSources pair = {{parse_gpu_arch("9.0"), parse_gpu_arch("8.0")}};
  EXPECT_EQ(with_shared_ptx(named("sm_80 sm_90"), pair),
            targets_of("-gencode arch=compute_80,code=[sm_80,sm_90]"));
  EXPECT_EQ(with_shared_ptx(named("sm_80 sm_90 compute_90"), pair), named("sm_80 sm_90 compute_90"));
  EXPECT_EQ(with_shared_ptx(named("sm_90"), pair), named("sm_90"));
  EXPECT_EQ(with_shared_ptx(named("sm_80 sm_90a"), pair), named("sm_80 sm_90a"));
}

}  // namespace
}  // namespace wheelhouse
