#pragma once

#include <string>
#include <string_view>

// The reference of TDL's library, in Markdown, from what its functions, operations and adapters declare.
namespace galley {

std::string reference_page();

/// What that page says of one name. It is an error if there is no such name.
std::string reference_of(std::string_view name);

}  // namespace galley
