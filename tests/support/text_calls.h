#pragma once

#include <array>
#include <string>

#include "base/error.h"
#include "data/value_text.h"
#include "functions/library.h"
#include "functions/text_operators.h"

namespace galley {

/// The text of what a string function, LIKE or DIGEST gives.
std::string text_call(std::string_view name, const auto&... arguments) {
  Registry registry;
  add_string_functions(registry);
  registry.add(like_operator());
  registry.add(digest_operator());
  Random random;
  return text_of((*registry.functions.find(name))->make_kernel()->call(std::array{Value(arguments)...}, random));
}

/// The message with which such a call fails, or an empty text if it does not.
std::string text_call_error(std::string_view name, const auto&... arguments) {
  try {
    text_call(name, arguments...);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

}  // namespace galley
