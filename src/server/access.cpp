#include "server/access.h"

#include <arpa/inet.h>
#include <openssl/crypto.h>

#include <cstdlib>

#include "base/environment.h"
#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// No name but `localhost` counts, as whoever owns a name can point it at loopback.
bool is_loopback(const std::string& host) {
  in_addr four{};
  in6_addr six{};
  if (::inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET;
  if (::inet_pton(AF_INET6, host.c_str(), &six) == 1) return IN6_IS_ADDR_LOOPBACK(&six);
  return equal_ignoring_case(host, "localhost");
}

std::string without_port(const std::string& host) {
  return host.starts_with('[') ? host.substr(1, host.find(']') - 1) : host.substr(0, host.find(':'));
}

bool is_from_web_page(const FindHeader& header) {
  return header("Origin") || header("Sec-Fetch-Site").value_or("none") != "none" ||
         !is_loopback(without_port(header("Host").value_or("localhost")));
}

bool bears_token(std::string_view authorization, const std::string& token) {
  constexpr std::string_view scheme = "Bearer ";
  return authorization.size() == scheme.size() + token.size() &&
         equal_ignoring_case(authorization.substr(0, scheme.size()), scheme) &&
         CRYPTO_memcmp(authorization.data() + scheme.size(), token.data(), token.size()) == 0;
}

}  // namespace

std::string take_token() {
  std::string token = environment_variable(token_variable);
  ::unsetenv(token_variable);
  return token;
}

HttpServer::Guard guard_for(const HttpAddress& address, const std::string& token) {
  if (token.empty() && !is_loopback(address.host)) {
    throw Error(Code::usage, "{} is not a loopback address, so the server needs a token", address.host)
        .hint(formatted("set {} to a long random text, for the server and for its clients", token_variable));
  }
  return [token](const FindHeader& header) -> std::optional<Reply> {
    if (token.empty() && is_from_web_page(header))
      return Reply::error(Reply::forbidden, "requests from web pages are refused");
    if (!token.empty() && !bears_token(header("Authorization").value_or(""), token))
      return Reply::error(Reply::unauthorized, formatted("the server needs its token: set {}", token_variable));
    return std::nullopt;
  };
}

}  // namespace galley
