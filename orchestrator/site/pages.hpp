#pragma once

#include <span>
#include <string>
#include <string_view>
#include "index/simple_pages.hpp"
#include "site/site_contents.hpp"

namespace wheelhouse {

// The pages for people. `site_url` is as in PagePlace.

/// The page at the site's root: the picker, the coverage grid and the packages.
std::string render_landing_page(const SiteContents& contents, const Coverage& coverage,
                                const std::string& site_url);

/// The landing page of a site that has no details/, where each package leads to its simple page.
std::string render_brief_landing_page(const std::vector<Project>& projects, const std::string& site_url);

/// details/<package>/: a picker for that package, and all its wheels.
std::string render_package_page(const SiteContents& contents, const ShownPackage& package,
                                const std::string& site_url);

/// Where a page stands.
struct PagePlace {
  /// Leads from the page's folder up to the site's.
  std::string to_site;
  /// The site's address, with a slash at its end. Empty if only the browser knows it.
  std::string site_url;
};

/// A form that needs no script: it holds the commands for every choice, and `css` shows the chosen ones.
struct Picker {
  std::string css;
  std::string html;
};

/// Offers these packages of the site. With none, the commands say PACKAGE. Empty if nothing installs.
Picker render_picker(const SiteContents& contents, std::span<const ShownPackage> packages,
                     const PagePlace& place);

/// HTML for the site's address.
std::string render_site_url(const PagePlace& place);

/// HTML for a wheel's name, as a link to it, and all that is known of it. `to_site` is as for `url_of`.
std::string render_wheel_card(const ListedWheel& wheel, std::string_view to_site,
                              const std::string& trees = "");

/// HTML for each of the package's wheels once, with the trees that list it and why any of them yanks it.
std::string render_wheel_list(const ShownPackage& package, std::string_view to_site);

/// The id of a wheel in that list.
std::string wheel_anchor(std::string_view sha256);

}  // namespace wheelhouse
