#pragma once

#include <string>
#include <string_view>
#include <vector>

// What the REPL makes of the lines that have gathered.
namespace galley {

enum class InputKind { command, script, sql };

/// A SELECT is TDL's if it has an INTO.
InputKind kind_of_input(std::string_view text);

/// Each is a command, a query, or statements of TDL. None unless the text ends in a `;` that is in no block, string or
/// comment.
std::vector<std::string> parts_of_input(std::string_view text);

/// `line`, which follows `before` in the input, with a terminal's codes for colours. Keywords change their letter case.
std::string coloured_line(std::string_view before, std::string_view line);

}  // namespace galley
