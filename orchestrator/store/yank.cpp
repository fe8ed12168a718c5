#include "store/yank.hpp"

#include "os/clock.hpp"
#include "os/error.hpp"
#include "os/json_limits.hpp"
#include "os/json_values.hpp"
#include "os/text.hpp"

namespace wheelhouse {

namespace {

using OrderedJson = nlohmann::ordered_json;

}  // namespace

std::optional<YankNote> YankNote::from_name(std::string_view file_name) {
  const auto [stem, rest] = split_once(file_name, ".whl.yank-");
  const auto serial =
      rest.ends_with(".json") ? parse_unsigned(rest.substr(0, rest.size() - 5)) : std::nullopt;
  return serial ? std::optional(YankNote{std::string(stem) + ".whl", *serial}) : std::nullopt;
}

std::string YankNote::file_name() const { return fmt::format("{}.yank-{}.json", wheel, serial); }

std::string YankNote::text() const {
  const OrderedJson json = {
      {"format", 1}, {"yanked", reason.has_value()}, {"reason", reason.value_or("")}, {"time", utc_now()}};
  return indented_json(json) + "\n";
}

void YankNote::read_text(std::string_view text, std::string_view place) {
  try {
    require_json_within_limits(text);
    const OrderedJson json = OrderedJson::parse(text);
    if (json.at("format").get<double>() <= 1) {
      reason =
          json.at("yanked").get<bool>() ? std::optional(json.at("reason").get<std::string>()) : std::nullopt;
      return;
    }
  } catch (const std::exception& error) {
    throw Error("{}: the note is damaged ({}). Restore it, or move it away", place, error.what());
  }
  throw Error("{}: the note has a format that this wheelhouse does not read. Upgrade wheelhouse", place);
}

}  // namespace wheelhouse
