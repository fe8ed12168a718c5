#include "site/landing_page.hpp"

#include <algorithm>
#include <set>

#include "index/layout.hpp"
#include "index/markup.hpp"
#include "os/text.hpp"
#include "site/coverage_grid.hpp"
#include "site/picker.hpp"
#include "site/wheel_card.hpp"

namespace wheelhouse {
namespace {

// Beyond these, packages are chosen from the list below the picker, and each has a picker on its own page.
constexpr size_t kMostPackagesInPicker = 30;
constexpr size_t kMostWheelsInPicker = 400;

constexpr std::string_view kTitle = "Wheel index";

constexpr std::string_view kHead = R"(<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src 'self'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
)";

std::string section(std::string_view id, std::string_view title, std::string_view html) {
  return fmt::format("<section><h2 id=\"{}\">{}</h2>\n{}</section>\n", id, title, html);
}

struct Page {
  std::string title;
  /// HTML, as are the sections that follow the picker.
  std::string header;
  Picker picker;
  std::string sections;
};

std::string render(const Page& page, const PagePlace& place) {
  const std::string style =
      fmt::format("{}<style>\n{}{}</style>", kHead, site_assets().at("site.css"), page.picker.css);
  const std::string_view placeholder =
      place.site_url.empty() && !page.picker.css.empty()
          ? "<noscript><p class=\"note\">Replace <code>SITE/</code> with the address of this index's front "
            "page.</p></noscript>\n"
          : "";
  return fmt::format(
      "{}<header>\n{}</header>\n<main>\n{}{}</main>\n<footer>Made by wheelhouse. A published file never "
      "changes, so lock files keep working.</footer>\n<script>\n{}</script>\n{}",
      begin_html_page(page.title, style), page.header,
      section("install", "Install", page.picker.html + std::string(placeholder)), page.sections,
      site_assets().at("site.js"), kEndOfHtmlPage);
}

/// Counts wheels, each once however many trees list it.
class Tally {
 public:
  void add(const ShownPackage& package) {
    std::set<std::string_view> hashes;
    for (const ShownWheel& wheel : package.wheels) {
      hashes.insert(wheel.listed->sha256);
      latest_ = std::max<std::string_view>(latest_, wheel.listed->upload_time);
    }
    count_ += hashes.size();
  }

  std::string html() const {
    return count_of(count_, "wheel") +
           (latest_.empty() ? "" : ", last published " + escape_html(latest_.substr(0, 10)));
  }

 private:
  size_t count_ = 0;
  std::string_view latest_;
};

std::string landing_header(size_t packages, std::string_view wheels) {
  return fmt::format(
      "<h1>{}</h1>\n<p>Prebuilt packages for pip and uv, with nothing to compile.</p>\n<p "
      "class=\"tally\">{}, {}</p>\n",
      kTitle, count_of(packages, "package"), wheels);
}

std::string packages_section(std::string_view items) {
  return section("packages", "Packages", fmt::format("<ul class=\"packages\">\n{}</ul>\n", items));
}

std::string trees_section(const SiteContents& contents, const PagePlace& place) {
  const auto item = [&](const std::string& path, const std::string& title) {
    return fmt::format("<li><a href=\"{0}/\"><code>{1}{0}/</code></a> <small>{2}</small></li>\n",
                       escape_html(path), render_site_url(place), escape_html(title));
  };
  const bool has_stacks = contents.default_stack != Stack();
  std::string items = item(std::string(kSimpleFolder),
                           has_stacks ? "Default: " + title_of(contents.default_stack) : "All wheels");
  std::set<Stack> seen{Stack()};
  for (const UserEnvironment& environment : contents.environments) {
    if (seen.insert(environment.stack).second) {
      items += item(tree_path(environment.stack), title_of(environment.stack));
    }
  }
  return section(
      "indexes", "Index URLs",
      fmt::format("<ul class=\"trees\">\n{}</ul>\n<p class=\"note\">Not sure what fits your machine? "
                  "<code>wheelhouse doctor --index \"{}\"</code> finds out.</p>\n",
                  items, render_site_url(place)));
}

Picker picker_without_packages(const SiteContents& contents, const PagePlace& place) {
  Picker picker = render_picker(contents, {}, place);
  picker.html +=
      "<p class=\"note\">Put a name from <a href=\"#packages\">the list below</a> for <code>PACKAGE</code>, "
      "with its version: pip takes the highest on any index.</p>\n";
  return picker;
}

}  // namespace

std::string render_landing_page(const SiteContents& contents, const Coverage& coverage,
                                const std::string& site_url) {
  const PagePlace place{"", site_url};
  Tally tally;
  std::string items;
  for (const ShownPackage& package : contents.packages) {
    tally.add(package);
    const auto newest =
        std::ranges::find_if(package.wheels, [](const auto& it) { return !it.listed->yanked; });
    items += fmt::format(
        "<li><a href=\"{0}\">{1}</a> <small>{2}</small></li>\n", package_page_path(package.name),
        package.name,
        newest == package.wheels.end() ? "yanked" : split(newest->name.version.text(), '+').front());
  }
  const size_t count = contents.packages.size();
  const bool all_fit =
      count <= kMostPackagesInPicker && count * contents.environments.size() <= kMostWheelsInPicker;
  Picker picker{.html = std::string(kNothingToInstall)};
  if (count > 0) {
    picker = all_fit ? render_picker(contents, contents.packages, place)
                     : picker_without_packages(contents, place);
  }
  return render(
      {.title = std::string(kTitle),
       .header = landing_header(count, tally.html()),
       .picker = picker,
       .sections = (coverage.empty() ? "" : section("coverage", "Coverage", render_coverage_grid(coverage))) +
                   (count == 0 ? "" : packages_section(items)) + trees_section(contents, place)},
      place);
}

std::string render_brief_landing_page(const std::vector<Project>& projects, const std::string& site_url) {
  const PagePlace place{"", site_url};
  size_t wheels = 0;
  std::string items;
  for (const Project& project : projects) {
    wheels += project.wheels.size();
    items += fmt::format("<li><a href=\"{0}/{1}/\">{1}</a></li>\n", kSimpleFolder, project.name);
  }
  const SiteContents nothing_known({}, {});
  return render({.title = std::string(kTitle),
                 .header = landing_header(projects.size(), count_of(wheels, "wheel")),
                 .picker = picker_without_packages(nothing_known, place),
                 .sections = packages_section(items) + trees_section(nothing_known, place)},
                place);
}

std::string render_package_page(const SiteContents& contents, const ShownPackage& package,
                                const std::string& site_url) {
  const PagePlace place{"../../", site_url};
  Tally tally;
  tally.add(package);
  return render(
      {.title = fmt::format("{} - {}", package.name, kTitle),
       .header = fmt::format("<nav><a href=\"{}\">{}</a></nav>\n<h1>{}</h1>\n<p class=\"tally\">{}</p>\n",
                             place.to_site + std::string(kHtmlPage), kTitle, package.name, tally.html()),
       .picker = render_picker(contents, {&package, 1}, place),
       .sections = section("wheels", "All wheels", render_wheel_list(package, place.to_site))},
      place);
}

}  // namespace wheelhouse
