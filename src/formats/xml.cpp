#include "formats/xml.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

Error ill_formed(std::string_view cause) { return {Code::data, "the XML is not well-formed: {}", cause}; }

bool is_allowed(char32_t c) {
  if (c < ' ') return c == '\t' || c == '\n' || c == '\r';
  return c < 0xD800 || (c >= 0xE000 && c < 0xFFFE) || (c >= 0x10000 && c <= 0x10FFFF);
}

std::optional<std::uint32_t> first_forbidden(std::string_view text) {
  for (std::size_t offset = 0; offset < text.size();) {
    if (text[offset] >= ' ' && text[offset] <= '~') {
      ++offset;
    } else if (const char32_t c = next_code_point(text, offset); !is_allowed(c)) {
      return c;
    }
  }
  return std::nullopt;
}

/// Of what stands between `&` and `;`.
std::optional<char32_t> character_named(std::string_view name) {
  using Entity = std::pair<std::string_view, char32_t>;
  static constexpr std::array<Entity, 5> entities{
      {{"amp", '&'}, {"lt", '<'}, {"gt", '>'}, {"quot", '"'}, {"apos", '\''}}};
  for (const auto& [known, character] : entities) {
    if (name == known) return character;
  }
  if (!name.starts_with('#')) return std::nullopt;
  const bool is_hex = name.starts_with("#x");
  const std::string_view digits = name.substr(is_hex ? 2 : 1);
  std::uint32_t number = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), number, is_hex ? 16 : 10);
  if (failure != std::errc() || end != digits.end() || !is_allowed(number)) return std::nullopt;
  return number;
}

void append_decoded(std::string& out, std::string_view raw) {
  for (std::size_t start = 0; (start = raw.find('&')) != std::string_view::npos;) {
    out += raw.substr(0, start);
    raw.remove_prefix(start);
    const std::size_t end = raw.find(';');
    const auto character = end == std::string_view::npos ? std::nullopt : character_named(raw.substr(1, end - 1));
    if (!character) {
      throw Error(Code::data, "{} is neither one of XML's five entities nor the number of a character that it allows",
                  shown(end == std::string_view::npos ? raw : raw.substr(0, end + 1)))
          .hint("write & as &amp;, and other characters as they are; the entities of a DOCTYPE are not expanded");
    }
    append_code_point(out, *character);
    raw.remove_prefix(end + 1);
  }
  out += raw;
}

class Checker final : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    const std::string_view value = node.value();
    if (depth() == 0) check_outermost(node);
    if (node.type() == pugi::node_element) check_attributes(node);
    if (node.type() == pugi::node_pcdata) check_text(value, "]]>");
    if (node.type() == pugi::node_comment && (value.contains("--") || value.ends_with('-')))
      throw ill_formed("a comment holds --");
    return true;
  }

  pugi::xml_node root;

 private:
  void check_outermost(pugi::xml_node node) {
    const pugi::xml_node_type type = node.type();
    if (type == pugi::node_element && !std::exchange(root, node).empty())
      throw ill_formed("there is more than one root element");
    if (type == pugi::node_cdata || (type == pugi::node_pcdata && !trimmed(node.value()).empty()))
      throw ill_formed(formatted("the text {} is outside the root element", shown(trimmed(node.value()))));
    if (type == pugi::node_doctype && (std::exchange(has_doctype_, true) || !root.empty()))
      throw ill_formed("a DOCTYPE is out of place");
    if (type != pugi::node_declaration) return;
    if (!node.previous_sibling().empty()) throw ill_formed("something comes before <?xml");
    if (node.name() != std::string_view("xml") || node.first_attribute().name() != std::string_view("version"))
      throw ill_formed("the declaration does not start with <?xml version");
  }

  void check_attributes(pugi::xml_node element) {
    names_.clear();
    for (const pugi::xml_attribute attribute : element.attributes()) {
      names_.emplace_back(attribute.name());
      check_text(attribute.value(), "<");
    }
    std::ranges::sort(names_);
    if (const auto twice = std::ranges::adjacent_find(names_); twice != names_.end())
      throw ill_formed(formatted("the element {} has the attribute {} twice", shown(element.name()), shown(*twice)));
  }

  void check_text(std::string_view raw, std::string_view forbidden) {
    if (raw.contains(forbidden)) throw ill_formed(formatted("{} is not escaped in {}", forbidden, shown(raw)));
    scratch_.clear();
    if (raw.contains('&')) append_decoded(scratch_, raw);
  }

  bool has_doctype_ = false;
  std::vector<std::string_view> names_;
  std::string scratch_;
};

}  // namespace

pugi::xml_node parse_xml(std::string_view text, pugi::xml_document& document) {
  if (const auto c = first_forbidden(text)) throw ill_formed(formatted("it holds the character U+{:04X}", *c));
  constexpr unsigned all_as_written =
      (pugi::parse_full | pugi::parse_ws_pcdata | pugi::parse_fragment) & ~pugi::parse_escapes;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), all_as_written, pugi::encoding_utf8);
  if (result.status == pugi::status_out_of_memory) throw std::bad_alloc();
  if (!result) {
    std::string cause = result.description();
    cause.front() = ascii_lower(cause.front());
    throw ill_formed(formatted("{} at byte {} of {}", cause, result.offset + 1, text.size()));
  }
  Checker checker;
  document.traverse(checker);
  if (checker.root.empty()) throw ill_formed("there is no element");
  return checker.root;
}

std::string_view local_name(pugi::xml_node node) {
  const std::string_view name = node.type() == pugi::node_element ? node.name() : "";
  return name.substr(name.find(':') + 1);
}

std::string decoded(pugi::xml_attribute attribute) {
  std::string text;
  append_decoded(text, attribute.value());
  return text;
}

std::string text_within(pugi::xml_node element) {
  std::string text;
  for (const pugi::xml_node child : element.children()) {
    if (child.type() == pugi::node_pcdata) append_decoded(text, child.value());
    if (child.type() == pugi::node_cdata) text += child.value();
  }
  return text;
}

void append_xml_text(std::string& out, std::string_view text) {
  const std::string whole = well_formed(text);
  if (const auto c = first_forbidden(whole))
    throw Error(Code::data, "{} holds the character U+{:04X}, which XML cannot hold", shown(whole), *c);
  for (const char c : whole) {
    if (c == '&' || c == '<' || c == '>') {
      out += c == '&' ? "&amp;" : c == '<' ? "&lt;" : "&gt;";
    } else if (c == '\t' || c == '\n' || c == '\r') {
      out += formatted("&#{};", int{c});
    } else {
      out += c;
    }
  }
}

}  // namespace galley
