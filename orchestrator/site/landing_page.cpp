#include "site/pages.hpp"

#include <algorithm>
#include <set>

#include "index/layout.hpp"
#include "os/text.hpp"
#include "site/page_templates.hpp"

namespace wheelhouse {
namespace {

// Beyond these, packages are chosen from the list below the picker, and each has a picker on its own page.
constexpr size_t kMostPackagesInPicker = 30;
constexpr size_t kMostWheelsInPicker = 400;

std::string render_page(View view, const Picker& picker, const PagePlace& place) {
  view.insert({{"style", std::string(page_files().at("site.css"))},
               {"script", std::string(page_files().at("site.js"))},
               {"picker_style", picker.css},
               {"picker", if_any(picker.html)},
               {"lacks_address", place.site_url.empty() && !picker.html.empty()}});
  return render_html("page.html", view) + "\n";
}

/// Counts each wheel once, however many trees list it.
std::string tally_of(std::span<const ShownPackage> packages) {
  std::set<std::string_view> hashes;
  std::string_view latest;
  for (const ShownPackage& package : packages) {
    for (const ShownWheel& wheel : package.wheels) {
      hashes.insert(wheel.listed->sha256);
      latest = std::max<std::string_view>(latest, wheel.listed->upload_time);
    }
  }
  return count_of(hashes.size(), "wheel") +
         (latest.empty() ? "" : fmt::format(", last published {:.10}", latest));
}

ViewList trees_of(const SiteContents& contents) {
  const bool has_stacks = contents.default_stack != Stack();
  ViewList trees{View{{"path", std::string(kSimpleFolder)},
                      {"title", has_stacks ? "Default: " + title_of(contents.default_stack) : "All wheels"}}};
  std::set<Stack> seen{Stack()};
  for (const UserEnvironment& environment : contents.environments) {
    if (seen.insert(environment.stack).second) {
      trees.emplace_back(
          View{{"path", tree_path(environment.stack)}, {"title", title_of(environment.stack)}});
    }
  }
  return trees;
}

std::string render_front(const SiteContents& contents, const ViewList& packages, const std::string& wheels,
                         const Coverage& coverage, const std::string& site_url) {
  const PagePlace place{"", site_url};
  const size_t count = packages.size();
  const bool all_fit = count == contents.packages.size() && count <= kMostPackagesInPicker &&
                       count * contents.environments.size() <= kMostWheelsInPicker;
  const std::string sections =
      render_html("landing.html", {{"coverage", coverage.empty() ? "" : render_coverage_grid(coverage)},
                                   {"has_packages", count > 0},
                                   {"packages", packages},
                                   {"trees", trees_of(contents)},
                                   {"site", render_site_url(place)}});
  const std::span<const ShownPackage> offered(contents.packages.data(), all_fit ? count : 0);
  return render_page({{"tally", fmt::format("{}, {}", count_of(count, "package"), wheels)},
                      {"has_placeholder", !all_fit},
                      {"sections", sections}},
                     count == 0 ? Picker() : render_picker(contents, offered, place), place);
}

}  // namespace

std::string render_landing_page(const SiteContents& contents, const Coverage& coverage,
                                const std::string& site_url) {
  ViewList packages;
  for (const ShownPackage& package : contents.packages) {
    const auto newest =
        std::ranges::find_if(package.wheels, [](const auto& it) { return !it.listed->yanked; });
    const std::string version =
        newest == package.wheels.end() ? "yanked" : split(newest->name.version.text(), '+').front();
    packages.emplace_back(
        View{{"page", package_page_path(package.name)}, {"name", package.name}, {"version", version}});
  }
  return render_front(contents, packages, tally_of(contents.packages), coverage, site_url);
}

std::string render_brief_landing_page(const std::vector<Project>& projects, const std::string& site_url) {
  size_t wheels = 0;
  ViewList packages;
  for (const Project& project : projects) {
    wheels += project.wheels.size();
    packages.emplace_back(
        View{{"page", fmt::format("{}/{}/", kSimpleFolder, project.name)}, {"name", project.name}});
  }
  return render_front(SiteContents({}, {}), packages, count_of(wheels, "wheel"), {}, site_url);
}

std::string render_package_page(const SiteContents& contents, const ShownPackage& package,
                                const std::string& site_url) {
  const PagePlace place{"../../", site_url};
  return render_page({{"package", package.name},
                      {"tally", tally_of({&package, 1})},
                      {"sections", render_wheel_list(package, place.to_site)}},
                     render_picker(contents, {&package, 1}, place), place);
}

}  // namespace wheelhouse
