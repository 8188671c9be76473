#pragma once

#include <string>

#include "data/sql_type.h"
#include "sql/lexer.h"
#include "sql/syntax.h"

namespace galley::sql {

/// The type that a name stands for. An unknown one is an `Error`.
SqlType type_of(const TypeName& type);

/// As `typeof` and DESCRIBE spell it: `decimal(15,2)`, `struct<a:int>`.
std::string catalog_name(SqlType type);

}  // namespace galley::sql
