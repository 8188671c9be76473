#pragma once

#include <string_view>

namespace galley {

/// For a `catch` block. Throws an `Error` or a lack of memory on, and anything else as an `Error` that names `what`.
[[noreturn]] void rethrow_as_error(std::string_view what);

/// Calls a plug-in's code, which may throw anything.
decltype(auto) guarded(std::string_view what, auto&& code) {
  try {
    return code();
  } catch (...) {
    rethrow_as_error(what);
  }
}

}  // namespace galley
