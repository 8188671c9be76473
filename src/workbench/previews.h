#pragma once

#include "session/session.h"

// Looks at the data of a session. Each of these runs or optimizes a plan.
namespace galley {

/// Lines `KEY => RECORD`: of random records, or of the first in a partition.
std::vector<std::string> preview_records(Session& session, const std::string& data_set, std::size_t limit,
                                         std::optional<std::size_t> partition);

/// Prints the plan of all that the data set holds.
void preview_plan(Session& session, const std::string& data_set);

/// Prints the first rows of each query, and their count, as a table of at most `width`.
void preview_queries(Session& session, const std::shared_ptr<const SourceText>& queries, std::size_t width);

/// Prints each column's type, NULLs, distinct values, range and histogram.
void preview_summary(Session& session, const std::string& data_set, std::size_t width);

}  // namespace galley
