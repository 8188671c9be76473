#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "translate/context.h"

// What impala-shell does with a statement before Impala sees it.
namespace galley::translate {

/// A statement with the values of its variables.
struct Expansion {
  /// [begin, end) of the text took the place of [written_begin, written_end).
  struct Edit {
    std::size_t begin, end, written_begin, written_end;
  };

  /// Where an offset of the text was as it was written. All of a value is where its variable was.
  std::size_t written_offset(std::size_t offset) const;

  std::string text;
  std::vector<Edit> edits;
};

std::string_view leading_word(std::string_view text);

class Shell {
 public:
  /// As `--var` does. The value may use the variables before it.
  void define(std::string_view name, std::string_view value);

  /// Fills `into`, to which the offsets of the context's findings refer. A variable without a value becomes Spark's.
  void expand(Context& context, std::string_view written, Expansion& into) const;

  /// Follows SET VAR and UNSET VAR, and refuses the shell's other commands. False for a statement of Impala.
  bool run_command(Context& context, std::string_view statement);

 private:
  std::string value_of(Context& context, const std::string& name) const;
  std::size_t expand_reference(Context& context, std::string_view written, std::size_t at, bool is_quoted,
                               Expansion& into) const;

  /// By names in lower case.
  std::map<std::string, std::string> variables_;
};

}  // namespace galley::translate
