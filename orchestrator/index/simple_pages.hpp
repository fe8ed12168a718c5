#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "index/listing.hpp"

namespace wheelhouse {

/// A package's wheels in one tree. It points into a Listing.
struct Project {
  /// Normalised.
  std::string name;
  std::vector<const ListedWheel*> wheels;
};

/// Sorted by name.
std::vector<Project> group_by_project(const std::vector<ListedWheel>& wheels);

/// The wheel's address, from a page that `to_site` leads up from.
std::string url_of(const ListedWheel& wheel, std::string_view to_site);

/// One page of the simple repository API, in both its forms. They are one line per link with no layout, and
/// are appended without a template, which would take several times as long for a large index.
struct SimplePage {
  std::string html;
  std::string json;
};

SimplePage render_project_list(const std::vector<Project>& projects);
/// `to_site` leads from the page's folder up to the site's, such as "../../".
SimplePage render_project(const Project& project, std::string_view to_site);

}  // namespace wheelhouse
