#include "doctor/index_reader.hpp"

#include <set>

#include "doctor/needs.hpp"
#include "index/layout.hpp"
#include "index/site_address.hpp"
#include "index/site_summary.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"
#include "source/project_page.hpp"

namespace wheelhouse {
namespace {

struct Address : SiteAddress {
  /// That of the tree which was named, if any.
  std::optional<Stack> stack;
};

Address parse_address(const std::string& location) {
  const SiteAddress address = SiteAddress::parse(location);
  if (const auto folder = local_path(address.given); folder && !fs::is_directory(*folder)) {
    throw Error("--index {} is neither a folder nor an http or https URL", location);
  }
  std::string_view tree = std::string_view(address.given).substr(address.root.size());
  return {address, take_stack(tree)};
}

std::optional<std::string> read_page(const std::string& url, const char* type = "text/html") {
  HttpResponse response = read_index_page(url, type);
  return response.succeeded() ? std::optional(std::move(response.body)) : std::nullopt;
}

std::string tree_url(const Address& address, const Stack& stack) {
  return address.root + tree_path(stack) + "/";
}

std::vector<IndexTree> trees_of_summary(const Address& address, const std::string& text) {
  Listing listing = parse_site_summary(text, without_credentials(address.root).append(kSummaryFile));
  std::vector<IndexTree> trees;
  trees.reserve(listing.trees.size());
  for (auto& [stack, wheels] : listing.trees) {
    for (ListedWheel& wheel : wheels) {
      wheel.url = contains(wheel.url, "://") ? wheel.url : address.root + wheel.url;
    }
    trees.push_back({tree_url(address, stack), stack,
                     stack == (address.stack ? address.stack : listing.default_stack), std::move(wheels)});
  }
  return trees;
}

std::vector<std::string> projects_on(const std::string& url, const std::string& page) {
  std::vector<std::string> projects;
  for (const ProjectFile& link : links_on(url, page)) {
    if (const auto folders = split_words(link.link, "/");
        !folders.empty() && is_valid_package_name(folders.back())) {
      projects.push_back(normalize_package_name(folders.back()));
    }
  }
  return projects;
}

std::optional<IndexTree> read_tree(const std::string& url, const std::vector<std::string>& packages) {
  const auto list = read_page(url);
  if (!list) {
    return std::nullopt;
  }
  // Another tool's site may name the stack of simple/ in its title.
  std::string_view title = split_once(split_once(*list, "<title>").second, "<").first;
  IndexTree tree{.url = url, .stack = take_stack(title)};
  for (const std::string& project : packages.empty() ? projects_on(url, *list) : packages) {
    const std::string page = fmt::format("{}{}/", url, project);
    for (const ProjectFile& file : links_on(page, read_page(page).value_or(""))) {
      if (WheelName::try_parse(file.name)) {
        tree.wheels.push_back({.file_name = file.name,
                               .sha256 = file.sha256,
                               .requires_python = file.requires_python,
                               .yanked = file.yanked ? std::optional<std::string>("") : std::nullopt,
                               .url = resolve_url(page, file.link)});
      }
    }
  }
  return tree;
}

std::set<Stack> stacks_on_landing_page(const Address& address) {
  const std::string page = read_page(address.root).value_or("");
  std::set<Stack> stacks;
  std::string_view rest = page;
  while (const auto stack = take_stack(rest)) {
    stacks.insert(*stack);
  }
  return stacks;
}

std::vector<IndexTree> trees_of_pages(const Address& address, const std::vector<std::string>& packages) {
  const std::optional<IndexTree> simple =
      read_tree(fmt::format("{}{}/", address.root, kSimpleFolder), packages);
  const std::optional<Stack> preferred = address.stack || !simple ? address.stack : simple->stack;
  std::set<Stack> stacks = stacks_on_landing_page(address);
  if (preferred) {
    stacks.insert(*preferred);
  }
  std::vector<IndexTree> trees;
  for (const Stack& stack : stacks) {
    if (const auto tree = read_tree(tree_url(address, stack), packages)) {
      trees.push_back({tree->url, stack, stack == preferred, tree->wheels});
    }
  }
  // An index need not call its one tree simple/.
  if (const auto only = simple || !trees.empty() ? simple : read_tree(address.given, packages);
      only && trees.empty()) {
    trees.push_back(*only);
  }
  return trees;
}

}  // namespace

IndexContents read_index(const std::string& location, const std::vector<std::string>& packages) {
  const Address address = parse_address(location);
  const auto summary = read_page(address.root + std::string(kSummaryFile), "application/json");
  IndexContents contents{summary ? trees_of_summary(address, *summary) : trees_of_pages(address, packages),
                         summary.has_value()};
  if (contents.trees.empty()) {
    throw Error(
        "there is no package index at {}; name a site or one of its simple/ trees, as `wheelhouse index` "
        "writes them",
        without_credentials(location));
  }
  return contents;
}

}  // namespace wheelhouse
