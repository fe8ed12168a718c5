#include "site/site.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>

#include "index/layout.hpp"
#include "index/markup.hpp"
#include "index/simple_pages.hpp"
#include "index/site_files.hpp"
#include "index/site_summary.hpp"
#include "index/staged_tree.hpp"
#include "os/file_lock.hpp"
#include "os/files.hpp"
#include "os/lease.hpp"
#include "os/parallel.hpp"
#include "os/temporary_folder.hpp"
#include "site/pages.hpp"

namespace wheelhouse {
namespace {

// A page for each package would add a third to the time of a folder that is this large.
constexpr size_t kLargestFolderWithDetails = 2000;

void put_page(StagedTree& tree, const std::string& folder, const SimplePage& page) {
  tree.put(std::string(folder).append(kHtmlPage), page.html);
  tree.put(std::string(folder).append(kJsonPage), page.json);
}

void put_pages(StagedTree& tree, std::string_view path, const std::vector<Project>& projects) {
  std::string to_site = "../../";
  for (auto depth = std::ranges::count(path, '/'); depth > 0; --depth) {
    to_site += "../";
  }
  parallel_for(projects.size(), [&](size_t index) {
    put_page(tree, projects[index].name + "/", render_project(projects[index], to_site));
  });
  put_page(tree, "", render_project_list(projects));
}

std::vector<fs::path> subfolders(const fs::path& folder, std::string_view prefix) {
  std::vector<fs::path> found = list_folder(folder);
  std::erase_if(found, [&](const fs::path& path) {
    return !path.filename().native().starts_with(prefix) || !fs::is_directory(fs::symlink_status(path));
  });
  return found;
}

/// Takes away the pages of stacks that the listing does not have.
void remove_unlisted_trees(const Listing& listing, const fs::path& site, const fs::path& staging) {
  for (const fs::path& cuda : subfolders(site, "cu")) {
    for (const fs::path& torch : subfolders(cuda, "torch")) {
      const fs::path tree = torch / kSimpleFolder;
      const auto is_this = [&](const auto& listed) { return site / tree_path(listed.first) == tree; };
      if (std::ranges::any_of(listing.trees, is_this) || !fs::is_directory(fs::symlink_status(tree))) {
        continue;
      }
      StagedTree(tree, staging).commit();
      remove_tree(staging);
      for (const fs::path& folder_if_empty : {tree, torch, cuda}) {
        rmdir(folder_if_empty.c_str());
      }
    }
  }
}

/// Returns the landing page, which leads to them.
std::string put_package_pages(StagedTree& details, const Listing& listing, const std::string& url,
                              const Coverage& coverage) {
  const SiteContents contents(listing, coverage);
  parallel_for(contents.packages.size(), [&](size_t index) {
    const ShownPackage& package = contents.packages[index];
    details.put(fmt::format("{}/{}", package.name, kHtmlPage), render_package_page(contents, package, url));
  });
  return render_landing_page(contents, coverage, url);
}

/// Returns the names of those that change.
std::vector<std::string_view> stage_root_pages(const Listing& listing, const std::string& landing_page,
                                               const fs::path& site, const fs::path& staging) {
  std::vector<std::string_view> changed;
  const auto stage = [&](std::string_view name, const std::string& text) {
    if (page_needs_writing(site / name, text)) {
      write_file(staging / name, text);
      changed.push_back(name);
    }
  };
  stage(kHtmlPage, landing_page);
  if (listing.default_stack) {
    stage(kSummaryFile, render_site_summary(listing));
  }
  return changed;
}

void remove_own_summary(const fs::path& site) {
  if (const auto summary = read_file_if_present(site / kSummaryFile); summary && is_own_page(*summary)) {
    remove_tree(site / kSummaryFile);
  }
}

void replace_site(const Listing& listing, const std::string& url, const Coverage& coverage, SiteParts parts,
                  const fs::path& site, const fs::path& staging) {
  // Everything that can be refused comes before the first page changes.
  std::deque<StagedTree> trees;
  const auto stage = [&](std::string_view path) -> StagedTree& {
    return trees.emplace_back(site / path, staging / std::to_string(trees.size()));
  };
  for (const auto& [stack, wheels] : listing.trees) {
    put_pages(stage(tree_path(stack)), tree_path(stack), group_by_project(wheels));
  }
  const std::vector<Project> projects = group_by_project(listing.default_tree);
  put_pages(stage(kSimpleFolder), kSimpleFolder, projects);
  StagedTree details(site / kDetailsFolder, staging / kDetailsFolder);
  const bool has_details = listing.default_stack || listing.default_tree.size() <= kLargestFolderWithDetails;
  const std::string landing_page = has_details ? put_package_pages(details, listing, url, coverage)
                                               : render_brief_landing_page(projects, url);
  const std::vector<std::string_view> changed = stage_root_pages(listing, landing_page, site, staging);

  // Whatever is linked to arrives before the link.
  if (parts == SiteParts::all) {
    add_site_files(listing, site, staging / kFilesFolder);
  }
  for (StagedTree& tree : trees) {
    tree.commit();
  }
  // details/ and the landing page link to each other, so a new site first gets one that needs no details/.
  if (has_details && !fs::exists(site / kHtmlPage)) {
    write_file(staging / "brief", render_brief_landing_page(projects, url));
    move_file(staging / "brief", site / kHtmlPage);
  }
  details.commit();
  for (const std::string_view name : changed) {
    move_file(staging / name, site / name);
  }
  if (!listing.default_stack) {
    remove_own_summary(site);
  }
  remove_unlisted_trees(listing, site, staging / "unlisted");
}

}  // namespace

void write_site(const Listing& listing, const fs::path& folder, const std::string& url,
                const Coverage& coverage, SiteParts parts) {
  const fs::path work = folder / kWorkFolder;
  const fs::path lock_file = work / "lock";
  const FileLock lock(lock_file, display_path(folder));
  for (const fs::path& left_by_a_killed_run : list_folder(work)) {
    if (left_by_a_killed_run != lock_file && !Lease::is_lease(left_by_a_killed_run)) {
      remove_tree(left_by_a_killed_run);
    }
  }
  const TemporaryFolder staging(work);
  try {
    replace_site(listing, url, coverage, parts, folder, staging.path());
  } catch (const fs::filesystem_error& error) {
    throw Error("cannot update the site {}: {}: {}", display_path(folder), display_path(error.path1()),
                error.code().message());
  }
}

}  // namespace wheelhouse
