#pragma once

#include <pugixml.hpp>
#include <string>
#include <string_view>

// XML 1.0 in UTF-8. pugixml reads the structure, and what it lets pass that is not well-formed is refused here.
namespace galley {

/// Gives the root element, or fails. A DOCTYPE is skipped, so a reference to an entity that it declares is an error.
/// References stay in the document as they are written: read values through `decoded` and `text_within`.
pugi::xml_node parse_xml(std::string_view text, pugi::xml_document& document);

/// Without its prefix. It is empty for anything but an element.
std::string_view local_name(pugi::xml_node node);

std::string decoded(pugi::xml_attribute attribute);
/// The element's own text and CDATA.
std::string text_within(pugi::xml_node element);

/// As an element's text, on one line. A character that XML cannot hold is an error.
void append_xml_text(std::string& out, std::string_view text);

}  // namespace galley
