#include "functions/text_operators.h"

#include <optional>
#include <vector>

#include "base/unicode.h"
#include "functions/digest.h"
#include "functions/java_string.h"
#include "functions/regex.h"

namespace galley {
namespace {

/// A regex of literals joined by `.*` or `.+`, as most are. It needs no backtracking, as the earliest place for each
/// literal leaves the most room for the rest. Its dots match line ends too.
class LiteralChain {
 public:
  static std::optional<LiteralChain> parse(std::string_view regex) {
    constexpr std::string_view special = R"(\^$.|?*+()[]{})";
    LiteralChain chain;
    while (!regex.empty()) {
      const bool gap = regex.starts_with(".*") || regex.starts_with(".+");
      const bool escape = regex.size() > 1 && regex[0] == '\\' && special.contains(regex[1]);
      if (gap) {
        chain.links_.push_back({.skips_one = regex[1] == '+'});
      } else if (escape || !special.contains(regex[0])) {
        (chain.links_.empty() ? chain.prefix_ : chain.links_.back().literal) += regex[escape ? 1 : 0];
      } else {
        return std::nullopt;
      }
      regex.remove_prefix(gap || escape ? 2 : 1);
    }
    return chain;
  }

  bool matches(std::string_view subject) const {
    if (links_.empty()) return subject == prefix_;
    if (!subject.starts_with(prefix_)) return false;
    std::size_t offset = prefix_.size();
    for (const Link* link = links_.data();; ++link) {
      if (link->skips_one) {
        if (offset == subject.size()) return false;
        next_code_point(subject, offset);
      }
      if (link == &links_.back()) return subject.substr(offset).ends_with(link->literal);
      offset = find_text(subject, link->literal, offset);
      if (offset == std::string_view::npos) return false;
      offset += link->literal.size();
    }
  }

 private:
  /// A gap, and the literal after it.
  struct Link {
    bool skips_one;
    std::string literal;
  };

  std::string prefix_;
  std::vector<Link> links_;
};

/// Looks only for a byte that each line end has: LF, CR, the last of U+0085 and the first of U+2028 and U+2029.
bool may_hold_line_end(std::string_view text) {
  unsigned char found = 0;
  for (const char c : text) found |= (c == '\n') | (c == '\r') | (c == '\x85') | (c == '\xE2');
  return found != 0;
}

class LikePattern : public Prepared {
 public:
  explicit LikePattern(std::string_view pattern) : LikePattern(split(pattern)) {}

  bool matches(std::string_view subject) {
    if (chain_) {
      if (!chain_->matches(subject)) return false;
      if (!may_hold_line_end(subject)) return true;
    }
    return regex_.find(subject);
  }

 private:
  struct Parts {
    std::string_view body;
    RegexFlags flags;
  };

  explicit LikePattern(Parts parts)
      : regex_(parts.body, parts.flags, Regex::Extent::whole_text),
        chain_(parts.flags.ignore_case ? std::nullopt : LiteralChain::parse(parts.body)) {}

  static Parts split(std::string_view pattern) {
    if (!pattern.starts_with('/')) return {pattern, {.multiline = true}};
    const std::size_t close = pattern.rfind('/');
    if (close == 0) {
      throw Error(Code::data, "the pattern {} starts with a slash, so it must be /regex/flags", shown(pattern))
          .hint("write \\/ for a slash that is to be matched");
    }
    const auto has_any = [&](const char* letters) { return pattern.find_first_of(letters, close) != pattern.npos; };
    // In TDL the flag s works backwards.
    return {pattern.substr(1, close - 1), {.ignore_case = has_any("iI"), .multiline = true, .dot_all = !has_any("sS")}};
  }

  Regex regex_;
  std::optional<LiteralChain> chain_;
};

}  // namespace

const FunctionPtr& like_operator() {
  static const FunctionPtr function =
      scalar({.name = "LIKE",
              .doc = "True when the regex, or /regex/flags, matches the whole text.",
              .example = {"'galley' LIKE 'g.*y'", "true"},
              .effect = Effect::may_fail},
             [](std::string_view subject, LikePattern& pattern) { return pattern.matches(subject); });
  return function;
}

const FunctionPtr& digest_operator() {
  static const FunctionPtr function = scalar(
      {.name = "DIGEST",
       .doc = "The digest of the text's UTF-8 bytes, in lower-case hexadecimal.",
       .example = {"'ann' DIGEST 'MD5'", "7e0d7f8a5d96c24ffcc840f31bce72b2"},
       .effect = Effect::may_fail},
      [](std::string_view subject, Digest& digest, TextArena& arena) {
        return may_hold_surrogate(subject) ? digest.hex(well_formed(subject), arena) : digest.hex(subject, arena);
      });
  return function;
}

}  // namespace galley
