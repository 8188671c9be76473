#pragma once

#include "operations/stream.h"
#include "tdl/environment.h"
#include "tdl/term.h"

namespace galley::tdl {

/// Rewrites a transform that edits the record it has fetched, so that it keeps each new value in a variable and makes
/// the record only where it yields it. Such a record is never built.
///
/// Gives nothing if there is no edit, or if the difference could show: the record must be fetched in one place, have
/// the same attributes on every path, not be edited in a loop or after its YIELD, and never be used whole.
std::optional<Routine> with_edits_in_variables(const Environment& environment, const Routine& transform,
                                               const Stream& source, RecordType into,
                                               const std::vector<std::pair<std::string, Value>>& variables);

}  // namespace galley::tdl
