#include <atomic>

#include "os/sha256.hpp"
#include "source/fixture.hpp"
#include "source/project_page.hpp"
#include "source/sdist.hpp"
#include "support/loopback_server.hpp"

namespace wheelhouse {
namespace {

/// An index that serves the scratch folder's site/.
class SdistIndex : public SourceTest {
 protected:
  SdistIndex() {
    row.component.sdist = "My_Project";
    row.component.ref = "v1.0";
    sh("site",
       R"(mkdir p-1; echo 1 >p-1/setup.py; echo >p-1/é; chmod 4700 p-1/setup.py; ln p-1/setup.py p-1/same
        tar -czf my-project-1.0.0.tar.gz --format=pax --mtime=@1700000000 p-1)");
    sha256 = sha256_of_file(scratch / "site/my-project-1.0.0.tar.gz");
    set_page("<a href='../../my-project-1.0.0.tar.gz#sha256=" + sha256 + "'>x</a>");
  }

  void set_page(const std::string& page) const {
    write_file(scratch / "site/simple/my-project/index.html", page);
  }

  void serve(const httplib::Request& request, httplib::Response& response) {
    const bool is_page = request.path.ends_with('/');
    const auto file = read_file_if_present(scratch / ("site" + request.path + (is_page ? "index.html" : "")));
    downloads += is_page ? 0 : 1;
    if (!file || !request.has_header("Authorization")) {
      response.status = file ? 401 : 404;
    } else if (!is_page && cuts.fetch_sub(1) > 0) {
      send_half(response, *file, "application/octet-stream");
    } else {
      response.set_content(*file, "application/octet-stream");
    }
  }

  std::string sha256;
  std::atomic<int> downloads = 0;
  std::atomic<int> cuts = 0;
  LoopbackServer server{[this](const auto& request, auto& response) { serve(request, response); }};
  ScopedVariable index{"UV_DEFAULT_INDEX", server.url("/simple", "http://me:secret@")};
};

TEST_F(SdistIndex, ResolvesWithoutDownloadingAndDownloadsOnce) {
  EXPECT_EQ(resolve().revision, sha256);
  EXPECT_EQ(resolve().origin, "my-project");
  EXPECT_EQ(downloads, 0);
  sh(out, "touch stale");
  EXPECT_EQ(check_out().timestamp, 1'700'000'000);
  EXPECT_EQ(check_out().component_folder, scratch / out);
  EXPECT_EQ(files_checked_out(), "same setup.py é");
  EXPECT_EQ(sh(out, "stat -c %a setup.py"), "755");
  EXPECT_EQ(downloads, 1);
}

TEST_F(SdistIndex, RecoversFromACutDownloadAndADamagedCache) {
  cuts = 1;
  check_out();
  write_file(scratch / "cache/sdists/my-project" / sha256, "damaged");
  EXPECT_EQ(check_out_error(), "(no error)");
  EXPECT_EQ(downloads, 3);
}

TEST_F(SdistIndex, RefusesOtherBytesThanPromised) {
  sh("site", "echo >>my-project-1.0.0.tar.gz");
  EXPECT_THAT(check_out_error(), AllOf(HasSubstr("the index promises " + sha256), Not(HasSubstr("secret"))));
  EXPECT_EQ(sh("cache/sdists/my-project", "ls"), "lock");
}

TEST_F(SdistIndex, ReadsJsonAndZipAndHashesWhatHasNoHash) {
  sh("site", "python3 -m zipfile -c good.zip p-1");
  set_page(R"({"files": [
      {"filename": "my_project-1.0-py3-none-any.whl", "url": "/no", "hashes": {}},
      {"filename": "my_project-1.0.tar.gz", "url": "/no", "hashes": {}, "yanked": "broken"},
      {"filename": "my_project-1.0.zip", "url": "/good.zip", "hashes": {"md5": "0"}, "yanked": false}]})");
  EXPECT_EQ(resolve().revision, sha256_of_file(scratch / "site/good.zip"));
  EXPECT_EQ(check_out().timestamp, 315'619'200);
  EXPECT_EQ(files_checked_out(), "same setup.py é");
}

TEST_F(SdistIndex, ReadsAnIndexInAFolder) {
  const ScopedVariable folder("UV_DEFAULT_INDEX", "file://" + (scratch / "site/simple").string());
  EXPECT_EQ(check_out_error(), "(no error)");
  EXPECT_EQ(downloads, 0);
}

TEST_F(SdistIndex, SaysWhatIsMissing) {
  row.component.ref = "2.0";
  EXPECT_THAT(check_out_error(), HasSubstr("of my-project 2.0; the newest that have one are 1.0.0"));
  set_page("<a href='my_project-2.0-py3-none-any.whl'>");
  EXPECT_THAT(check_out_error(), HasSubstr("it has none of any version"));
  set_page("{}");
  EXPECT_THAT(check_out_error(), HasSubstr("not that of a package index"));
  row.component.sdist = "other";
  EXPECT_THAT(check_out_error(), HasSubstr(server.url("/simple/") + " has no project other"));
  row.component.ref = "main";
  EXPECT_THAT(check_out_error(), HasSubstr("must be a version"));
}

TEST(ProjectPage, ReadsHtmlAsServersWriteItAndAnyPrefixOfIt) {
  const std::string page = R"(<!-- <a href="no"> --><abbr href=no><A data-requires-python=">=3" HREF =
      "/f/a-1%2Bx.zip?k=1&amp;l=&#50;&#x33;&m#sha256=AB">a</A><br/><a data-yanked href=b.zip>)";
  const std::vector<ProjectFile> files = parse_project_page(page);
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].name, "a-1+x.zip");
  EXPECT_EQ(files[0].link, "/f/a-1%2Bx.zip?k=1&l=23&m");
  EXPECT_EQ(files[0].sha256, "ab");
  EXPECT_FALSE(files[0].yanked);
  EXPECT_TRUE(files[1].yanked);
  for (size_t size = 0; size < page.size(); ++size) {
    EXPECT_LE(parse_project_page(page.substr(0, size)).size(), 2);
  }
}

using Unpack = SourceTest;

TEST_F(Unpack, NothingLeavesTheFolder) {
  sh(".",
     R"(mkdir -p outside p; echo safe >outside/file; echo evil >p/file; ln p/file p/hard; ln -s "$PWD/outside" p/link
      tar -cPf dots.tar --transform 's,^p,../../outside,' p/file
      tar -cPf absolute.tar --transform "s,^p,$PWD/outside," p/file
      tar -cPf through.tar --transform 's,^p/file,p/link/file,' p/link p/file
      tar -cPf hard.tar --transform 's,^p/file,../../outside/file,RS' p/file p/hard
      tar -cPf hard-through.tar --transform 's,^p/file,p/link/file,RS' p/link p/file p/hard
      tar -cf link.tar p/link
      python3 -c 'import zipfile; zipfile.ZipFile("dots.zip", "w").writestr("../../outside/file", "evil")')");
  for (const char* name :
       {"dots.tar", "absolute.tar", "through.tar", "hard.tar", "hard-through.tar", "link.tar", "dots.zip"}) {
    const TemporaryFolder folder(scratch.path());
    EXPECT_THAT(error_of([&] { unpack_archive(scratch / name, folder.path()); }),
                testing::ContainsRegex("outside its folder|symlink"))
        << name;
    EXPECT_EQ(sh("outside", "ls; cat file; stat -c %h file"), "file\nsafe\n1") << name;
  }
}

TEST_F(Unpack, AnArchiveThatWouldFillTheDiskIsRefused) {
  sh(".", "mkdir p; truncate -s 17G p/huge; tar -cSf huge.tar p; rm -r p");
  const TemporaryFolder folder;
  EXPECT_THAT(error_of([&] { unpack_archive(scratch / "huge.tar", folder.path()); }),
              testing::HasSubstr("more than 16 GiB"));
}

TEST_F(Unpack, ADamagedArchiveIsAnError) {
  sh(".",
     "mkdir p; head -c 90000 /dev/urandom >p/f; tar -czf whole p; head -c 50000 whole >cut; echo hello "
     ">text");
  for (const char* name : {"cut", "text"}) {
    const TemporaryFolder folder;
    EXPECT_THROW(unpack_archive(scratch / name, folder.path()), Error) << name;
  }
}

}  // namespace
}  // namespace wheelhouse
