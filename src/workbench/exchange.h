#pragma once

#include <functional>
#include <map>
#include <string>

// What passes between a client and a workbench, in one process or over HTTP. docs/server.md lists the routes.
namespace galley {

struct Request {
  std::string method;
  std::string path;
  std::map<std::string, std::string> parameters;
  std::string body;

  /// Empty if it is not given.
  std::string parameter(const std::string& name) const {
    const auto found = parameters.find(name);
    return found == parameters.end() ? "" : found->second;
  }
};

struct Reply {
  static constexpr int ok = 200, nothing = 204, bad_request = 400, unauthorized = 401, forbidden = 403, not_found = 404,
                       wrong_method = 405, too_large = 413, failed = 500, busy = 503;

  /// With the body `{"error": MESSAGE}`.
  static Reply error(int status, std::string_view message);

  int status = nothing;
  std::string body;
};

using Answer = std::function<Reply(const Request&)>;

}  // namespace galley
