#include "jobs/import_check.hpp"

#include <gmock/gmock.h>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string modules_in(std::string_view files) { return join(importable_modules(split_words(files)), " "); }

TEST(WheelModules, AreTheOutermostPackagesAndTheTopLevelFiles) {
  EXPECT_EQ(modules_in("a/__init__.py a/b/__init__.py a/c.py a_b/__init__.py one.py"), "a a_b one");
  EXPECT_EQ(modules_in("_c.cpython-312-x86_64-linux-gnu.so d.abi3.so x-1.data/platlib/e.py"), "_c d e");
  EXPECT_EQ(modules_in("space/one/__init__.py space/one/deep/__init__.py space/loose.py"), "space.one");
}

TEST(WheelModules, LeaveOutWhatNoUserImports) {
  EXPECT_EQ(modules_in("tests/__init__.py space/examples/__init__.py setup.py __main__.py __init__.py"), "");
  EXPECT_EQ(modules_in("libx.so a.libs/b.so x-1.data/scripts/run.py x-1.dist-info/RECORD a.pth a.pyi"), "");
  EXPECT_EQ(modules_in("a-b.py 1a.py a;b.py a/"), "");
}

}  // namespace
}  // namespace wheelhouse
