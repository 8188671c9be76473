#pragma once

#include <set>

#include "tdl/parser.h"
#include "workbench/findings.h"

namespace galley {

/// Checks the names and the parameters of all statements by their text alone, whether they would run or not. Gives the
/// offsets of those that are sure to fail. `doubtful` are the names in statements with syntax errors.
std::set<std::uint32_t> check_names(const tdl::Block& script, const std::set<std::string>& doubtful,
                                    const std::vector<std::string>& given_variables, FindingList& findings);

}  // namespace galley
