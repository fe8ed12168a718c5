#include "matrix/release.hpp"

#include <gmock/gmock.h>

#include "config/load.hpp"

namespace wheelhouse {
namespace {

Config config_with(const std::string& ref) {
  return parse_config(fmt::format(R"(
build_matrix:
  - {{cuda: 13.0.2, python: 3.12, torch: 2.11.0}}
  - {{cuda: 13.0.2, python: 3.11, torch: 2.11.0}}
  - {{cuda: 13.2.2, python: 3.12, torch: 2.13.0, arch: aarch64}}
components:
  a: {{path: a, builder: a, ref: "{}"}}
)",
                                  ref),
                      "versions.yaml");
}

TEST(Row, HasALabelAndAnId) {
  const Row row = all_rows(config_with("v1")).at(2);
  EXPECT_EQ(row.label(), "a aarch64 py3.12 cu13.2.2 torch2.13.0");
  EXPECT_EQ(row.id(), "a-aarch64-py3.12-cu132-torch2.13");
}

TEST(Release, TheTagHoldsTheSanitisedRef) {
  const std::map<std::string, std::string> tags = {{"release/2.8", "a-release-2.8"},
                                                   {"a//b", "a-a-b"},
                                                   {"a-/b", "a-a--b"},
                                                   {"v1.0+x", "a-v1.0-x"},
                                                   {"-x.", "a-x"},
                                                   {"..", "a-unknown"},
                                                   {"Xé1", "a-X-1"}};
  for (const auto& [ref, tag] : tags) {
    EXPECT_EQ(all_rows(config_with(ref)).at(0).release_tag, tag);
  }
}

TEST(Release, TheTitleHasTheRawRefAndEveryRowOfTheTag) {
  const Config config = config_with("release/2.8");
  EXPECT_EQ(release_of(config, all_rows(config).at(2)).title(),
            "a release/2.8 - cu13.0.2 py3.12 torch2.11.0; aarch64 cu13.2.2 py3.12 torch2.13.0");
}

}  // namespace
}  // namespace wheelhouse
