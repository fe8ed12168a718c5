#include "site/pages.hpp"

#include <algorithm>
#include <array>

#include "index/simple_pages.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"
#include "site/page_templates.hpp"
#include "wheel/gpu_code.hpp"
#include "wheel/known_gpus.hpp"

namespace wheelhouse {
namespace {

/// Empty if the list cannot be read, which the card then shows as it stands.
GpuList read_archs(const std::vector<std::string>& archs) try {
  return parse_gpu_list(join(archs, ";"));
} catch (const Error&) {
  return {};
}

std::string describe_gpus(const WheelOrigin& origin) {
  if (origin.gpu_archs.empty() && origin.ptx_archs.empty()) {
    return "no GPU code";
  }
  const GpuList cubins = read_archs(origin.gpu_archs);
  const GpuList ptx = read_archs(origin.ptx_archs);
  std::vector<std::string> names;
  for (const KnownGpu& gpu : kKnownGpus) {
    const auto runs = [&](GpuCodeKind kind, const GpuList& archs) {
      return std::ranges::any_of(
          archs, [&](const GpuRequest& it) { return GpuCode{kind, it.arch}.runs_on(gpu.capability); });
    };
    if (runs(GpuCodeKind::cubin, cubins)) {
      names.emplace_back(gpu.name);
    } else if (runs(GpuCodeKind::ptx, ptx)) {
      names.push_back(fmt::format("{} (PTX)", gpu.name));
    }
  }
  return join(names, ", ");
}

void add_build_facts(View& card, const WheelOrigin& origin) {
  card["ref"] = origin.ref;
  card["gpus"] = origin.audited ? describe_gpus(origin) : "unknown: it was never audited";
  if (!origin.audited) {
    return;
  }
  std::vector<std::string> archs = origin.gpu_archs;
  std::ranges::transform(origin.ptx_archs, std::back_inserter(archs),
                         [](const auto& arch) { return "PTX " + arch; });
  std::vector<std::string> built_with;
  for (const auto& [name, version] : {std::pair("CUDA ", origin.cuda), std::pair("torch ", origin.torch)}) {
    if (!version.empty()) {
      built_with.push_back(name + version);
    }
  }
  if (!origin.cxx11_abi.value_or(true)) {
    built_with.emplace_back("pre-C++11 ABI");
  }
  card["archs"] = if_any(join(archs, ", "));
  card["stack"] = built_with.empty() ? "any CUDA and torch" : join(built_with, ", ");
  card["glibc"] = origin.glibc.empty() ? "any" : origin.glibc + " or newer";
  card["host"] = if_any(describe_host_needs(origin.host));
  card["commit"] = if_any(origin.commit);
  card["short_commit"] = origin.commit.substr(0, 12);
}

/// Takes one wheel, as each of its trees lists it.
View list_entry_of(const std::vector<const ShownWheel*>& listings, std::string_view to_site) {
  std::vector<std::string> trees;
  std::map<std::string, std::vector<std::string>> trees_by_reason;
  for (const ShownWheel* wheel : listings) {
    trees.push_back(wheel->stack.path());
    if (const auto& reason = wheel->listed->yanked) {
      trees_by_reason[*reason].push_back(trees.back());
    }
  }
  ViewList yanks;
  for (const auto& [reason, its_trees] : trees_by_reason) {
    yanks.emplace_back(
        View{{"reason", reason}, {"trees", if_any(its_trees == trees ? "" : join(its_trees, ", "))}});
  }
  const ShownWheel& wheel = *listings.front();
  return {
      {"anchor", wheel_anchor(wheel.listed->sha256)},
      {"yanks", yanks},
      {"card", render_wheel_card(*wheel.listed, to_site, wheel.stack == Stack() ? "" : join(trees, ", "))}};
}

}  // namespace

std::string render_wheel_card(const ListedWheel& wheel, std::string_view to_site, const std::string& trees) {
  // Any other scheme could run a script.
  const bool is_safe =
      wheel.url.empty() || wheel.url.starts_with("https://") || wheel.url.starts_with("http://");
  View card{{"name", wheel.file_name},
            {"url", if_any(is_safe ? url_of(wheel, to_site) : "")},
            {"size", format_size(wheel.size)},
            {"time", wheel.upload_time},
            {"date", wheel.upload_time.substr(0, 10)},
            {"trees", if_any(trees)},
            {"sha256", wheel.sha256}};
  if (wheel.origin) {
    add_build_facts(card, *wheel.origin);
  }
  return render_html("card.html", card);
}

std::string render_wheel_list(const ShownPackage& package, std::string_view to_site) {
  std::map<std::pair<std::string_view, std::string_view>, size_t> places;
  std::vector<std::vector<const ShownWheel*>> entries;
  for (const ShownWheel& wheel : package.wheels) {
    const size_t place =
        places.try_emplace({wheel.listed->file_name, wheel.listed->sha256}, places.size()).first->second;
    entries.resize(places.size());
    entries[place].push_back(&wheel);
  }
  ViewList wheels(entries.size());
  std::ranges::transform(entries, wheels.begin(),
                         [&](const auto& listings) { return list_entry_of(listings, to_site); });
  return render_html("wheels.html", {{"wheels", wheels}});
}

std::string wheel_anchor(std::string_view sha256) { return "wheel-" + percent_encode(sha256.substr(0, 12)); }

}  // namespace wheelhouse
