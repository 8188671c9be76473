#pragma once

#include <functional>
#include <string_view>

#include "translate/outcome.h"

namespace galley::fuzz {

/// Translates a script that may read the tables of tests/impala/tables.sql. `choice` picks the version of Spark.
void translate_script(std::string_view script, unsigned choice,
                      const std::function<void(const translate::Outcome&, const translate::Catalog&)>& take);

}  // namespace galley::fuzz
