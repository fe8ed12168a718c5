#include "config/dialect.hpp"
#include "source/fixture.hpp"

namespace wheelhouse {
namespace {

class Patches : public SourceTest {
 protected:
  Patches() {
    commit("repo", "mkdir demo; seq 40 >demo/numbers; echo >demo/old");
    row.settings.patches = {"fix.patch"};
  }

  /// Saves what `change` does in a repository's folder as the patch, and undoes it.
  void make_patch(const fs::path& folder, const std::string& change, const std::string& options = "") const {
    const std::string diff = sh(folder, change + "; git add -A .; git diff --cached --binary " + options +
                                            "; git reset -q --hard; echo .");
    write_file(config.root / "fix.patch", diff.substr(0, diff.size() - 1));
  }
};

TEST_F(Patches, AppliesAllThatGitCanWriteAndLeavesTheUsersFiles) {
  make_patch("repo/demo", "sed -i s/^5$/five/ numbers; mv old new; chmod +x new; printf 'a\\0b' >binary");
  check_out();
  EXPECT_EQ(files_checked_out(), "demo/binary demo/new demo/numbers");
  EXPECT_EQ(sh(out, "test -x demo/new; sed -n 5p demo/numbers"), "five");
  EXPECT_EQ(sh("repo", "git status -s -uno"), "");
}

TEST_F(Patches, AppliesPlainDiffsInOrderAtMovedLinesAndPassesOverOtherFiles) {
  sh("repo",
     R"(mkdir a b c; seq 40 >a/numbers; sed s/^20$/x/ a/numbers >b/numbers; sed s/x/y/ b/numbers >c/numbers
      diff -u a/numbers b/numbers >first || diff -u b/numbers c/numbers >second.diff || echo 'print()' >edit.py
      sed -i 1,3d demo/numbers)");
  row.settings.patches = {"first", "edit.py", "second.diff"};
  check_out();
  EXPECT_EQ(sh(out, "sed -n 17p demo/numbers"), "y");
}

TEST_F(Patches, AFailureNamesPatchFileAndHunk) {
  make_patch("repo/demo", "sed -i 's/^5$/five/; s/^30$/thirty/' numbers", "--relative");
  sh("repo", "sed -i s/^29$/other/ demo/numbers");
  EXPECT_THAT(check_out_error(),
              HasSubstr("fix.patch does not apply: hunk 2 of numbers (line 14 of the patch) does not match"));
  sh("repo", "seq 40 | sed 's/^5$/five/; s/^30$/thirty/' >demo/numbers");
  EXPECT_THAT(check_out_error(), HasSubstr("has this change already"));
  sh("repo", "seq 40 | sed 's/$/\\r/' >demo/numbers");
  EXPECT_THAT(check_out_error(), HasSubstr("line endings"));
  sh("repo", "rm demo/numbers");
  EXPECT_THAT(check_out_error(), HasSubstr("numbers: No such file"));
  sh("repo", "echo nonsense >fix.patch");
  EXPECT_THAT(check_out_error(), HasSubstr("fix.patch does not apply"));
}

TEST_F(Patches, CannotWriteOutsideTheCheckout) {
  write_file(config.root / "fix.patch", "--- /dev/null\n+++ b/../../escaped\n@@ -0,0 +1 @@\n+x\n");
  EXPECT_THAT(check_out_error(), HasSubstr("does not apply"));
  EXPECT_EQ(sh(".", "find . -name escaped"), "");
}

TEST_F(Patches, AreLeftToABuilderThatAppliesItsOwn) {
  make_patch("repo/demo", "echo >new");
  dialect().builder_folder = "ci/build_scripts";
  write_file(config.root / "ci/build_scripts/demo.sh", "");
  check_out();
  EXPECT_EQ(files_checked_out(), "demo/numbers demo/old");
}

TEST_F(Patches, LeaveTheVersionThatGitGives) {
  commit("leaf", "echo 1 >file");
  commit("upstream", "echo 1 >file; echo >gone; git submodule add -q ../leaf");
  sh("upstream", "git tag -am v v1.0");
  make_patch("upstream", "echo 2 >file; rm gone");
  write_file(config.root / "leaf.patch", "--- a/leaf/file\n+++ b/leaf/file\n@@ -1 +1 @@\n-1\n+3\n");
  row.settings.patches.emplace_back("leaf.patch");
  row.component.url = "../upstream";
  check_out();
  EXPECT_EQ(sh(out, "test ! -e gone; cat file leaf/file; git describe --dirty"), "2\n3\nv1.0");
}

}  // namespace
}  // namespace wheelhouse
