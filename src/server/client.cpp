#include "server/client.h"

#include "base/random.h"
#include "connectors/remote_calls.h"
#include "workbench/shapes.h"
#include "workbench/workbench.h"

namespace galley {
namespace {

Reply without_lines(Reply reply, Console& console) {
  if (reply.status != Reply::ok && reply.status != Reply::failed) return reply;
  const Value body = shape::from_json(reply.body);
  for (const std::string& line : shape::texts(shape::at(body, "stdout"))) console.print(line);
  for (const std::string& line : shape::texts(shape::at(body, "stderr"))) console.note(line);
  if (reply.status == Reply::failed) return reply;
  return shape::at(body, "result").is_null() ? Reply() : Reply{Reply::ok, shape::text_at(body, "result")};
}

}  // namespace

Reply ask_server(const HttpAddress& address, const std::string& token, Request request, Cancellation& statement,
                 Console& console) {
  if (request.body.size() > max_request_bytes)
    throw Error(Code::limit, "the script is larger than the {} MiB that a server takes", max_request_bytes >> 20);
  if (!Workbench::needs_session(request)) return send_over_http(address, token, request);
  const std::string id = random_name();
  request.parameters["id"] = id;
  request.parameters["output"] = "true";
  std::future<Reply> reply = std::async(std::launch::async, [&] { return send_over_http(address, token, request); });
  while (reply.wait_for(5 * time_between_checks) != std::future_status::ready) {
    // Again and again, as it may overtake the request.
    if (statement.requested()) send_over_http(address, token, {"POST", "/exec/cancel", {}, id});
  }
  statement.withdraw();
  return without_lines(reply.get(), console);
}

}  // namespace galley
