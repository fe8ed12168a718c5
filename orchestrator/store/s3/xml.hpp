#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelhouse {

/// An element of one of S3's replies, which have no attribute that matters.
struct XmlElement {
  std::string name;
  std::string text;
  std::vector<XmlElement> children;

  /// One without a name if the text is not XML.
  static XmlElement parse(std::string_view text);
  /// The text of the first child of that name, or empty text.
  std::string operator[](std::string_view child) const;
};

}  // namespace wheelhouse
