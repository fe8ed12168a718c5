#pragma once

#include <string>

#include "index/simple_pages.hpp"
#include "os/embedded_files.hpp"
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

/// The files of site/assets/.
const EmbeddedFiles& site_assets();

}  // namespace wheelhouse
