#include "doctor/install_commands.hpp"

#include "index/markup.hpp"
#include "net/http_url.hpp"
#include "os/text.hpp"
#include "site/install_line.hpp"

namespace wheelhouse {

std::optional<InstallCommands> install_commands(const TreeChoice& choice, const LocalEnvironment& here) {
  std::vector<std::string> names;
  std::vector<std::string> pins;
  std::string torch;
  std::string sources;
  for (const PackageChoice& package : choice.packages) {
    if (package.fits()) {
      names.push_back(package.name);
      pins.push_back(shell_word(fmt::format("{}=={}", package.name, package.wheel->name.version.text())));
      sources += fmt::format("{} = {{ index = \"wheelhouse\" }}\n", package.name);
      torch = torch.empty() ? package.wheel->torch : torch;
    }
  }
  if (names.empty()) {
    return std::nullopt;
  }
  if (!torch.empty()) {
    pins.push_back(torch_pin(here.torch() != nullptr ? here.torch()->public_version() : torch));
  }
  const std::string url = without_credentials(choice.url);
  const std::string python = shell_word(here.python->program.native());
  const std::string requirements = join(pins, " ");
  // pip pools its indexes and takes the highest version. The pins hold it to ours, --only-binary keeps it
  // from ever compiling them, and --prefer-binary does the like for what they need. uv stops at the first
  // index.
  return InstallCommands{
      .pip = fmt::format("{} -m pip install --extra-index-url {}{} --prefer-binary --only-binary {} {}",
                         python, shell_word(url), trust_option(url), join(names, ","), requirements),
      .uv_pip =
          fmt::format("uv pip install --python {} --index {} {}", python, shell_word(url), requirements),
      .uv_config = fmt::format("[[tool.uv.index]]\nname = \"wheelhouse\"\nurl = {}\n\n[tool.uv.sources]\n{}",
                               quote_json(url), sources),
      .uv_add = "uv add " + requirements};
}

}  // namespace wheelhouse
