#pragma once

#include "repl/line_editor.h"
#include "repl/session_link.h"

namespace galley {

/// What could stand at the cursor of `line`, which follows `before` in the input.
Completions completions_for(const SessionLink& session, std::string_view before, const std::string& line,
                            std::size_t cursor);

}  // namespace galley
