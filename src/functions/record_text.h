#pragma once

#include <string>
#include <vector>

#include "spi/function.h"

// The kernels that make one text of a record's attributes. Each takes a String for every attribute.
namespace galley::kernels {

/// A line of fields, in quotes where they need them.
FunctionPtr join_fields(std::string_view delimiter);

/// A template of JSON with each `$name$` replaced. Between JSON's quotes the text is escaped.
FunctionPtr fill_json_template(std::string_view json, const std::vector<std::string>& names);

}  // namespace galley::kernels
