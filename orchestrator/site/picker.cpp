#include "site/pages.hpp"

#include <algorithm>
#include <array>

#include "index/layout.hpp"
#include "site/install_line.hpp"
#include "site/page_templates.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

struct Axis {
  const char* name;
  const char* label;
};

constexpr std::array<Axis, 4> kAxes{
    {{"cuda", "CUDA"}, {"torch", "torch"}, {"python", "Python"}, {"cpu", "CPU"}}};

std::array<std::string, kAxes.size()> values_on_axes(const UserEnvironment& environment) {
  return {environment.stack.cuda, environment.stack.torch, environment.python.text(),
          environment.arch.text()};
}

std::string describe(const UserEnvironment& environment) {
  const auto values = values_on_axes(environment);
  std::vector<std::string> parts;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    if (!values.at(axis).empty()) {
      parts.push_back(fmt::format("{} {}", kAxes.at(axis).label, values.at(axis)));
    }
  }
  return parts.empty() ? "any machine" : join(parts, ", ");
}

/// `checked` is an index of `labels`.
View group_of(const char* type, const char* name, const char* legend, const std::vector<std::string>& labels,
              ptrdiff_t checked) {
  ViewList inputs;
  for (const std::string& label : labels) {
    inputs.emplace_back(View{{"number", std::to_string(inputs.size())},
                             {"label", label},
                             {"is_checked", std::ssize(inputs) == checked}});
  }
  return {{"type", type}, {"name", name}, {"legend", legend}, {"inputs", inputs}};
}

/// What one environment gets of each package, or null.
struct Offer {
  UserEnvironment environment;
  std::vector<const ShownWheel*> wheels;

  auto count() const {
    return std::ranges::count_if(wheels, [](const auto* wheel) { return wheel != nullptr; });
  }
};

/// Empty if the wheel does not depend on torch.
std::string torch_of(const ShownWheel& wheel) {
  const auto& origin = wheel.listed->origin;
  if (origin && origin->audited) {
    return origin->torch;
  }
  return wheel.name.fits_any_platform() ? "" : wheel.stack.torch;
}

/// What depends on which packages are ticked.
View packages_of(const Offer& offer, std::span<const ShownPackage> packages, const PagePlace& place) {
  if (packages.empty()) {
    return {{"pins", View{{"name", "PACKAGE"}, {"pin", "PACKAGE"}}}};
  }
  ViewList pins;
  ViewList cards;
  std::string ticks = "if";
  std::string torch_ticks = "if";
  std::string torch;
  for (size_t number = 0; number < packages.size(); ++number) {
    const std::string tick = fmt::format(" p{}", number);
    const std::string& name = packages[number].name;
    cards.emplace_back(View{{"tick", "if" + tick}, {"name", name}});
    if (const ShownWheel* wheel = offer.wheels[number]) {
      pins.push_back(cards.back());
      pins.back()["pin"] = shell_word(fmt::format("{}=={}", name, wheel->name.version));
      cards.back()["card"] = render_wheel_card(*wheel->listed, place.to_site);
      ticks += tick;
      if (const std::string own = torch_of(*wheel); !own.empty()) {
        torch = torch.empty() || torch == own ? own : offer.environment.stack.torch;
        torch_ticks += tick;
      }
    }
  }
  return {{"pins", pins},
          {"cards", cards},
          {"ticks", ticks},
          {"torch_ticks", torch_ticks},
          {"torch", if_any(torch.empty() ? "" : torch_pin(torch))}};
}

std::string render_panel(size_t number, const Offer& offer, std::span<const ShownPackage> packages,
                         const PagePlace& place) {
  const auto& [stack, python, arch] = offer.environment;
  View panel = packages_of(offer, packages, place);
  panel.insert({{"number", std::to_string(number)},
                {"title", describe(offer.environment)},
                {"python", python.empty() ? "3" : python.text()},
                {"site", render_site_url(place)},
                {"tree", stack == Stack() ? std::string(kSimpleFolder) : tree_path(stack)},
                {"trust", trust_option(place.site_url)},
                {"cuda", stack.cuda},
                {"cuda_label", cuda_label(stack.cuda)}});
  return render_html("panel.html", panel);
}

std::vector<Offer> offers_of(const SiteContents& contents, std::span<const ShownPackage> packages) {
  std::vector<Offer> offers;
  for (const UserEnvironment& environment : contents.environments) {
    const auto best = [&](const ShownPackage& package) { return package.best_for(environment); };
    Offer offer{environment, collect(packages, best)};
    if (packages.empty() ? contents.packages.empty() || std::ranges::any_of(contents.packages, best)
                         : offer.count() > 0) {
      offers.push_back(std::move(offer));
    }
  }
  return offers;
}

/// Adds the axis's inputs, and to each offer's selector the one that it needs.
void add_axis(ViewList& groups, size_t axis, const std::vector<Offer>& offers, const Offer& first,
              std::vector<std::string>& selectors) {
  const auto value_of = [&](const Offer& offer) { return values_on_axes(offer.environment).at(axis); };
  std::vector<std::string> values;
  for (const Offer& offer : offers) {
    if (const std::string value = value_of(offer); !value.empty() && std::ranges::count(values, value) == 0) {
      values.insert(std::ranges::find_if(values, [&](const auto& other) { return is_newer(value, other); }),
                    value);
    }
  }
  const auto number_of = [&](const Offer& offer) {
    return std::ranges::find(values, value_of(offer)) - values.begin();
  };
  if (!values.empty()) {
    groups.emplace_back(
        group_of("radio", kAxes.at(axis).name, kAxes.at(axis).label, values, number_of(first)));
    for (size_t offer = 0; offer < offers.size(); ++offer) {
      selectors[offer] += fmt::format(":has(#{}-{}:checked)", kAxes.at(axis).name, number_of(offers[offer]));
    }
  }
}

}  // namespace

std::string render_site_url(const PagePlace& place) {
  return render_html("address.html", {{"url", if_any(place.site_url)}, {"to_site", place.to_site}});
}

Picker render_picker(const SiteContents& contents, std::span<const ShownPackage> packages,
                     const PagePlace& place) {
  const std::vector<Offer> offers = offers_of(contents, packages);
  if (offers.empty()) {
    return {};
  }
  const Offer& first = *std::ranges::max_element(offers, {}, [&](const Offer& offer) {
    return std::pair(offer.environment.stack == contents.default_stack, offer.count());
  });
  ViewList groups;
  std::vector<std::string> selectors(offers.size(), ".picker");
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    add_axis(groups, axis, offers, first, selectors);
  }
  std::string css;
  std::vector<std::string> names;
  for (const ShownPackage& package : packages) {
    css += fmt::format(".picker:has(#package-{0}:checked) .p{0}{{display:revert}}\n", names.size());
    names.push_back(package.name);
  }
  const auto ticked = std::ranges::find_if(first.wheels, std::identity()) - first.wheels.begin();
  groups.emplace_back(group_of("checkbox", "package", "Packages", names, ticked))["is_hidden"] =
      names.size() < 2;
  groups.emplace_back(group_of("radio", "installer", "Installer", {"pip", "uv pip", "uv project"}, 0));

  std::string panels;
  std::vector<std::string> stacks;
  for (size_t number = 0; number < offers.size(); ++number) {
    panels += render_panel(number, offers[number], packages, place);
    css += fmt::format("{0} #panel-{1}{{display:block}}{0} .no-panel{{display:none}}\n", selectors[number],
                       number);
    stacks.push_back(title_of(offers[number].environment.stack));
  }
  stacks.erase(std::ranges::unique(stacks).begin(), stacks.end());
  return {css, render_html("picker.html", {{"groups", groups},
                                           {"panels", panels},
                                           {"has_several", names.size() > 1},
                                           {"stacks", if_any(stacks.size() < 2 ? "" : join(stacks, "; "))}})};
}

}  // namespace wheelhouse
