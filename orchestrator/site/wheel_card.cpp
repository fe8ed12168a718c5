#include "site/wheel_card.hpp"

#include <algorithm>
#include <array>

#include "index/markup.hpp"
#include "index/simple_pages.hpp"
#include "os/text.hpp"
#include "wheel/gpu_code.hpp"

namespace wheelhouse {
namespace {

struct KnownGpu {
  const char* name = nullptr;
  GpuArch capability;
};

constexpr std::array<KnownGpu, 12> kKnownGpus{{{"V100", {7, 0}},
                                               {"T4", {7, 5}},
                                               {"A100", {8, 0}},
                                               {"A10", {8, 6}},
                                               {"L40S", {8, 9}},
                                               {"H100", {9, 0}},
                                               {"H200", {9, 0}},
                                               {"B200", {10, 0}},
                                               {"B300", {10, 3}},
                                               {"Jetson Thor", {11, 0}},
                                               {"RTX 5090", {12, 0}},
                                               {"DGX Spark", {12, 1}}}};

/// Empty if the list cannot be read, which the card then shows as it stands.
std::vector<GpuRequest> read_archs(const std::vector<std::string>& archs) try {
  return parse_gpu_list(join(archs, ";"));
} catch (const Error&) {
  return {};
}

std::string describe_gpus(const WheelOrigin& origin) {
  if (origin.gpu_archs.empty() && origin.ptx_archs.empty()) {
    return "no GPU code";
  }
  const std::vector<GpuRequest> cubins = read_archs(origin.gpu_archs);
  const std::vector<GpuRequest> ptx = read_archs(origin.ptx_archs);
  std::vector<std::string> names;
  for (const KnownGpu& gpu : kKnownGpus) {
    const auto runs = [&](GpuCodeKind kind, const std::vector<GpuRequest>& archs) {
      return std::ranges::any_of(
          archs, [&](const GpuRequest& it) { return GpuCode{kind, it.arch}.runs_on(gpu.capability); });
    };
    if (runs(GpuCodeKind::cubin, cubins)) {
      names.emplace_back(gpu.name);
    } else if (runs(GpuCodeKind::ptx, ptx)) {
      names.push_back(fmt::format("{} (PTX)", gpu.name));
    }
  }
  std::vector<std::string> archs = origin.gpu_archs;
  for (const std::string& arch : origin.ptx_archs) {
    archs.push_back("PTX " + arch);
  }
  return fmt::format("{} <small>{}</small>", join(names, ", "), escape_html(join(archs, ", ")));
}

std::string describe_size(uint64_t bytes) {
  if (bytes < 1000) {
    return count_of(bytes, "byte");
  }
  double size = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGT";
  for (; size >= 999.95 && prefixes.size() > 1; prefixes.remove_prefix(1)) {
    size /= 1000;
  }
  return fmt::format("{:.1f} {}B", size, prefixes.front());
}

std::string fact(std::string_view name, std::string_view html, std::string_view attributes = "") {
  return fmt::format("<div{}><dt>{}</dt><dd>{}</dd></div>", attributes, name, html);
}

constexpr std::string_view kWide = R"( class="wide")";

std::string facts_of_build(const WheelOrigin& origin) {
  if (!origin.audited) {
    return fact("Source", escape_html(origin.ref)) + fact("GPUs", "unknown: it was never audited");
  }
  std::string source = escape_html(origin.ref);
  if (!origin.commit.empty()) {
    source += fmt::format(R"( <code title="{}">{}</code>)", escape_html(origin.commit),
                          escape_html(origin.commit.substr(0, 12)));
  }
  std::vector<std::string> built_with;
  for (const auto& [name, version] : {std::pair("CUDA ", origin.cuda), std::pair("torch ", origin.torch)}) {
    if (!version.empty()) {
      built_with.push_back(name + version);
    }
  }
  if (!origin.cxx11_abi.value_or(true)) {
    built_with.emplace_back("pre-C++11 ABI");
  }
  return fact("glibc", origin.glibc.empty() ? "any" : escape_html(origin.glibc) + " or newer") +
         fact("Source", source) +
         fact("Built for", built_with.empty() ? "any CUDA and torch" : escape_html(join(built_with, ", "))) +
         fact("GPUs", describe_gpus(origin));
}

std::string link_to(const ListedWheel& wheel, std::string_view to_site) {
  const std::string name = escape_html(wheel.file_name);
  // Any other scheme could run a script.
  const bool is_safe =
      wheel.url.empty() || wheel.url.starts_with("https://") || wheel.url.starts_with("http://");
  return is_safe ? fmt::format(R"(<a href="{}">{}</a>)", escape_html(url_of(wheel, to_site)), name) : name;
}

std::string render_card(const ListedWheel& wheel, std::string_view to_site, std::string_view further_facts) {
  const std::string time = escape_html(wheel.upload_time);
  const std::string date = escape_html(wheel.upload_time.substr(0, 10));
  return fmt::format(
      "<h3>{}</h3><dl>{}{}{}{}{}</dl>", link_to(wheel, to_site), fact("Size", describe_size(wheel.size)),
      fact("Published", fmt::format(R"(<time datetime="{}">{}</time>)", time, date)),
      wheel.origin ? facts_of_build(*wheel.origin) : "", further_facts,
      fact("sha256", fmt::format(R"(<code class="hash">{}</code>)", escape_html(wheel.sha256)), kWide));
}

/// Takes one wheel, as each of its trees lists it.
std::string render_list_entry(const std::vector<const ShownWheel*>& listings, std::string_view to_site) {
  std::vector<std::string> trees;
  std::map<std::string, std::vector<std::string>> trees_by_reason;
  for (const ShownWheel* wheel : listings) {
    trees.push_back(wheel->stack.path());
    if (const auto& reason = wheel->listed->yanked) {
      trees_by_reason[*reason].push_back(trees.back());
    }
  }
  std::string yanks;
  for (const auto& [reason, its_trees] : trees_by_reason) {
    yanks += fmt::format(R"(<p class="reason"><b class="yanked">yanked{}</b> <bdi>{}</bdi></p>)",
                         its_trees == trees ? "" : escape_html(" in " + join(its_trees, ", ")),
                         escape_html(reason));
  }
  const ShownWheel& wheel = *listings.front();
  const std::string listed = wheel.stack == Stack() ? "" : fact("Listed in", escape_html(join(trees, ", ")));
  return fmt::format("<article class=\"wheel\" id=\"{}\">{}{}</article>\n",
                     wheel_anchor(wheel.listed->sha256), yanks, render_card(*wheel.listed, to_site, listed));
}

}  // namespace

std::string render_wheel_card(const ShownWheel& wheel, std::string_view to_site) {
  return render_card(*wheel.listed, to_site, "");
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
  std::string html;
  for (const auto& listings : entries) {
    html += render_list_entry(listings, to_site);
  }
  return html;
}

std::string wheel_anchor(std::string_view sha256) { return "wheel-" + percent_encode(sha256.substr(0, 12)); }

}  // namespace wheelhouse
