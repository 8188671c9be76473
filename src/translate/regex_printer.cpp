#include "base/error.h"
#include "base/unicode.h"
#include "translate/regex.h"

// Java's syntax.
namespace galley::translate::regex {
namespace {

using NodeForm = Node::Form;

/// Whether each match of the node has a character of `\w` at its start, or at its end.
bool has_word_at_edge(const Node& node, bool at_start) {
  if (node.form == NodeForm::character) {
    static const std::vector<Span> others = named_set("w", true, false)->spans;
    const auto overlaps = [](Span span) {
      return std::ranges::any_of(others, [&](Span it) { return it.first <= span.second && span.first <= it.second; });
    };
    return !node.set.is_vague && std::ranges::none_of(node.set.spans, overlaps);
  }
  if (node.parts.empty() || (node.form == NodeForm::repeat && node.least == 0)) return false;
  const auto has_word = [&](const Node& part) { return has_word_at_edge(part, at_start); };
  if (node.form == NodeForm::choice) return std::ranges::all_of(node.parts, has_word);
  return has_word(at_start ? node.parts.front() : node.parts.back());
}

std::string counts_of(const Node& repeat) {
  if (repeat.most == Node::unbounded)
    return repeat.least > 1 ? formatted("{{{},}}", repeat.least) : repeat.least ? "+" : "*";
  if (repeat.least == repeat.most) return formatted("{{{}}}", repeat.least);
  return repeat.most == 1 ? "?" : formatted("{{{},{}}}", repeat.least, repeat.most);
}

class Printer {
 public:
  Printer(const Node& root, Style style)
      : style_(style), case_flags_(any_node(root, [](const Node& it) { return it.set.is_vague; }) ? "iu" : "i") {
    // Without the flag d, Java's `.` also stops at a carriage return.
    std::string flags = any_node(root, [](const Node& it) { return it.set.java == "."; }) ? "d" : "";
    ignores_case_ = any_node(root, [](const Node& it) { return it.ignores_case; }) &&
                    !any_node(root, [](const Node& it) { return it.form == NodeForm::character && !it.ignores_case; });
    if (ignores_case_) flags += case_flags_;
    if (!flags.empty()) text_ = formatted("(?{})", flags);
    put(root);
  }

  std::string text() && { return std::move(text_); }

 private:
  void put(const Node& node) {
    switch (node.form) {
      case NodeForm::sequence:
        return put_sequence(node.parts);
      case NodeForm::choice:
        for (const Node& part : node.parts) {
          if (&part != node.parts.data()) text_ += '|';
          put(part);
        }
        return;
      case NodeForm::repeat:
        put_part(node.parts[0], node.parts[0].form != NodeForm::character && node.parts[0].form != NodeForm::group);
        text_ += counts_of(node) + (node.is_lazy ? "?" : "");
        return;
      case NodeForm::group:
        return put_in_parentheses(node.parts[0], style_.captures ? "(" : "(?:");
      case NodeForm::character:
        if (node.ignores_case != ignores_case_) text_ += node.ignores_case ? formatted("(?{})", case_flags_) : "(?-i)";
        ignores_case_ = node.ignores_case;
        text_ += node.set.java;
        return;
      default:
        text_ += assertion(node.form);
    }
  }

  void put_sequence(const std::vector<Node>& parts) {
    for (std::size_t at = 0; at < parts.size(); ++at) {
      const bool is_spelt_out = parts[at].form == NodeForm::boundary && !style_.is_for_ascii;
      if (is_spelt_out && at + 1 < parts.size() && has_word_at_edge(parts[at + 1], true)) {
        text_ += R"((?<!\w))";
      } else if (is_spelt_out && at > 0 && has_word_at_edge(parts[at - 1], false)) {
        text_ += R"((?!\w))";
      } else {
        put_part(parts[at], parts[at].form == NodeForm::choice);
      }
    }
  }

  void put_part(const Node& part, bool needs_parentheses) {
    needs_parentheses ? put_in_parentheses(part, "(?:") : put(part);
  }

  void put_in_parentheses(const Node& node, std::string_view opening) {
    const bool outer = ignores_case_;
    text_ += opening;
    put(node);
    text_ += ')';
    ignores_case_ = outer;
  }

  /// Java's `\b` knows all letters, its `$` matches before a last line break, and its `(?m)^` not after one.
  std::string_view assertion(NodeForm form) const {
    switch (form) {
      case NodeForm::text_start:
        return "^";
      case NodeForm::line_start:
        return R"((?<![^\n]))";
      case NodeForm::line_end:
        return R"((?![^\n]))";
      case NodeForm::boundary:
        return style_.is_for_ascii ? R"(\b)" : R"((?:(?<=\w)(?!\w)|(?<!\w)(?=\w)))";
      case NodeForm::no_boundary:
        return style_.is_for_ascii ? R"(\B)" : R"((?:(?<=\w)(?=\w)|(?<!\w)(?!\w)))";
      default:
        return R"(\z)";
    }
  }

  Style style_;
  std::string_view case_flags_;
  bool ignores_case_ = false;
  std::string text_;
};

}  // namespace

std::string in_java(const Node& node, Style style) { return Printer(node, style).text(); }

std::string quoted(char32_t c, bool in_brackets) {
  const bool is_legible = (c >= ' ' && c < 0x7F) || (c > 0xA0 && c < 0xD800);
  if (const std::size_t at = std::u32string_view(U"\t\n\f\r").find(c); at != std::string_view::npos)
    return {'\\', "tnfr"[at]};
  if (!is_legible) return formatted("\\x{{{:X}}}", static_cast<std::uint32_t>(c));
  std::string text = std::u32string_view(in_brackets ? U"\\[]^-&" : U"\\[]^$.|?*+(){}").contains(c) ? "\\" : "";
  append_code_point(text, c);
  return text;
}

std::string quoted(std::string_view text) {
  std::string all;
  for (std::size_t at = 0; at < text.size();) all += quoted(next_code_point(text, at));
  return all;
}

}  // namespace galley::translate::regex
