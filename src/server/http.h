#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "workbench/exchange.h"

// All that Galley needs of HTTP. Only http.cpp sees the library, whose header is slow to compile.
namespace galley {

inline constexpr std::size_t max_request_bytes = std::size_t{16} << 20;
inline constexpr std::size_t max_connections = 128;

struct HttpAddress {
  std::string host;
  std::uint16_t port = 0;
};

/// The value of a header, by its name in any letter case.
using FindHeader = std::function<std::optional<std::string>(const std::string& name)>;

/// Answers on threads of its own while it lives.
class HttpServer {
 public:
  /// May refuse a request before its body is read.
  using Guard = std::function<std::optional<Reply>(const FindHeader&)>;

  HttpServer(const HttpAddress& address, Guard guard, Answer answer);
  /// Waits for the answers that have begun.
  ~HttpServer();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

/// It is an error if there is no reply. An empty token is not sent.
Reply send_over_http(const HttpAddress& address, const std::string& token, const Request& request);

}  // namespace galley
