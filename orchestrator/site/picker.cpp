#include "site/picker.hpp"

#include <algorithm>
#include <array>

#include "index/layout.hpp"
#include "index/markup.hpp"
#include "site/install_line.hpp"
#include "site/wheel_card.hpp"
#include "wheel/specifier.hpp"

// An element of the class "if" shows while a package of one of its classes p0, p1 and so on is ticked.

namespace wheelhouse {
namespace {

struct Axis {
  const char* name;
  const char* label;
};

constexpr std::array<Axis, 4> kAxes{
    {{"cuda", "CUDA"}, {"torch", "torch"}, {"python", "Python"}, {"cpu", "CPU"}}};

std::array<std::string, kAxes.size()> values_on_axes(const UserEnvironment& environment) {
  return {environment.stack.cuda, environment.stack.torch, environment.python, environment.arch};
}

std::string describe(const UserEnvironment& environment) {
  const auto values = values_on_axes(environment);
  std::vector<std::string> parts;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    if (!values.at(axis).empty()) {
      parts.push_back(fmt::format("{} {}", kAxes.at(axis).label, values.at(axis)));
    }
  }
  return parts.empty() ? "any machine" : escape_html(join(parts, ", "));
}

std::string render_input(std::string_view type, std::string_view name, size_t number, std::string_view label,
                         bool is_checked) {
  return fmt::format("<label><input type=\"{0}\" name=\"{1}\" id=\"{1}-{2}\"{3}>{4}</label>\n", type, name,
                     number, is_checked ? " checked" : "", escape_html(label));
}

std::string render_group(std::string_view label, std::string_view inputs) {
  return fmt::format("<fieldset><legend>{}</legend><div>\n{}</div></fieldset>\n", label, inputs);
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

/// The parts of a panel that depend on which packages are ticked, as HTML.
struct Pieces {
  std::string classes;
  std::string torch_classes;
  std::string torch;
  std::string pip;
  std::string uv;
  std::string sources;
  std::string cards;
};

std::string shown_if(std::string_view classes, std::string_view html, std::string_view element = "span") {
  return classes.empty() ? std::string(html)
                         : fmt::format(R"(<{0} class="if{1}">{2}</{0}>)", element, classes, html);
}

// pip pools its indexes and takes the highest version. The pin holds it to ours, and --only-binary keeps it
// from ever compiling a source release of that version.
void add_package(Pieces& pieces, std::string_view tick, const std::string& name, const std::string& pin) {
  pieces.classes += tick;
  pieces.pip += shown_if(tick, fmt::format(" \\\n  {} --only-binary {}", escape_html(pin), name));
  pieces.uv += shown_if(tick, " " + escape_html(pin));
  pieces.sources += shown_if(tick, fmt::format("\n{} = {{ index = \"wheelhouse\" }}", name));
}

Pieces pieces_of(const Offer& offer, std::span<const ShownPackage> packages, const PagePlace& place) {
  Pieces pieces;
  if (packages.empty()) {
    add_package(pieces, "", "PACKAGE", "PACKAGE");
  }
  for (size_t number = 0; number < packages.size(); ++number) {
    const std::string tick = fmt::format(" p{}", number);
    const std::string& name = packages[number].name;
    const ShownWheel* wheel = offer.wheels[number];
    if (wheel == nullptr) {
      pieces.cards +=
          fmt::format("<p class=\"if{} absent\">There is no wheel of {} for this choice.</p>\n", tick, name);
      continue;
    }
    add_package(pieces, tick, name, shell_word(fmt::format("{}=={}", name, wheel->name.version.text())));
    pieces.cards += shown_if(tick + " wheel", render_wheel_card(*wheel, place.to_site), "article") + "\n";
    if (const std::string torch = torch_of(*wheel); !torch.empty()) {
      pieces.torch = pieces.torch.empty() || pieces.torch == torch ? torch : offer.environment.stack.torch;
      pieces.torch_classes += tick;
    }
  }
  if (!pieces.torch.empty()) {
    pieces.pip += shown_if(pieces.torch_classes, " \\\n  " + escape_html(torch_pin(pieces.torch)));
    pieces.uv += shown_if(pieces.torch_classes, " " + escape_html(torch_pin(pieces.torch)));
  }
  return pieces;
}

std::string render_commands(const UserEnvironment& environment, const Pieces& pieces,
                            const PagePlace& place) {
  const Stack& stack = environment.stack;
  return fmt::format(
      R"(<figure class="pip"><figcaption>Run</figcaption><pre><code>python{python} -m pip install --prefer-binary \
  --extra-index-url "{url}"<span class="trust">{trust}</span>{pip}</code></pre></figure>
<figure class="uv-pip"><figcaption>Run</figcaption><pre><code>uv pip install --index "{url}" \
 {uv}</code></pre></figure>
<figure class="uv-project"><figcaption>Add to pyproject.toml</figcaption><pre><code>[[tool.uv.index]]
name = "wheelhouse"
url = "{url}"

[tool.uv.sources]{sources}</code></pre></figure>
<figure class="uv-project"><figcaption>Then run</figcaption><pre><code>uv add{uv}</code></pre></figure>
)",
      fmt::arg("python", environment.python.empty() ? "3" : escape_html(shell_word(environment.python))),
      fmt::arg("url",
               fmt::format("{}{}/", render_site_url(place),
                           stack == Stack() ? std::string(kSimpleFolder) : escape_html(tree_path(stack)))),
      fmt::arg("trust", escape_html(trust_option(place.site_url))), fmt::arg("pip", pieces.pip),
      fmt::arg("uv", pieces.uv), fmt::arg("sources", pieces.sources));
}

std::string render_panel(size_t number, const Offer& offer, std::span<const ShownPackage> packages,
                         const PagePlace& place) {
  const Pieces pieces = pieces_of(offer, packages, place);
  std::string commands = render_commands(offer.environment, pieces, place);
  if (!pieces.torch.empty()) {
    const std::string& cuda = offer.environment.stack.cuda;
    commands += shown_if(pieces.torch_classes + " note",
                         escape_html(fmt::format("If your default index has torch for another CUDA than {}, "
                                                 "first install torch from its own {} index.",
                                                 cuda, cuda_label(cuda))),
                         "p");
  }
  return fmt::format("<div class=\"panel\" id=\"panel-{}\"><p class=\"title\">For {}</p>\n{}\n{}</div>\n",
                     number, describe(offer.environment), shown_if(pieces.classes, commands, "div"),
                     pieces.cards);
}

std::vector<Offer> offers_of(const SiteContents& contents, std::span<const ShownPackage> packages) {
  std::vector<Offer> offers;
  for (const UserEnvironment& environment : contents.environments) {
    Offer offer{environment};
    for (const ShownPackage& package : packages) {
      offer.wheels.push_back(package.best_for(environment));
    }
    const auto fits = [&](const ShownPackage& package) { return package.best_for(environment) != nullptr; };
    if (packages.empty() ? contents.packages.empty() || std::ranges::any_of(contents.packages, fits)
                         : offer.count() > 0) {
      offers.push_back(std::move(offer));
    }
  }
  return offers;
}

/// Adds the axis's inputs, and to each offer's selector the one that it needs.
void add_axis(Picker& picker, size_t axis, const std::vector<Offer>& offers, const Offer& first,
              std::vector<std::string>& selectors) {
  const auto value_of = [&](const Offer& offer) { return values_on_axes(offer.environment).at(axis); };
  std::vector<std::string> values;
  for (const Offer& offer : offers) {
    if (const std::string value = value_of(offer); !value.empty() && std::ranges::count(values, value) == 0) {
      values.insert(std::ranges::find_if(values, [&](const auto& other) { return is_newer(value, other); }),
                    value);
    }
  }
  std::string inputs;
  for (size_t number = 0; number < values.size(); ++number) {
    inputs +=
        render_input("radio", kAxes.at(axis).name, number, values[number], values[number] == value_of(first));
    for (size_t offer = 0; offer < offers.size(); ++offer) {
      if (value_of(offers[offer]) == values[number]) {
        selectors[offer] += fmt::format(":has(#{}-{}:checked)", kAxes.at(axis).name, number);
      }
    }
  }
  picker.html += values.empty() ? "" : render_group(kAxes.at(axis).label, inputs);
}

void add_packages(Picker& picker, std::span<const ShownPackage> packages, const Offer& first) {
  std::string inputs;
  bool one_is_ticked = false;
  for (size_t number = 0; number < packages.size(); ++number) {
    const bool is_ticked = first.wheels[number] != nullptr && !std::exchange(one_is_ticked, true);
    inputs += render_input("checkbox", "package", number, packages[number].name, is_ticked);
    picker.css += fmt::format(".picker:has(#package-{0}:checked) .p{0}{{display:revert}}\n", number);
  }
  if (packages.size() > 1) {
    picker.html += render_group("Packages", inputs);
  } else {
    picker.html += fmt::format("<div hidden>{}</div>\n", inputs);
  }
}

/// For a choice that has no panel.
std::string render_dead_end(const std::vector<Offer>& offers) {
  std::vector<std::string> stacks;
  for (const Offer& offer : offers) {
    if (std::string title = title_of(offer.environment.stack); stacks.empty() || stacks.back() != title) {
      stacks.push_back(std::move(title));
    }
  }
  return fmt::format(
      "<p class=\"absent no-panel\">Nothing is built for this choice.{}</p>\n",
      stacks.size() < 2 ? "" : escape_html(" There are wheels for " + join(stacks, "; ") + "."));
}

}  // namespace

std::string render_site_url(const PagePlace& place) {
  return place.site_url.empty()
             ? fmt::format(R"(<span class="site" data-root="./{}">SITE/</span>)", place.to_site)
             : escape_html(place.site_url);
}

Picker render_picker(const SiteContents& contents, std::span<const ShownPackage> packages,
                     const PagePlace& place) {
  const std::vector<Offer> offers = offers_of(contents, packages);
  if (offers.empty()) {
    return {.html = std::string(kNothingToInstall)};
  }
  const Offer& first = *std::ranges::max_element(offers, {}, [&](const Offer& offer) {
    return std::pair(offer.environment.stack == contents.default_stack, offer.count());
  });
  Picker picker{.html = "<form class=\"picker\"><div class=\"choices\">\n"};
  std::vector<std::string> selectors(offers.size(), ".picker");
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    add_axis(picker, axis, offers, first, selectors);
  }
  add_packages(picker, packages, first);
  picker.html += render_group("Installer", render_input("radio", "installer", 0, "pip", true) +
                                               render_input("radio", "installer", 1, "uv pip", false) +
                                               render_input("radio", "installer", 2, "uv project", false));
  picker.html += "</div>\n";
  for (size_t number = 0; number < offers.size(); ++number) {
    picker.html += render_panel(number, offers[number], packages, place);
    picker.css += fmt::format("{0} #panel-{1}{{display:block}}{0} .no-panel{{display:none}}\n",
                              selectors[number], number);
  }
  picker.html += render_dead_end(offers);
  picker.html += packages.size() > 1 ? "<p class=\"absent no-package\">Tick a package.</p>\n" : "";
  picker.html += "</form>\n";
  return picker;
}

}  // namespace wheelhouse
