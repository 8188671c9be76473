#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "functions/regex_syntax.h"
#include "spi/scalar.h"

namespace galley {

/// How much backtracking one search may do, and how much memory it may take for it. Past either it is an error.
inline constexpr std::uint32_t max_regex_steps = 200'000'000;
inline constexpr std::size_t max_regex_stack_bytes = std::size_t{64} << 20;

/// A regex in Java's dialect, compiled to machine code.
class Regex : public Prepared {
 public:
  enum class Extent { anywhere, whole_text };

  explicit Regex(std::string_view pattern, RegexFlags flags = {}, Extent extent = Extent::anywhere);
  ~Regex();

  const std::string& pattern() const { return pattern_; }
  std::size_t group_count() const { return group_count_; }

  /// Looks for the first match. The subject must live for as long as its matches are used.
  bool find(std::string_view subject);
  /// Looks on from the match that was found last, and from one character later if that was empty.
  bool find_next();

  /// The offsets of the match that was found last.
  std::size_t match_begin() const { return offsets_[0]; }
  std::size_t match_end() const { return offsets_[1]; }
  /// The text of one of its groups, which is empty if the group took no part. An unknown group is an error.
  std::string_view group(std::int64_t number) const;

  /// Appends `replacement`, with `$n` and `${name}` standing for the groups of the match that was found last.
  void append_replacement(std::string& out, std::string_view replacement) const;

 private:
  class Program;

  std::size_t read_group_reference(std::string_view replacement, std::size_t& offset) const;
  bool search(Program& program, std::size_t from);

  std::string pattern_;
  std::size_t group_count_;
  std::map<std::string, std::size_t, std::less<>> group_numbers_;
  std::unique_ptr<Program> program_;
  /// Only for a pattern with `\G`, which after an empty match is not where the search starts.
  std::unique_ptr<Program> program_after_empty_match_;
  std::string_view subject_;
  const std::size_t* offsets_ = nullptr;
};

}  // namespace galley
