#pragma once

#include "session/session.h"
#include "workbench/findings.h"

namespace galley {

/// Finds what is wrong with a script, without running a plan or writing anything. `session` is new, and has `findings`
/// as its console. Gives whether the script parses.
bool check_script(const std::shared_ptr<const SourceText>& source, Session& session, FindingList& findings);

}  // namespace galley
