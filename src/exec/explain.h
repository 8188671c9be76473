#pragma once

#include "exec/profile.h"
#include "optimizer/optimizer.h"

namespace galley {

/// A plan with what was expected of each step and, if it has run with a profile, what happened.
std::string explained(const Optimized& plan, const Profile* profile);

}  // namespace galley
