#include <gtest/gtest.h>

#include <map>

#include "maintain/project_survey.hpp"
#include "maintain/releases.hpp"
#include "os/files.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

std::string newest(std::string_view tags, const std::string& current = "main") {
  return newest_release_tag(split_words(tags), current).value_or("none");
}

ProjectSurvey survey_of(const std::map<std::string, std::string>& files) {
  const TemporaryFolder folder;
  for (const auto& [name, text] : files) {
    write_file(folder / name, text);
  }
  return survey_project(folder.path());
}

std::string needs_of(const std::map<std::string, std::string>& files) {
  const ProjectSurvey survey = survey_of(files);
  return fmt::format("{}{}{}", survey.portable.holds ? "portable" : "compiled",
                     survey.requires_torch.holds ? " torch" : "", survey.requires_cuda.holds ? " cuda" : "");
}

TEST(NewestRelease, GoesByVersionAndPassesOverPreReleases) {
  EXPECT_EQ(newest("v1.9.0 v1.10.0 v1.2.0"), "v1.10.0");
  EXPECT_EQ(newest("v1.0 v2.0rc1 v2.0-beta.2 v2.0.dev3 v2.0-nightly v2.0+cu118 v2.0-cu118"), "v1.0");
  EXPECT_EQ(newest("v2.8.3 v2.8.3.post1", "v2.8.3"), "v2.8.3.post1");
  EXPECT_EQ(newest("v1.2 v1.2.0"), "v1.2.0");
  EXPECT_EQ(newest("v1.0rc1 latest"), "none");
}

TEST(NewestRelease, KeepsToOneSeries) {
  EXPECT_EQ(newest("core_v0.9 core_v0.16 v3.0", "core_v0.9"), "core_v0.16");
  EXPECT_EQ(newest("core_v0.9 fa4-v4.0.0 v3.0"), "v3.0");
  EXPECT_EQ(newest("1.0 v1.1 20240101", "1.0"), "v1.1");
  EXPECT_EQ(newest("release-1.0 release-1.1"), "release-1.1");
  EXPECT_EQ(newest("a-1.0 b-1.1"), "none");
  EXPECT_EQ(newest("r0.4.0 v0.6.2", "r0.5.0"), "v0.6.2");
}

TEST(ProjectSurvey, TellsWhatABuildNeeds) {
  const std::string cmake = "[build-system]\nbuild-backend = 'scikit_build_core.build'";
  EXPECT_EQ(needs_of({{"pyproject.toml", "[project]\ndependencies = ['torch']"}, {"jit/a.cu", ""}}),
            "portable");
  EXPECT_EQ(needs_of({{"setup.py", "# import torch\nsetup(ext_modules=[])"}, {"tests/a.cu", ""}}),
            "compiled");
  EXPECT_EQ(needs_of({{"setup.py", "import torch\nsetup(ext_modules=[CppExtension()])"}}), "compiled torch");
  EXPECT_EQ(needs_of({{"setup.py", "from torch.utils import x\nsetup(ext_modules=[CUDAExtension()])"}}),
            "compiled torch cuda");
  EXPECT_EQ(needs_of({{"pyproject.toml", cmake}, {"src/a.cu", ""}}), "compiled cuda");
  EXPECT_EQ(needs_of({{"pyproject.toml", cmake + "\nrequires = ['Torch >=2']"}}), "compiled torch");
  EXPECT_EQ(needs_of({{"pyproject.toml", cmake + "\nrequires = ['torchy']"}}), "compiled");
  EXPECT_EQ(needs_of({{"pyproject.toml", "[tool.hatch.build.hooks.custom]"}, {"a.c", ""}}), "compiled");
}

TEST(ProjectSurvey, ReadsTheNameOnlyWhereItIsCertain) {
  const auto name_in = [](const char* script) { return survey_of({{"setup.py", script}}).metadata.name; };
  EXPECT_EQ(name_in("setup(ext_modules=[Extension(name='inner')],\n name = 'outer')"), "outer");
  EXPECT_EQ(name_in("NAME = \"a_b\"\nsetup(\n    package_name='x', name=NAME,\n)"), "a_b");
  EXPECT_EQ(name_in("setup(name='a' + suffix)"), "");
  EXPECT_EQ(name_in("setup(name=find_name())"), "");
  EXPECT_EQ(survey_of({{"setup.cfg", "[x]\nname = no\n[metadata]\nname = yes\n"}}).metadata.name, "yes");
}

TEST(ProjectMetadata, JudgesAPythonByAllItsMicroVersions) {
  EXPECT_TRUE(admits_python(">=3.10.4", PythonVersion::parse("3.10")));
  EXPECT_TRUE(admits_python("", PythonVersion::parse("3.10")));
  EXPECT_FALSE(admits_python(">=3.9, <3.13", PythonVersion::parse("3.13")));
}

}  // namespace
}  // namespace wheelhouse
