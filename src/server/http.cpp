#include "server/http.h"

#include <thread>

#include "base/error.h"

#define CPPHTTPLIB_LISTEN_BACKLOG 256
#define CPPHTTPLIB_NO_DEFAULT_USER_AGENT
#include <httplib.h>

namespace galley {
namespace {

constexpr const char* json_type = "application/json";

void set_reply(httplib::Response& response, Reply reply) {
  response.status = reply.status;
  if (reply.status != Reply::nothing) response.set_content(std::move(reply.body), json_type);
  response.set_header("X-Content-Type-Options", "nosniff");
  if (reply.status == Reply::unauthorized) response.set_header("WWW-Authenticate", "Bearer");
}

Request request_from(const httplib::Request& request, std::string body) {
  return {request.method, request.path, {request.params.begin(), request.params.end()}, std::move(body)};
}

}  // namespace

struct HttpServer::Parts {
  httplib::Server server;
  std::jthread listener;
};

HttpServer::HttpServer(const HttpAddress& address, Guard guard, Answer answer) : parts_(std::make_unique<Parts>()) {
  httplib::Server& server = parts_->server;
  server.new_task_queue = [] { return new httplib::ThreadPool(4, max_connections); };
  // The default would let a second server share the port, and take every other request.
  server.set_socket_options([](int socket) {
    const int on = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server.set_tcp_nodelay(true).set_payload_max_length(max_request_bytes);
  // The body of a refused request is never read, so it must not be taken for the next request.
  server.set_keep_alive_max_count(1);
  server.set_pre_routing_handler(
      [guard = std::move(guard)](const httplib::Request& request, httplib::Response& response) {
        std::optional<Reply> refusal = guard([&](const std::string& name) {
          return request.has_header(name) ? std::optional(request.get_header_value(name)) : std::nullopt;
        });
        if (refusal) set_reply(response, std::move(*refusal));
        return refusal ? httplib::Server::HandlerResponse::Handled : httplib::Server::HandlerResponse::Unhandled;
      });
  const httplib::Server::Handler without_body = [answer](const httplib::Request& request, httplib::Response& response) {
    set_reply(response, answer(request_from(request, request.body)));
  };
  // The body is text however it is labelled, and curl calls it a form.
  const httplib::Server::HandlerWithContentReader with_body =
      [answer = std::move(answer)](const httplib::Request& request, httplib::Response& response,
                                   const httplib::ContentReader& read) {
        std::string body;
        const auto take = [&](const char* bytes, std::size_t count) {
          return body.append(bytes, count).size() <= max_request_bytes;
        };
        const bool is_whole = !request.is_multipart_form_data() && read(take);
        if (response.status == Reply::too_large || body.size() > max_request_bytes) {
          set_reply(response, Reply::error(Reply::too_large,
                                           formatted("the body is larger than {} MiB", max_request_bytes >> 20)));
        } else {
          set_reply(response, is_whole ? answer(request_from(request, std::move(body)))
                                       : Reply::error(Reply::bad_request, "the body is not one whole text"));
        }
      };
  const std::string all = ".*";
  server.Get(all, without_body).Delete(all, without_body).Post(all, without_body).Put(all, without_body);
  server.Post(all, with_body).Put(all, with_body);
  if (!server.bind_to_port(address.host, address.port))
    throw system_error("listen on", formatted("{}:{}", address.host, address.port))
        .hint("-i chooses the address, and -p the port");
  parts_->listener = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpServer::~HttpServer() { parts_->server.stop(); }

Reply send_over_http(const HttpAddress& address, const std::string& token, const Request& request) {
  httplib::ClientImpl client(address.host, address.port);
  client.set_connection_timeout(std::chrono::seconds(10));
  // A script takes as long as it takes.
  client.set_read_timeout(std::chrono::days(24));
  client.set_payload_max_length(std::numeric_limits<std::size_t>::max());
  if (!token.empty()) client.set_bearer_token_auth(token);
  const std::string path =
      httplib::append_query_params(request.path, {request.parameters.begin(), request.parameters.end()});
  httplib::Result result = request.method == "GET"   ? client.Get(path)
                           : request.method == "PUT" ? client.Put(path, request.body, json_type)
                                                     : client.Post(path, request.body, json_type);
  if (!result) {
    throw Error(Code::io, "the server at {}:{} does not answer: {}", address.host, address.port,
                httplib::to_string(result.error()))
        .hint("galley serve starts one; -i and -p say where it is");
  }
  return {result->status, std::move(result->body)};
}

}  // namespace galley
