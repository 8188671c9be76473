#pragma once

#include "workbench/exchange.h"
#include "workbench/inventory.h"

namespace galley {

/// It has one of the two functions. An error of usage from either is the request's fault.
struct WorkbenchRoute {
  std::string method;
  std::string path;
  std::function<Reply(const Inventory&, const Request&)> read;
  std::function<Reply(Session&, const Request&)> run;
};

/// Null if there is none.
const WorkbenchRoute* route_at(std::string_view path);

}  // namespace galley
