#pragma once

#include "base/cancellation.h"
#include "base/console.h"
#include "server/http.h"

namespace galley {

/// Gives the reply and the lines that a workbench in this process would. A request to `statement` asks the server to
/// stop it, and is then withdrawn.
Reply ask_server(const HttpAddress& address, const std::string& token, Request request, Cancellation& statement,
                 Console& console);

}  // namespace galley
