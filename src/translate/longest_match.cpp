#include "translate/longest_match.h"

#include "base/error.h"

namespace galley::translate::regex {
namespace {

/// Has the longer ways tried first. Alternatives of the same lengths stay in their order, or turn round.
void prefer_longer(Node& node, bool reverses_ties) {
  node.is_lazy = false;
  for (Node& part : node.parts) prefer_longer(part, reverses_ties);
  if (node.form != Node::Form::choice) return;
  if (reverses_ties) std::ranges::reverse(node.parts);
  std::ranges::stable_sort(node.parts, std::greater(), [](const Node& part) {
    const auto [least, most] = length_of(part);
    return std::pair(most, least);
  });
}

}  // namespace

std::optional<Longest> longest_in_java(const Node& root, Style style) {
  if (finds_longest_first(root)) return Longest{in_java(root, {true, style.is_for_ascii})};
  for (const bool reverses_ties : {false, true}) {
    Node greedy = root;
    prefer_longer(greedy, reverses_ties);
    if (!finds_longest_first(greedy)) continue;
    const std::string extent = in_java(greedy, {false, style.is_for_ascii});
    if (!style.captures) return Longest{extent, 0, true};
    // The groups are those of the original's first way to that end. A look-ahead notes what is left after it.
    return Longest{formatted(R"((?=(?:{})([\s\S]*))(?:{})(?=\1\z))", extent, in_java(root, style)), 1, true};
  }
  return std::nullopt;
}

}  // namespace galley::translate::regex
