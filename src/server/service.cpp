#include "server/service.h"

#include "connectors/remote_calls.h"
#include "server/http.h"

namespace galley {
namespace {

/// Each holds a connection, and the rest are for requests that need not wait.
constexpr std::size_t max_waiting = max_connections / 2;

}  // namespace

Reply Service::answer(const Request& request) {
  if (request.method == "POST" && request.path == "/exec/cancel") {
    if (request.body.empty()) return Reply::error(Reply::bad_request, "the id is missing");
    cancel(request.body);
    return {};
  }
  if (!Workbench::needs_session(request)) return workbench_.answer(request);
  std::unique_lock lock(mutex_);
  if (is_closed_) return Reply::error(Reply::busy, "the server is stopping");
  if (waiting_.size() == max_waiting)
    return Reply::error(Reply::busy, formatted("{} requests are waiting for the session", max_waiting));
  std::future<Reply> reply = waiting_.emplace_back(request).reply.get_future();
  has_work_.notify_one();
  lock.unlock();
  return reply.get();
}

void Service::cancel(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (id == running_id_) statement_.request();
  waiting_.remove_if([&](Turn& turn) {
    if (turn.request.parameter("id") != id) return false;
    turn.reply.set_value(Reply::error(Reply::failed, "galley: error: interrupted"));
    return true;
  });
}

void Service::run_until(const Cancellation& end) {
  std::unique_lock lock(mutex_);
  while (!end.requested()) {
    if (!has_work_.wait_for(lock, time_between_checks, [&] { return !waiting_.empty(); })) continue;
    Turn turn = std::move(waiting_.front());
    waiting_.pop_front();
    running_id_ = turn.request.parameter("id");
    // One that came too late for the request before.
    statement_.withdraw();
    lock.unlock();
    turn.reply.set_value(workbench_.answer(turn.request));
    lock.lock();
    running_id_.clear();
  }
  is_closed_ = true;
  for (Turn& turn : waiting_) turn.reply.set_value(Reply::error(Reply::busy, "the server is stopping"));
  waiting_.clear();
}

}  // namespace galley
