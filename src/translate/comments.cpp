#include "translate/comments.h"

#include <algorithm>
#include <ranges>

#include "base/unicode.h"

namespace galley::translate {
namespace {

/// The first comment of a gap, which loses it and all before it.
std::string_view take_comment(std::string_view& gap) {
  gap.remove_prefix(std::min(gap.find_first_of("-/"), gap.size()));
  const std::size_t end = gap.starts_with("--") ? gap.find_first_of("\r\n") : gap.empty() ? 0 : gap.find("*/", 2) + 2;
  const std::string_view comment = gap.substr(0, end);
  gap.remove_prefix(comment.size());
  return comment;
}

std::string_view inside_of(std::string_view comment) {
  return comment.substr(2, comment.size() - (comment.starts_with("--") ? 2 : 4));
}

/// What follows the `+`, if the comment is a hint.
std::optional<std::string_view> hint_of(std::string_view comment) {
  const std::string_view inside = trimmed(inside_of(comment));
  return inside.starts_with('+') && !inside.contains('\n') ? std::optional(inside.substr(1)) : std::nullopt;
}

std::string for_spark(std::string_view comment) {
  const std::optional<std::string_view> hint = hint_of(comment);
  std::string inside =
      from_utf8_lossy(hint ? " Impala's hint: " + std::string(*hint) + " " : std::string(inside_of(comment)));
  if (comment.starts_with("--")) return commented_out(inside).erase(2, 1);
  // In Spark comments nest, and a plus sign begins a hint.
  for (std::size_t at = inside.find("/*"); at != std::string::npos; at = inside.find("/*", at))
    inside.insert(at + 1, " ");
  return std::string(inside.starts_with('+') ? "/* " : "/*") + inside + (inside.ends_with('/') ? " */" : "*/");
}

}  // namespace

std::vector<sql::Comment> comments_in(std::string_view text, const std::vector<sql::Token>& tokens) {
  std::vector<sql::Comment> comments;
  std::size_t begin = 0;
  for (const sql::Token& token : tokens) {
    std::string_view gap = text.substr(begin, token.begin - begin);
    for (std::string_view comment; !(comment = take_comment(gap)).empty();) {
      const auto offset = static_cast<std::uint32_t>(comment.data() - text.data());
      const std::size_t before = text.substr(0, offset).find_last_not_of(" \t");
      comments.push_back({offset, for_spark(comment),
                          before == std::string_view::npos || text[before] == '\n' || text[before] == '\r'});
    }
    begin = token.end;
  }
  return comments;
}

std::vector<std::string> hints_in_comments(std::string_view gap) {
  std::vector<std::string> names;
  for (std::string_view comment; !(comment = take_comment(gap)).empty();) {
    const std::string_view hint = hint_of(comment).value_or("");
    for (const auto name : std::views::split(hint, ',')) names.push_back(upper_cased(trimmed(std::string_view(name))));
  }
  return names;
}

std::string commented_out(std::string_view text) {
  std::string comment = "-- ";
  const std::string readable = from_utf8_lossy(text);
  // In Spark a comment goes on after a backslash at its end.
  const auto end_line = [&] { comment += comment.ends_with('\\') ? " " : ""; };
  for (std::size_t at = 0; at < readable.size(); ++at) {
    if (readable[at] == '\r' && readable[at + 1] == '\n') continue;
    if (readable[at] == '\n' || readable[at] == '\r') {
      end_line();
      comment += "\n-- ";
    } else {
      comment += readable[at];
    }
  }
  end_line();
  return comment;
}

}  // namespace galley::translate
