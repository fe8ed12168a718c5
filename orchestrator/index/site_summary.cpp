#include "index/site_summary.hpp"

#include <nlohmann/json.hpp>

#include "index/layout.hpp"
#include "index/simple_pages.hpp"
#include "os/json_limits.hpp"
#include "os/json_values.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

Json to_json(const ListedWheel& wheel) {
  const WheelOrigin origin = wheel.origin ? *wheel.origin : WheelOrigin();
  Json json = {{"file", wheel.file_name},
               {"url", url_of(wheel, "")},
               {"sha256", wheel.sha256},
               {"size", wheel.size},
               {"upload_time", wheel.upload_time},
               {"requires_python", text_or_null(wheel.requires_python)},
               {"yanked", wheel.yanked ? Json(*wheel.yanked) : Json()},
               {"component", origin.component},
               {"ref", origin.ref},
               {"commit", text_or_null(origin.commit)},
               {"cuda", text_or_null(origin.cuda)},
               {"torch", text_or_null(origin.torch)},
               {"cxx11_abi", origin.cxx11_abi ? Json(*origin.cxx11_abi) : Json()},
               {"audited", origin.audited},
               {"gpu_archs", origin.gpu_archs},
               {"ptx_archs", origin.ptx_archs},
               {"glibc", text_or_null(origin.glibc)}};
  add_host_needs(json, origin.host);
  return json;
}

template <typename Value>
std::optional<Value> nullable(const Json& object, const char* key) {
  const Json& value = object.at(key);
  return value.is_null() ? std::nullopt : std::optional(value.get<Value>());
}

ListedWheel read_wheel(const Json& json) {
  const auto text = [&](const char* key) { return nullable<std::string>(json, key).value_or(""); };
  WheelOrigin origin{.component = text("component"),
                     .ref = text("ref"),
                     .commit = text("commit"),
                     .cuda = text("cuda"),
                     .torch = text("torch"),
                     .cxx11_abi = nullable<bool>(json, "cxx11_abi"),
                     .audited = json.at("audited").get<bool>(),
                     .gpu_archs = json.at("gpu_archs").get<std::vector<std::string>>(),
                     .ptx_archs = json.at("ptx_archs").get<std::vector<std::string>>(),
                     .glibc = text("glibc"),
                     .host = host_needs_in(json)};
  return {.file_name = WheelName::parse(text("file")).text(),
          .sha256 = text("sha256"),
          .size = json.at("size").get<uint64_t>(),
          .upload_time = text("upload_time"),
          .requires_python = text("requires_python"),
          .yanked = nullable<std::string>(json, "yanked"),
          .url = text("url"),
          .origin = std::make_shared<WheelOrigin>(std::move(origin))};
}

Listing read_listing(const Json& json) {
  Listing listing;
  for (const Json& tree : json.at("stacks")) {
    const Stack stack{tree.at("cuda").get<std::string>(), tree.at("torch").get<std::string>()};
    if ((stack.cuda + stack.torch).find_first_not_of("0123456789.") != std::string::npos) {
      throw Error("'{}' is not a stack", stack.path());
    }
    if (tree.at("default").get<bool>()) {
      listing.default_stack = stack;
    }
    std::vector<ListedWheel>& wheels = listing.trees[stack];
    for (const Json& wheel : tree.at("wheels")) {
      wheels.push_back(read_wheel(wheel));
    }
  }
  return listing;
}

}  // namespace

std::string render_site_summary(const Listing& listing) {
  // A line for each wheel, so that memory holds only the text, and two sites can be compared with diff.
  std::string text = fmt::format(R"({{"meta":{{"_generator":"wheelhouse","format":{}}},"stacks":[)", kFormat);
  for (const auto& [stack, wheels] : listing.trees) {
    text += fmt::format(R"({}{{"cuda":{},"torch":{},"path":{},"default":{},"wheels":[)",
                        text.ends_with('[') ? "\n" : ",\n", json_line(stack.cuda), json_line(stack.torch),
                        json_line(tree_path(stack) + "/"), stack == listing.default_stack);
    for (const ListedWheel& wheel : wheels) {
      text += text.ends_with('[') ? "\n" : ",\n";
      text += json_line(to_json(wheel));
    }
    text += "]}";
  }
  return text.append("]}\n");
}

Listing parse_site_summary(std::string_view text, std::string_view place) {
  int format = 0;
  try {
    require_json_within_limits(text);
    const Json json = Json::parse(text);
    format = json.at("meta").at("format").get<int>();
    if (format <= kFormat) {
      return read_listing(json);
    }
  } catch (const std::exception& error) {
    throw Error("{} is damaged: {}. Have `wheelhouse index` write the site again", place, error.what());
  }
  throw Error("{} has format {}, and this wheelhouse reads up to {}. Upgrade wheelhouse", place, format,
              kFormat);
}

}  // namespace wheelhouse
