#include "cli/store_option.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "store/duplicates.hpp"
#include "store/publisher.hpp"

namespace wheelhouse {
namespace {

std::vector<std::string> releases_holding(const Catalog& catalog, const fs::path& wheel,
                                          const std::string& store_name) {
  const std::string name = wheel.filename();
  const std::string named_tag = wheel.parent_path().filename();
  const bool is_tag_named = catalog.find_release(named_tag) != nullptr;
  std::vector<std::string> tags;
  std::vector<std::string> others;
  for (const StoredRelease& release : catalog.releases()) {
    for (const Asset& asset : release.assets) {
      if (asset.name.ends_with(".whl") && (!is_tag_named || release.tag == named_tag)) {
        asset.name == name ? tags.push_back(release.tag) : others.push_back(asset.name);
      }
    }
  }
  if (tags.empty()) {
    const auto near = closest_match(name, others);
    throw Error("{} has no wheel {}{}", store_name, wheel.string(),
                near ? "; did you mean " + *near + "?" : "");
  }
  return tags;
}

Action declare_yank(Options& options) {
  const auto& wheel =
      options.text("wheel", "WHEEL", "A published wheel's file name, or TAG/NAME, or its URL");
  options.require("wheel");
  const auto& reason = options.text("--reason", "TEXT", "Why; installers show it");
  const auto& undo = options.flag("--undo", "Take a yank back");
  const auto& store_option = declare_store(options);
  options.example(R"(demo-0.1-cp312-cp312-linux_x86_64.whl --reason "wrong results on H100")",
                  "Keep new installs away from a wheel");

  return [&](const GlobalOptions& global) {
    if (undo != reason.empty()) {
      throw UsageError("give either --reason TEXT or --undo");
    }
    const std::unique_ptr<Store> store = store_option.open(global);
    store->require_existing();
    const TemporaryFolder scratch;
    Publisher publisher(*store, scratch / "note");
    const fs::path given = percent_decode(split_once(wheel, "#").first);
    std::set<std::pair<std::string, std::string>> places;
    for (const std::string& tag : releases_holding(publisher.catalog(), given, store->name())) {
      places.merge(with_retagged_copies(publisher.catalog(), tag, given.filename()));
    }
    for (const auto& [tag, name] : places) {
      publisher.set_yanked(tag, name, undo ? std::nullopt : std::optional(reason));
      print_result("{} {}/{}", undo ? "restored" : "yanked", tag, name);
    }
    note("installers see it once `wheelhouse up` or `wheelhouse index --out DIR` has run");
    return 0;
  };
}

const Registration kYank(130, "yank", declare_yank, "Withdraw a published wheel without deleting it");

}  // namespace
}  // namespace wheelhouse
