#pragma once

#include <functional>

#include "cli/arguments.h"
#include "session/session.h"

namespace galley {

/// Checks all tasks of the direction that the arguments choose, and then runs them, each in a session of its own.
void run_dist(const Arguments::Dist& arguments, const std::function<std::unique_ptr<Session>()>& new_session);

}  // namespace galley
