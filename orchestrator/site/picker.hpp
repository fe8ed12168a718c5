#pragma once

#include <span>
#include <string>

#include "site/site_contents.hpp"

namespace wheelhouse {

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

constexpr std::string_view kNothingToInstall = "<p class=\"absent\">There is nothing to install.</p>\n";

/// Offers these packages of the site. With none, the commands say PACKAGE.
Picker render_picker(const SiteContents& contents, std::span<const ShownPackage> packages,
                     const PagePlace& place);

/// HTML for the site's address.
std::string render_site_url(const PagePlace& place);

}  // namespace wheelhouse
