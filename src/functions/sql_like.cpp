#include "functions/java_string.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace {

using enum SqlType::Id;

constexpr std::size_t no_match = std::string_view::npos;

/// What stands between two `%` of a pattern. It matches a fixed number of characters.
class Segment {
 public:
  void add_literal(std::string_view character) {
    (pieces_.empty() ? head_ : pieces_.back()) += character;
    ++characters_;
  }

  void add_wildcard() {
    pieces_.emplace_back();
    ++characters_;
  }

  bool empty() const { return characters_ == 0; }

  /// The end of a match that begins at `offset`.
  std::size_t match_at(std::string_view text, std::size_t offset) const {
    return is_at(text, offset, head_) ? match_pieces(text, offset + head_.size()) : no_match;
  }

  /// The end of the first match from `offset` on.
  std::size_t find(std::string_view text, std::size_t offset) const {
    while ((offset = find_text(text, head_, offset)) < text.size()) {
      const std::size_t end = match_pieces(text, offset + head_.size());
      if (end != no_match) return end;
      offset = next_character(text, offset);
    }
    return no_match;
  }

  bool ends(std::string_view text) const {
    if (pieces_.empty()) return text.size() >= head_.size() && is_at(text, text.size() - head_.size(), head_);
    std::size_t offset = text.size();
    for (std::size_t i = 0; i < characters_ && offset > 0; ++i) offset = previous_character(text, offset);
    return match_at(text, offset) == text.size();
  }

 private:
  /// Most texts differ in the first byte, which saves the call of `memcmp`.
  static bool is_at(std::string_view text, std::size_t offset, std::string_view literal) {
    return literal.empty() || (text.size() - offset >= literal.size() && text[offset] == literal[0] &&
                               std::memcmp(text.data() + offset, literal.data(), literal.size()) == 0);
  }

  std::size_t match_pieces(std::string_view text, std::size_t offset) const {
    for (const std::string& piece : pieces_) {
      if (offset == text.size()) return no_match;
      offset = next_character(text, offset);
      if (!is_at(text, offset, piece)) return no_match;
      offset += piece.size();
    }
    return offset;
  }

  /// The literal text before the first `_`, and that after each.
  std::string head_;
  std::vector<std::string> pieces_;
  std::size_t characters_ = 0;
};

/// The first place where a segment fits leaves the most room for the rest, so matching never goes back past a `%`.
class SqlLikePattern {
 public:
  SqlLikePattern(std::string_view pattern, std::string_view escape) {
    bool escaped = false;
    for_each_character(pattern, [&](std::string_view character) {
      Segment& segment = last_ ? *last_ : first_;
      if (std::exchange(escaped, false)) {
        if (character != escape && character != "%" && character != "_") {
          throw Error(Code::data, "in the pattern {}, the escape character cannot come before {}", shown(pattern),
                      shown(character))
              .hint("it escapes only %, _ and itself");
        }
        segment.add_literal(character);
      } else if (character == escape) {
        escaped = true;
      } else if (character == "%") {
        if (last_ && !last_->empty()) inner_.push_back(*std::move(last_));
        last_ = Segment();
      } else if (character == "_") {
        segment.add_wildcard();
      } else {
        segment.add_literal(character);
      }
    });
    if (escaped) throw Error(Code::data, "the pattern {} ends with its escape character", shown(pattern));
  }

  bool matches(std::string_view text) const {
    std::size_t offset = first_.match_at(text, 0);
    if (offset == no_match || !last_) return offset == text.size();
    for (const Segment& segment : inner_) {
      offset = segment.find(text, offset);
      if (offset == no_match) return false;
    }
    return last_->ends(text.substr(offset));
  }

 private:
  Segment first_;
  std::vector<Segment> inner_;
  /// Nothing if the pattern has no `%`.
  std::optional<Segment> last_;
};

struct SameCase {
  std::string_view operator()(std::string_view text) const { return text; }
};

struct AnyCase {
  std::string_view operator()(std::string_view text) {
    lower.clear();
    append_lower_case(lower, as_utf8(text, repaired));
    return lower;
  }

  std::string lower;
  std::string repaired;
};

template <class Fold>
Signature like(const SqlArgument& pattern, std::string_view escape) {
  Fold fold;
  if (const auto constant = constant_text(pattern)) {
    return signature({string, string, string}, boolean,
                     [fold, compiled = SqlLikePattern(fold(*constant), escape)](std::string_view text, std::string_view,
                                                                                std::string_view) mutable {
                       return compiled.matches(fold(text));
                     });
  }
  return signature(
      {string, string, string}, boolean,
      [fold, source = std::string(), compiled = SqlLikePattern("", escape)](
          std::string_view text, std::string_view wanted, std::string_view escape) mutable {
        if (wanted != source) {
          compiled = SqlLikePattern(fold(wanted), escape);
          source = wanted;
        }
        return compiled.matches(fold(text));
      },
      Effect::may_fail);
}

template <class Fold>
std::optional<Signature> resolve_like(SqlArguments arguments) {
  constexpr std::string_view backslash = "\\";
  if (arguments.size() < 2) return std::nullopt;
  const auto escape = arguments.size() > 2 ? constant_text(arguments[2]) : backslash;
  if (!escape || count_characters(*escape) != 1) {
    throw Error(Code::script, "the escape of LIKE must be a constant of one character");
  }
  Signature signature = like<Fold>(arguments[1], *escape);
  if (std::is_same_v<Fold, SameCase> && escape == backslash) {
    signature.function = returning(std::get<FunctionPtr>(signature.function), boolean, Meaning::like);
  }
  return one_of(with_defaults({signature}, {Value(backslash)}))(arguments);
}

}  // namespace

void add_sql_like(Registry& registry) {
  registry.add({{"like"},
                "text LIKE pattern [ESCAPE character]: whether all of the text matches. % stands for any characters "
                "and _ for one. The escape is a backslash unless it is given.",
                {"'galley' LIKE 'g_l%'", "true"},
                resolve_like<SameCase>});
  registry.add({{"ilike"},
                "text ILIKE pattern [ESCAPE character]: LIKE in any letter case.",
                {"'Galley' ILIKE 'gAL%'", "true"},
                resolve_like<AnyCase>});
}

}  // namespace galley
