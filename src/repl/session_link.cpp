#include "repl/session_link.h"

#include <algorithm>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/lexer.h"
#include "workbench/shapes.h"

namespace galley {

const Entity* entity_starting(std::string_view prefix) {
  const auto found = std::ranges::find_if(
      entities, [&](const Entity& entity) { return entity.word.starts_with(upper_cased(prefix)); });
  return prefix.empty() || found == entities.end() ? nullptr : &*found;
}

std::string SessionLink::text(const Request& request) const {
  Reply reply = answer_(request);
  if (reply.status == Reply::ok || reply.status == Reply::nothing) return std::move(reply.body);
  const std::string message = reply.body.starts_with('{') ? shape::text_at(shape::from_json(reply.body), "error") : "";
  if (reply.status == Reply::failed && !message.empty()) throw Complaint{message};
  throw Error(Code::usage, "{}",
              message.empty() ? formatted("the server answers with the status {}", reply.status) : message);
}

Value SessionLink::json(const Request& request) const { return shape::from_json(text(request)); }

std::vector<std::string> SessionLink::names(const std::string& path) const {
  return shape::texts(json({"GET", path + "/enum"}));
}

}  // namespace galley
