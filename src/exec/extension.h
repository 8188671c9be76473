#pragma once

#include "exec/job.h"

namespace galley {

std::size_t run_extension(Job& job, const Node& node, const op::Extension& extension, const Outlet& out);

}  // namespace galley
