#pragma once

#include <string>
#include <string_view>

namespace galley::translate {

/// A page in Markdown, with its last section, that of the functions, made anew from what they declare.
std::string with_table_of_functions(std::string_view page);

}  // namespace galley::translate
