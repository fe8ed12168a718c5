#include <gmock/gmock.h>

#include "support/errors.hpp"
#include "wheel/gpu_arch.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Version, SortsAsPep440Does) {
  const std::vector<std::string> ascending{"0.9",
                                           "1.0.dev1",
                                           "1.0a1.dev1",
                                           "1.0a1",
                                           "1.0b2",
                                           "1.0rc1",
                                           "1.0",
                                           "1.0+cu128torch2.10",
                                           "1.0+cu92torch2.9",
                                           "1.0+2",
                                           "1.0+10",
                                           "1.0+10.a",
                                           "1.0.post1.dev1",
                                           "1.0.post1",
                                           "1.2",
                                           "1.10",
                                           "1!0.1"};
  for (size_t index = 1; index < ascending.size(); ++index) {
    EXPECT_LT(Version::parse(ascending[index - 1]).value(), Version::parse(ascending[index]).value())
        << ascending[index];
  }
}

TEST(Version, SpellingsOfOneVersionAreEqual) {
  EXPECT_EQ(Version::parse("v1.00-ALPHA_2-3+CXX11-abi").value().text(), "1.0a2.post3+cxx11.abi");
  EXPECT_EQ(Version::parse("1.0.0").value(), Version::parse("1").value());
  for (const char* text : {"", "1.", "1..0", "one", "1.0+", "1.0+a..b", "1.0 beta"}) {
    EXPECT_FALSE(Version::parse(text)) << text;
  }
}

TEST(Specifiers, EachClauseMustHold) {
  const Version version = Version::parse("2.8.3+cu130").value();
  for (const char* met :
       {"", "==2.8.3", "==2.8.3+cu130", "==2.*", "~=2.7", "<=2.8.3", ">=2.8, <3, !=2.9.*"}) {
    EXPECT_TRUE(satisfies(version, met)) << met;
  }
  for (const char* unmet : {"==2.8", "==2.8.3+cu128", "~=2.7.0", ">2.8.3", ">=2.8,!=2.8.*"}) {
    EXPECT_FALSE(satisfies(version, unmet)) << unmet;
  }
  EXPECT_THAT(error_of([&] { satisfies(version, "<1,new"); }), HasSubstr("'new' is not a version specifier"));
}

TEST(Specifiers, AStrictBoundLeavesOutItsOwnPreAndPostReleases) {
  const auto meets = [](const char* version, const char* specifier) {
    return satisfies(Version::parse(version).value(), specifier);
  };
  EXPECT_FALSE(meets("1.0.post1", ">1.0"));
  EXPECT_FALSE(meets("1.0rc1", "<1.0"));
  EXPECT_FALSE(meets("1.0.dev0", "<1"));
  EXPECT_TRUE(meets("1.0.post2", ">1.0.post1"));
  EXPECT_TRUE(meets("1.0.1.post1", ">1.0"));
  EXPECT_TRUE(meets("1.0rc1", "<1.0rc2"));
  EXPECT_TRUE(meets("0.9rc1", "<1.0"));
}

TEST(WheelName, KeepsItsSpellingAndExpandsItsTags) {
  const char* text = "Flash.Attn-2.8+cxx11abiTRUE-9z-py2.py3-none-linux_x86_64.whl";
  const WheelName name = WheelName::parse(text);
  EXPECT_EQ(name.text(), text);
  EXPECT_EQ(name.package(), "flash-attn");
  EXPECT_THAT(name.tags(), ElementsAre("py2-none-linux_x86_64", "py3-none-linux_x86_64"));
  EXPECT_LT(name.build_rank(), WheelName::parse("a-1-10-py3-none-any.whl").build_rank());
  EXPECT_GT(name.build_rank(), WheelName::parse("a-1-py3-none-any.whl").build_rank());
}

TEST(WheelName, SaysWhatIsWrong) {
  EXPECT_THAT(error_of([] { WheelName::parse("a-one-py3-none-any.whl"); }), HasSubstr("not a PEP 440"));
  EXPECT_THAT(error_of([] { WheelName::parse("a-1-x-py3-none-any.whl"); }), HasSubstr("start with a digit"));
  EXPECT_THAT(error_of([] { WheelName::parse("a-1-18446744073709551616-py3-none-any.whl"); }),
              HasSubstr("over 64 bits"));
  EXPECT_THAT(error_of([] { WheelName::parse("../a-1-py3-none-any.whl"); }), HasSubstr("not a package name"));
  EXPECT_THAT(error_of([] { WheelName::parse(std::string(256, 'a')); }), HasSubstr("longer than 255 bytes"));
}

TEST(WheelName, KnowsWhereItInstalls) {
  const WheelName stable = WheelName::parse("a-1-cp39-abi3-manylinux_2_28_aarch64.whl");
  EXPECT_TRUE(stable.fits_python(PythonVersion::parse("3.12")));
  EXPECT_FALSE(stable.fits_python(PythonVersion::parse("3.8")));
  EXPECT_TRUE(stable.fits_arch(CpuArch("aarch64")));
  EXPECT_FALSE(stable.fits_arch(CpuArch("x86_64")));
  EXPECT_FALSE(
      WheelName::parse("a-1-cp313-cp313t-linux_x86_64.whl").fits_python(PythonVersion::parse("3.13")));
  EXPECT_FALSE(WheelName::parse("a-1-py3-none-macosx_11_0_x86_64.whl").fits_arch(CpuArch("x86_64")));
}

TEST(GpuList, HasOneSpellingAndDropsNothing) {
  EXPECT_EQ(format_gpu_list(parse_gpu_list("120+PTX 9.0a,8.0;80")), "8.0;9.0a;12.0+PTX");
  EXPECT_THAT(error_of([] { parse_gpu_list("8.0;Hopper"); }), HasSubstr("Hopper"));
}

TEST(MetadataFields, EndAtTheFirstBlankLine) {
  const MetadataFields fields("name: a\r\nTag: one\r\nTag: two\r\n  more\r\n\r\nVersion: 9\r\n");
  EXPECT_EQ(fields.first("Name"), "a");
  EXPECT_THAT(fields.all("tag"), ElementsAre("one", "two more"));
  EXPECT_FALSE(fields.first("Version"));
}

}  // namespace
}  // namespace wheelhouse
