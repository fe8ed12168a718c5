#include "index/simple_pages.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "index/layout.hpp"
#include "index/markup.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"
#include "store/record.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

template <typename... Pieces>
void append(std::string& text, const Pieces&... pieces) {
  (text.append(pieces), ...);
}

struct Link {
  const ListedWheel* wheel;
  Version version;
  std::optional<std::pair<uint64_t, std::string>> build_rank;

  auto sort_key() const { return std::tie(version, build_rank, wheel->file_name); }
};

std::vector<Link> oldest_first(const Project& project) {
  std::vector<Link> links = collect(project.wheels, [](const ListedWheel* wheel) {
    const WheelName name = WheelName::parse(wheel->file_name);
    return Link{wheel, name.version, name.build_rank()};
  });
  std::ranges::sort(links, {}, &Link::sort_key);
  // Given two such links, pip takes the last and uv the first.
  if (const auto twice = std::ranges::adjacent_find(links, {}, &Link::sort_key); twice != links.end()) {
    throw Error("{} would be listed twice on one page; keep one of them", twice->wheel->file_name);
  }
  return links;
}

// Only free text needs escaping below: a parsed file name, a hash and a time have no special characters.

void append_html_link(std::string& page, const ListedWheel& wheel, const std::string& url) {
  append(page, "<a href=\"", wheel.url.empty() ? url : escape_html(url), "#sha256=", wheel.sha256, "\"");
  if (!wheel.requires_python.empty()) {
    append(page, " data-requires-python=\"", escape_html(wheel.requires_python), "\"");
  }
  if (!wheel.metadata_sha256.empty()) {
    // pip before 23.2 knows only the older name.
    append(page, " data-core-metadata=\"sha256=", wheel.metadata_sha256,
           "\" data-dist-info-metadata=\"sha256=", wheel.metadata_sha256, "\"");
  }
  if (wheel.yanked) {
    append(page, " data-yanked=\"", escape_html(*wheel.yanked), "\"");
  }
  // These two are uv's own, and are how it learns of them from a static host.
  if (!wheel.upload_time.empty()) {
    append(page, " data-upload-time=\"", escape_html(wheel.upload_time), "\"");
  }
  append(page, " data-size=\"", std::to_string(wheel.size), "\">", wheel.file_name, "</a><br>\n");
}

void append_json_file(std::string& page, const ListedWheel& wheel, const std::string& url) {
  append(page, R"({"filename":")", wheel.file_name, R"(","url":)", quote_json(url),
         R"(,"hashes":{"sha256":")", wheel.sha256, R"("},"size":)", std::to_string(wheel.size));
  if (!wheel.requires_python.empty()) {
    append(page, R"(,"requires-python":)", quote_json(wheel.requires_python));
  }
  if (!wheel.metadata_sha256.empty()) {
    // The older key, dist-info-metadata, crashes pip 22.3 to 23.1 (PEP 714).
    append(page, R"(,"core-metadata":{"sha256":")", wheel.metadata_sha256, R"("})");
  }
  if (wheel.yanked) {
    append(page, R"(,"yanked":)", wheel.yanked->empty() ? "true" : quote_json(*wheel.yanked));
  }
  if (!wheel.upload_time.empty()) {
    append(page, R"(,"upload-time":)", quote_json(wheel.upload_time));
  }
  page += '}';
}

std::string json_versions(const std::vector<Link>& links) {
  std::vector<std::string> versions;
  for (size_t i = 0; i < links.size(); ++i) {
    if (i == 0 || links[i].version != links[i - 1].version) {
      versions.push_back(quote_json(links[i].version.text()));
    }
  }
  return join(versions, ",");
}

}  // namespace

std::string url_of(const ListedWheel& wheel, std::string_view to_site) {
  std::string url = wheel.url;
  if (url.empty()) {
    append(url, to_site, kFilesFolder, "/", wheel.sha256, "/", percent_encode(wheel.file_name));
  }
  return url;
}

std::vector<Project> group_by_project(const std::vector<ListedWheel>& wheels) {
  std::map<std::string, std::vector<const ListedWheel*>> by_name;
  for (const ListedWheel& wheel : wheels) {
    by_name[package_of(wheel.file_name)].push_back(&wheel);
  }
  std::vector<Project> projects;
  projects.reserve(by_name.size());
  for (auto& [name, its_wheels] : by_name) {
    projects.push_back({name, std::move(its_wheels)});
  }
  return projects;
}

SimplePage render_project_list(const std::vector<Project>& projects) {
  SimplePage page{begin_simple_page("Simple index"), std::string(kStartOfJsonPage)};
  page.json += R"(,"projects":[)";
  std::string_view separator = "\n";
  for (const Project& project : projects) {
    const std::string name = escape_html(project.name);
    append(page.html, "<a href=\"", name, "/\">", name, "</a><br>\n");
    append(page.json, std::exchange(separator, ",\n"), R"({"name":)", quote_json(project.name), "}");
  }
  page.html += kEndOfHtmlPage;
  page.json += "\n]}\n";
  return page;
}

SimplePage render_project(const Project& project, std::string_view to_site) {
  const std::vector<Link> links = oldest_first(project);
  SimplePage page{begin_simple_page(project.name), std::string(kStartOfJsonPage)};
  append(page.json, R"(,"name":)", quote_json(project.name), R"(,"versions":[)", json_versions(links),
         R"(],"files":[)");
  std::string_view separator = "\n";
  for (const Link& link : links) {
    const std::string url = url_of(*link.wheel, to_site);
    append_html_link(page.html, *link.wheel, url);
    page.json += std::exchange(separator, ",\n");
    append_json_file(page.json, *link.wheel, url);
  }
  page.html += kEndOfHtmlPage;
  page.json += "\n]}\n";
  return page;
}

}  // namespace wheelhouse
