#include "store/s3/xml.hpp"

#include <libxml/parser.h>

#include <memory>

#include "os/collect.hpp"

namespace wheelhouse {
namespace {

XmlElement element_of(const xmlNode& node) {
  XmlElement element{reinterpret_cast<const char*>(node.name)};
  for (const xmlNode* child = node.children; child != nullptr; child = child->next) {
    if (child->type == XML_ELEMENT_NODE) {
      element.children.push_back(element_of(*child));
    } else if (child->type == XML_TEXT_NODE) {
      element.text += reinterpret_cast<const char*>(child->content);
    }
  }
  return element;
}

}  // namespace

XmlElement XmlElement::parse(std::string_view text) {
  // It must come before any other thread uses the library.
  [[maybe_unused]] static const bool started = (xmlInitParser(), true);
  const int options = XML_PARSE_NONET | XML_PARSE_NOCDATA | XML_PARSE_NOERROR | XML_PARSE_NOWARNING;
  const std::unique_ptr<xmlDoc, void (*)(xmlDoc*)> document(
      xmlReadMemory(text.data(), static_cast<int>(text.size()), nullptr, nullptr, options), xmlFreeDoc);
  const xmlNode* root = document ? xmlDocGetRootElement(document.get()) : nullptr;
  return root == nullptr ? XmlElement() : element_of(*root);
}

std::string XmlElement::operator[](std::string_view child) const {
  const XmlElement* found = find_by(children, child, &XmlElement::name);
  return found == nullptr ? "" : found->text;
}

}  // namespace wheelhouse
