#pragma once

#include "server/http.h"

// Whoever may send requests can read and write all that the server's user can.
namespace galley {

inline constexpr const char* token_variable = "GALLEY_TOKEN";

/// Empty if there is none. It is taken out of the environment, where scripts could read it.
std::string take_token();

/// It is an error to listen beyond loopback without a token.
HttpServer::Guard guard_for(const HttpAddress& address, const std::string& token);

}  // namespace galley
