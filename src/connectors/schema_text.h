#pragma once

#include <span>
#include <string>

#include "data/sql_type.h"

namespace galley {

/// As the option `schema` has them. Unlike the name of a type, it parses whatever the names are.
std::string schema_text(std::span<const SqlType::Member> members);

}  // namespace galley
