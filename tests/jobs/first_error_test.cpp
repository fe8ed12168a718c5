#include "jobs/first_error.hpp"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace wheelhouse {
namespace {

using testing::StartsWith;

/// Feeds the output a byte at a time, as a pipe may.
std::string quotation_of(std::string_view output) {
  FirstError error;
  for (const char& c : output) {
    error.add({&c, 1});
  }
  return error.quotation();
}

TEST(FirstError, ACompilersErrorBeatsTheNoiseAroundIt) {
  const std::string before =
      "ERROR: pip's dependency resolver does not currently take into account all the packages\n"
      "UserWarning: Failed to initialize NumPy: ImportError: no numpy\n"
      "[1/2] nvcc -Werror=all error_handling.cu\n"
      "a.cpp:1:1: warning: the word error: is in this warning\n"
      "FAILED: [code=2] kernel.o\n";
  const std::string after =
      "\nb.cpp:9:9: error: a later one\nRuntimeError: Error compiling objects for extension\n"
      "error: subprocess-exited-with-error\n";
  for (const char* cause : {
           "kernel.cu(12): error: identifier \"x\" is undefined",
           "a.cpp:3:14: error: 'x' was not declared in this scope",
           "a.cpp:1:10: fatal error: Python.h: No such file or directory",
           "nvcc fatal   : Unsupported gpu architecture 'compute_70'",
           "c++: fatal error: Killed signal terminated program cc1plus",
           "/usr/bin/ld: cannot find -lcuda: No such file or directory",
           "a.cpp:(.text+0x7): relocation truncated to fit: R_X86_64_PC32 against `.bss'",
           "ld.lld: error: undefined symbol: launch",
           "CMake Error at CMakeLists.txt:4 (find_package):",
           "Killed",
       }) {
    EXPECT_THAT(quotation_of(fmt::format("{}{}{}", before, cause, after)),
                StartsWith(fmt::format("\n    {}\n", cause)));
  }
}

TEST(FirstError, AnExceptionBeatsPipsReportOfIt) {
  EXPECT_EQ(quotation_of("error: subprocess-exited-with-error\n    raise ValueError(text)\n"
                         "  ModuleNotFoundError: No module named 'psutil'"),
            "\n      ModuleNotFoundError: No module named 'psutil'");
}

TEST(FirstError, TheBuildToolsOwnTracebackIsLeftOut) {
  EXPECT_EQ(quotation_of("ModuleNotFoundError: No module named 'psutil'\nTraceback (most recent call last):\n"
                         "  File \"<stdin>\", line 31, in <module>"),
            "\n    ModuleNotFoundError: No module named 'psutil'");
}

TEST(FirstError, ColoursAreDropped) {
  EXPECT_EQ(quotation_of("\x1b[01m\x1b[Ka.cpp:3:1:\x1b[m\x1b[K \x1b[01;31merror: \x1b[mno\r\n"),
            "\n    a.cpp:3:1: error: no");
}

TEST(FirstError, WithoutAnErrorTheLastLinesAreQuoted) {
  EXPECT_EQ(quotation_of(""), "");
  EXPECT_THAT(quotation_of("1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12"),
              testing::AllOf(StartsWith("\n    3\n"), testing::EndsWith("12")));
}

}  // namespace
}  // namespace wheelhouse
