#include "source/builder_files.hpp"

#include <gmock/gmock.h>

#include "os/files.hpp"
#include "os/process.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using testing::ElementsAre;

class Builders : public testing::Test {
 protected:
  void SetUp() override {
    write_file(root / "build_scripts/common.sh", "echo common\n");
    write_file(root / "build_scripts/unused.bash", "echo unused\n");
  }

  BuilderFiles search(const std::string& script) const {
    write_file(root / "build_scripts/a.sh", script + "\n");
    return {config, "build_scripts/a.sh"};
  }

  std::set<fs::path> files_of(const std::string& script) const { return search(script).files; }

  std::string digest_with(const std::string& common, const std::string& calls) const {
    write_file(root / "build_scripts/common.sh", common);
    return search("source \"$DIR/common.sh\"\n" + calls).digests.at("build_scripts/common.sh");
  }

  std::string output_of_bash() const {
    return output_of({.arguments = {"bash", root / "build_scripts/a.sh"}, .folder = root});
  }

  TemporaryFolder folder;
  fs::path root = folder / "odd[name],{a,b}";
  Config config{.root = root};
};

TEST_F(Builders, FindsWhatBashSources) {
  for (
      const char* script : {
          R"sh(source "$(dirname "$0")/common.sh")sh",
          R"sh(. $(dirname $0)/common.sh # why)sh",
          R"sh(. "$(dirname -- "${BASH_SOURCE[0]}")"/common.sh)sh",
          R"sh(source `dirname "$BASH_SOURCE"`/common.sh)sh",
          R"sh(source "${BASH_SOURCE%/*}/common.sh")sh",
          R"sh(source "${0%/*}/../build_scripts/./common.sh")sh",
          R"sh(source "$(dirname "$(readlink -f "$0")")/common.sh")sh",
          R"sh(D="$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)"; source "${D}/common.sh")sh",
          R"sh(readonly TOP=$(cd "$(dirname "$0")/.." >/dev/null; pwd -P); . "$TOP/build_scripts/common.sh")sh",
          R"sh(declare -r D=$(dirname "$0"); F="$D/common.sh"; [ -f "$F" ] && source "$F")sh",
          R"sh(source "${ELSEWHERE:-$(dirname "$0")}/common.sh")sh",
          R"sh(cd "$(dirname "$0")" || exit; source ./common.sh)sh",
          R"sh(source build_scripts/common.sh)sh",
          R"sh(load() { source "$(dirname "$0")/common.sh"; }; if true; then load; fi)sh",
          R"sh(if true; then . "$(dirname "$0")/common.sh"; fi)sh",
          R"sh(for f in common absent; do . "$(dirname "$0")/$f.sh" || true; done)sh",
          R"sh(for f in "$(dirname "$0")"/co*.sh; do . "$f"; done)sh",
          "source \\\n  \"$(dirname \"$0\")/common.sh\"",
          "# it's here\n: <<EOF\ndon't\nEOF\nsource \"$(dirname \"$0\")/common.sh\"",
          ": $((1 << 2)) <<< x\n: $'it\\'s'\nsource \"$(dirname \"$0\")/common.sh\"",
          ": \"$(cat <<EOF\ndon't\nEOF\n)\"\nsource \"$(dirname \"$0\")/common.sh\"",
      }) {
    SCOPED_TRACE(script);
    EXPECT_THAT(files_of(script), ElementsAre("build_scripts/a.sh", "build_scripts/common.sh"));
    EXPECT_EQ(output_of_bash(), "common\n");
  }
}

TEST_F(Builders, TriesTheLikelyFoldersForAVariableThatIsSetElsewhere) {
  for (const char* script :
       {R"(source "$SCRIPT_DIR/common.sh")", R"(. "${GITHUB_WORKSPACE}/build_scripts/common.sh")",
        R"(. "$(git rev-parse --show-toplevel)/build_scripts/common.sh")"}) {
    EXPECT_THAT(files_of(script), ElementsAre("build_scripts/a.sh", "build_scripts/common.sh")) << script;
  }
}

TEST_F(Builders, FindsWhatABuilderRunsOrReads) {
  const std::vector<std::pair<std::string, fs::path>> cases = {
      {R"sh(bash "$(dirname "$0")/helper.sh")sh", "build_scripts/helper.sh"},
      {R"sh(bash "$DIR/my helper.sh" --fast)sh", "build_scripts/my helper.sh"},
      {R"sh("$DIR"/prepare >log 2>&1)sh", "build_scripts/prepare"},
      {R"sh(FLAGS="$(cat "${DIR}/../settings/flags.txt")")sh", "settings/flags.txt"},
      {R"sh(pip install "a>=1" --constraint="$TOP/pins.txt")sh", "pins.txt"},
      {R"sh(git apply <"$DIR/fix-$REF.diff")sh", "build_scripts/fix-v1.diff"},
      {R"sh(cp -r "$DIR/../overlay" .)sh", "overlay/deep/kernel.cu"},
      {R"sh(PYTHONPATH="$DIR" python -c 'from packer import pack')sh", "build_scripts/packer.py"},
      {R"sh(bash "$TOOLS/run.sh"; TOOLS="$ROOT/tools")sh", "tools/run.sh"},
      {R"sh(cd "$ROOT" && bash ./top.sh)sh", "top.sh"},
      {R"sh(CPPFLAGS="-I$DIR/include")sh", "build_scripts/include/a.h"},
      {R"sh(source "$DIR/$FLAVOUR")sh", "build_scripts/common.sh"},
  };
  for (const auto& [script, file] : cases) {
    write_file(root / file, "");
    EXPECT_THAT(files_of(script), testing::Contains(file)) << script;
  }
}

TEST_F(Builders, LeavesOutCommentsOutputsIgnoredFilesAndTheSourcesOwnNames) {
  for (const char* file :
       {"setup.py", "build.log", "build_scripts/ignored.txt", "build/a.o", "../outside.sh"}) {
    write_file(root / file, "");
  }
  write_file(root / ".gitignore", "ignored.txt\n");
  for (const char* script :
       {"# bash unused.bash", "python setup.py; python ./setup.py",
        R"(make >> "$(dirname "$0")/../build.log")", R"(cat "$DIR/ignored.txt")",
        R"(cd "$DIR/.."; ls "$PWD/build" "$DIR"/* u$X)", "source /etc/os-release", "source \"$VENV\"",
        "source absent.sh", "source ../../outside.sh", "source \"", "source ${", "source $(", ">"}) {
    EXPECT_THAT(files_of(script), ElementsAre("build_scripts/a.sh")) << script;
  }
}

TEST_F(Builders, OnlyTheUsedPartsOfASharedScriptCount) {
  const std::string common =
      "set -e\nouter() {\n  inner\n}\ninner() { true; }\nother() {\n  bash unused.bash\n}\n";
  const std::string digest = digest_with(common, "outer");
  EXPECT_THAT(files_of(". \"$DIR/common.sh\"; outer"), testing::SizeIs(2));
  EXPECT_THAT(files_of(". \"$DIR/common.sh\"; A=`other`"), testing::SizeIs(3));
  for (const std::string& same :
       {"# Why.\n\n" + common, common + "added() {\n  cat <<EOF\nx\nEOF\n}\n",
        replace_all(common, "bash", "sh"), replace_all(common, "  inner", "  # Why.\n  inner")}) {
    EXPECT_EQ(digest_with(same, "outer"), digest) << same;
  }
  for (const std::string& changed :
       {common + "export A=1\n", replace_all(common, "true", "false"),
        common + "added() {\n  true\n  }\nexport A=1\n", common + "outer() { :; }\n"}) {
    EXPECT_NE(digest_with(changed, "outer"), digest) << changed;
  }
  EXPECT_NE(digest_with("f() {\n  cat <<EOF\n# define A\nEOF\n}\n", "f"),
            digest_with("f() {\n  cat <<EOF\n# define B\nEOF\n}\n", "f"));
}

TEST_F(Builders, FollowsEachFileFromItsOwnFolderAndSurvivesCycles) {
  write_file(root / "build_scripts/lib/one.sh", R"(source "${BASH_SOURCE%/*}/two.sh")");
  write_file(root / "build_scripts/lib/two.sh", R"(. "$HERE/common.sh"; . "$HERE/a.sh")");
  EXPECT_THAT(files_of(R"(HERE=$(dirname "$0"); source "$HERE/lib/one.sh")"),
              ElementsAre("build_scripts/a.sh", "build_scripts/common.sh", "build_scripts/lib/one.sh",
                          "build_scripts/lib/two.sh"));
}

}  // namespace
}  // namespace wheelhouse
