#include <gmock/gmock.h>

#include <csignal>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/sha256.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "support/errors.hpp"

namespace wheelhouse {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

bool is_running(std::string_view pid) {
  const auto status = read_file_if_present(fmt::format("/proc/{}/stat", trim(pid)));
  return status && !contains(*status, ") Z ");
}

TEST(AtomicFile, LeavesNothingUnlessCommitted) {
  const TemporaryFolder folder;
  AtomicFile(folder / "file").write("half");
  EXPECT_THAT(list_folder(folder.path()), IsEmpty());
}

TEST(AtomicFile, OnlyTheFirstOfTwoExclusiveWritersWins) {
  const TemporaryFolder folder;
  {
    AtomicFile first(folder / "file");
    AtomicFile second(folder / "file");
    first.write("first");
    second.write("second");
    EXPECT_TRUE(first.commit_if_absent());
    EXPECT_FALSE(second.commit_if_absent());
  }
  EXPECT_EQ(read_file(folder / "file"), "first");
  EXPECT_THAT(list_folder(folder.path()), ElementsAre(folder / "file"));
}

TEST(Files, AFullDiskIsAnErrorThatNamesTheFile) {
  EXPECT_EQ(error_of([] { write_file("/dev/full", "x"); }),
            "cannot write /dev/full: No space left on device\n  see `wheelhouse explain "
            "no-space-left-on-device`, or docs/troubleshooting.md#no-space-left-on-device");
}

TEST(Sha256, MatchesTheStandardsExample) {
  Sha256 digest;
  digest.update("abc");
  EXPECT_EQ(sha256_of("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(digest.base64(), "ungWv48Bz-pBQUDeXa4iI7ADYaOWF3qctBD_YfIAFa0");
}

TEST(Process, KeepsItsStreamsAndStatusApart) {
  const CapturedOutput result = capture_output({{"sh", "-c", "echo out; echo err >&2; exit 3"}});
  EXPECT_EQ(result.out, "out\n");
  EXPECT_EQ(result.err, "err\n");
  EXPECT_EQ(result.exit.status, 3);
  EXPECT_THAT(error_of([] { output_of({{"no-such-program"}}); }), HasSubstr("no-such-program"));
}

TEST(Process, AFailureCountsEvenIfOurParentIgnoredSigchld) {
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_EQ(capture_output({{"sh", "-c", "exit 3"}}).exit.status, 3);
  std::signal(SIGCHLD, SIG_DFL);
}

TEST(Process, ATimeoutStopsChildrenInOtherProcessGroups) {
  const CapturedOutput result = capture_output(
      {.arguments = {"bash", "-c", "set -m; sleep 600 & echo $!; wait"}, .timeout = std::chrono::seconds(1)});
  EXPECT_TRUE(result.exit.timed_out);
  ASSERT_TRUE(parse_unsigned(trim(result.out)));
  EXPECT_FALSE(is_running(result.out));
}

}  // namespace
}  // namespace wheelhouse
