#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace galley {

/// A pattern with `?`, `*`, `**`, `[sets]`, `{alternatives}` and `\` escapes.
///
/// It follows all readings of the pattern at once, so a character costs no more than the pattern's length, and a path
/// can be matched name by name on the way down.
class Glob {
 public:
  /// The places in the pattern that the text so far leads to. If there are none, nothing that follows can match.
  using Places = std::vector<std::uint32_t>;

  enum class Wildcards { on, off };

  /// An unclosed `[` or `{` is an error.
  explicit Glob(std::string_view pattern);

  Places start() const { return settled({0}); }
  Places after(Places places, std::string_view text, Wildcards wildcards = Wildcards::on) const;
  bool is_match(const Places& places) const;
  /// Whether the pattern can end anywhere within `text`.
  bool matches_start_of(Places places, std::string_view text) const;

 private:
  struct Step {
    enum class Takes { nothing, literal, one_of, one_not_of, rest_of_name, anything };

    Takes takes = Takes::nothing;
    /// The first and last characters of each range.
    std::vector<std::pair<char32_t, char32_t>> ranges;
    /// Where the match may go on without a character.
    Places jumps;
  };

  static Step parse_set(std::string_view pattern, std::size_t& offset);
  Places after_character(const Places& places, char32_t character, Wildcards wildcards) const;
  /// With all the places that jumps lead to, each once.
  Places settled(Places pending) const;

  /// The last one takes nothing, and stands for the end.
  std::vector<Step> steps_;
};

/// The items of a list, which commas separate unless they are escaped or within braces.
std::vector<std::string_view> split_patterns(std::string_view list);

/// A pattern, cut after the last `/` before its first wildcard.
struct PatternParts {
  /// With its escapes undone.
  std::string fixed;
  /// Empty if there is no wildcard.
  std::string_view rest;
};

PatternParts cut_at_wildcard(std::string_view pattern);

}  // namespace galley
