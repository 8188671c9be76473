#include "workbench/workbench.h"

#include "base/failure.h"
#include "base/unicode.h"
#include "workbench/routes.h"
#include "workbench/shapes.h"
#include "workbench/transcript.h"

namespace galley {
namespace {

Reply reply_or_failure(const std::function<Reply()>& route) {
  try {
    return route();
  } catch (...) {
    const Error error = current_failure();
    return error.code() == Code::usage ? Reply::error(Reply::bad_request, error.what())
                                       : Reply::error(Reply::failed, trimmed(error.report()));
  }
}

Reply with_lines(Reply reply, const Transcript::Lines& lines) {
  if (reply.status == Reply::bad_request) return reply;
  const bool has_failed = reply.status == Reply::failed;
  const Value body = has_failed ? shape::from_json(reply.body) : shape::object();
  body.members().put("stdout", shape::Member(lines.printed).value);
  body.members().put("stderr", shape::Member(lines.noted).value);
  if (reply.status == Reply::ok) body.members().put("result", Value(std::string_view(reply.body)));
  return {has_failed ? Reply::failed : Reply::ok, shape::to_json(body)};
}

}  // namespace

Reply Reply::error(int status, std::string_view message) {
  return {status, shape::to_json(shape::object({{"error", message}}))};
}

Workbench::Workbench(const Settings& settings, Console& console, Cancellation& statement,
                     const std::function<void(Session&)>& prepare)
    : statement_(statement),
      transcript_(std::make_unique<Transcript>(console)),
      session_(settings, *transcript_, statement) {
  prepare(session_);
  transcript_->end();
  take_inventory();
}

Workbench::~Workbench() = default;

bool Workbench::needs_session(const Request& request) {
  const WorkbenchRoute* const route = route_at(request.path);
  return route && route->method == request.method && route->run;
}

Reply Workbench::answer(const Request& request) {
  const WorkbenchRoute* const route = route_at(request.path);
  if (!route) return Reply::error(Reply::not_found, formatted("there is no route {}", shown(request.path)));
  if (route->method != request.method)
    return Reply::error(Reply::wrong_method, formatted("{} takes {}", route->path, route->method));
  if (route->run) return answer_with_session(request);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<const Inventory> inventory = inventory_;
  lock.unlock();
  return reply_or_failure([&] { return route->read(*inventory, request); });
}

Reply Workbench::answer_with_session(const Request& request) {
  const bool wants_lines = request.parameter("output") == "true";
  transcript_->begin(wants_lines);
  Reply reply = reply_or_failure([&] { return route_at(request.path)->run(session_, request); });
  statement_.withdraw();
  const Transcript::Lines lines = transcript_->end();
  return reply_or_failure([&] {
    take_inventory();
    return wants_lines ? with_lines(std::move(reply), lines) : std::move(reply);
  });
}

void Workbench::take_inventory() {
  auto inventory = std::make_shared<const Inventory>(session_);
  const std::scoped_lock lock(mutex_);
  inventory_.swap(inventory);
}

}  // namespace galley
