#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace galley {

/// Replaces each `?` that PostgreSQL would find outside strings, quoted names and comments. `??` becomes one `?`.
std::string with_placeholders_replaced(std::string_view sql, bool strings_have_escapes,
                                       const std::function<std::string()>& replacement);

}  // namespace galley
