#pragma once

#include "exec/job.h"

// How each kind of node runs. `Job::run` chooses among these.
namespace galley {

std::size_t run_operator(Job& job, const Node& node, const op::Scan& scan, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Values& values, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Filter& filter, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Project& project, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Unpack& unpack, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Deal& deal, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Union& both, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Join& join, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Aggregate& aggregate, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Repeat& repeat, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Sample& sample, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Cluster& cluster, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Transform& transform, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Sorted& sorted, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Expand& expand, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Sort& sort, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Limit& limit, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Window& window, const Outlet& out);
std::size_t run_operator(Job& job, const Node& node, const op::Generate& generate, const Outlet& out);

std::size_t run_lateral_join(Job& job, const Node& node, const op::Join& join, const Outlet& out);
std::size_t run_merge_join(Job& job, const Node& node, const op::Join& join, const Outlet& out);
std::size_t run_streaming_aggregate(Job& job, const Node& node, const op::Aggregate& aggregate, const Outlet& out);

}  // namespace galley
