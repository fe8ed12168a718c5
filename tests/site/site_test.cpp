#include "site/site.hpp"

#include <gmock/gmock.h>

#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "support/errors.hpp"

namespace wheelhouse {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kDemo = "demo-1.0-py3-none-any.whl";
const Stack kOlder{"13.0", "2.11"};
const Stack kNewer{"13.0", "2.12"};

class Site : public testing::Test {
 protected:
  ListedWheel wheel(const std::string& name, const std::string& bytes = "bytes") const {
    const fs::path file = scratch / sha256_of(bytes);
    write_file(file, bytes);
    return {.file_name = name, .sha256 = sha256_of(bytes), .size = bytes.size(), .local_file = file};
  }

  void write(const std::vector<ListedWheel>& wheels) const { write_site({.default_tree = wheels}, site); }
  std::string read(const fs::path& name) const { return read_file(site / name); }

  std::string follow_first_link(const fs::path& folder) const {
    const std::string page = read(folder / "index.html");
    return read(folder / split_once(split_once(page, "href=\"").second, "#").first);
  }

  TemporaryFolder scratch;
  fs::path site = scratch / "site";
};

TEST_F(Site, OneNameHasItsOwnBytesInEachStack) {
  const ListedWheel older = wheel(kDemo, "for 2.11");
  write_site({{older}, kOlder, {{kOlder, {older}}, {kNewer, {wheel(kDemo, "for 2.12")}}}}, site);
  EXPECT_EQ(follow_first_link("simple/demo"), "for 2.11");
  EXPECT_EQ(follow_first_link("cu130/torch2.11/simple/demo"), "for 2.11");
  EXPECT_EQ(follow_first_link("cu130/torch2.12/simple/demo"), "for 2.12");
  EXPECT_THAT(read("index.html"), HasSubstr("Default: CUDA 13.0, torch 2.11"));
  EXPECT_THAT(read("index.html"), ContainsRegex("--extra-index-url [^\n]*cu130/torch2.12/simple/"));
}

TEST_F(Site, TheSameBytesMayHaveTwoNames) {
  write({wheel(kDemo), wheel("other-1.0-py3-none-any.whl")});
  EXPECT_EQ(follow_first_link("simple/demo"), "bytes");
  EXPECT_EQ(follow_first_link("simple/other"), "bytes");
}

TEST_F(Site, AWheelServedElsewhereIsOnlyLinked) {
  write({{.file_name = kDemo, .sha256 = "ab", .url = "https://example.org/a&b/demo.whl"}});
  EXPECT_THAT(read("simple/demo/index.html"),
              HasSubstr("\"https://example.org/a&amp;b/demo.whl#sha256=ab\""));
  EXPECT_THAT(read("simple/demo/index.html"), Not(HasSubstr("metadata")));
  EXPECT_THAT(read("simple/demo/index.json"), HasSubstr(R"("url":"https://example.org/a&b/demo.whl")"));
  EXPECT_FALSE(fs::exists(site / "files"));
}

TEST_F(Site, AYankReasonStaysText) {
  ListedWheel yanked = wheel(kDemo);
  yanked.yanked = "\"><b>&'\\\né\xff";
  write({yanked});
  EXPECT_THAT(read("simple/demo/index.html"),
              HasSubstr("data-yanked=\"&quot;&gt;&lt;b&gt;&amp;&apos;\\ é\uFFFD\""));
  EXPECT_THAT(read("simple/demo/index.json"), HasSubstr("\"yanked\":\"\\\"><b>&'\\\\\\né\uFFFD\""));
  yanked.yanked = "";
  write({yanked});
  EXPECT_THAT(read("simple/demo/index.html"), HasSubstr(R"(data-yanked="")"));
  EXPECT_THAT(read("simple/demo/index.json"), HasSubstr(R"("yanked":true)"));
}

TEST_F(Site, WheelsGoByVersionThenBuildTag) {
  write({wheel("demo-1.10-py3-none-any.whl"), wheel("demo-1.9-10-py3-none-any.whl"),
         wheel("Demo-1.9-2-py3-none-any.whl"), wheel("demo-1.9-py3-none-any.whl")});
  EXPECT_THAT(read("simple/demo/index.html"), ContainsRegex("1.9-py3.*1.9-2-.*1.9-10-.*1.10-"));
  EXPECT_THAT(read("simple/demo/index.json"), HasSubstr(R"("versions":["1.9","1.10"])"));
}

TEST_F(Site, ANameTwiceOnOnePageIsRefused) {
  EXPECT_THAT(error_of([&] { write({wheel(kDemo, "a"), wheel(kDemo, "b")}); }), HasSubstr("listed twice"));
}

TEST_F(Site, AWheelThatIsNotWhatWasRecordedIsRefused) {
  const ListedWheel changed = wheel(kDemo);
  write_file(changed.local_file, "other");
  EXPECT_THAT(error_of([&] { write({changed}); }), HasSubstr("has changed"));
  EXPECT_FALSE(fs::exists(site / "simple"));
  EXPECT_TRUE(fs::is_empty(site / "files"));
}

TEST_F(Site, PagesOfWhatIsGoneDisappearButWheelsStay) {
  const ListedWheel demo = wheel(kDemo);
  write_site({{demo}, kOlder, {{kOlder, {demo}}, {kNewer, {demo}}}}, site);
  write_file(site / "cu130/torch2.12/simple/notes.txt", "mine");
  write({});
  EXPECT_FALSE(fs::exists(site / "simple/demo"));
  EXPECT_FALSE(fs::exists(site / "cu130/torch2.11"));
  EXPECT_EQ(list_folder(site / "cu130/torch2.12/simple").size(), 1);
  EXPECT_EQ(read("cu130/torch2.12/simple/notes.txt"), "mine");
  EXPECT_EQ(read(fs::path("files") / demo.sha256 / kDemo), "bytes");
}

TEST_F(Site, OtherPeoplesFilesStay) {
  write({wheel(kDemo)});
  const std::vector<std::string> names{"CNAME", "simple/.htaccess", "simple/demo/a/b.txt",
                                       "simple/own/index.html"};
  for (const std::string& name : names) {
    write_file(site / name, name);
  }
  fs::create_symlink("nowhere", site / "simple/link");
  fs::permissions(site / "simple/own", fs::perms::owner_all);
  write({wheel("other-1.0-py3-none-any.whl")});
  for (const std::string& name : names) {
    EXPECT_EQ(read(name), name);
  }
  EXPECT_EQ(fs::read_symlink(site / "simple/link"), "nowhere");
  EXPECT_EQ(fs::status(site / "simple/own").permissions(), fs::perms::owner_all);
  EXPECT_FALSE(fs::exists(site / "simple/demo/index.html"));
}

TEST_F(Site, SomeoneElsesFileInTheWayIsRefusedBeforeAnythingChanges) {
  for (const char* name :
       {"index.html", "simple", "simple/index.json", "simple/demo", "simple/demo/index.html"}) {
    remove_tree(site);
    write_file(site / name, "mine");
    EXPECT_THAT(error_of([&] { write({wheel(kDemo)}); }),
                HasSubstr(fmt::format("site/{} is in the way", name)));
    EXPECT_EQ(read(name), "mine");
    EXPECT_FALSE(fs::exists(site / "files"));
  }
}

TEST_F(Site, AnUnchangedPageKeepsItsFile) {
  write({wheel(kDemo)});
  fs::create_hard_link(site / "simple/demo/index.html", scratch / "before");
  write({wheel(kDemo), wheel("other-1.0-py3-none-any.whl")});
  EXPECT_TRUE(fs::equivalent(site / "simple/demo/index.html", scratch / "before"));
}

}  // namespace
}  // namespace wheelhouse
