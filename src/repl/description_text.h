#pragma once

#include <string>

#include "data/value.h"

// The descriptions of a workbench, as the REPL prints them. Each text ends in a line break.
namespace galley {

/// `entity` is the word of `\DESCRIBE`. `usage_threshold` is for a data set.
std::string description_text(std::string_view entity, const Value& description,
                             const std::string& usage_threshold = "");

std::string lineage_text(const Value& steps);

std::string syntax_errors_text(const Value& errors);

}  // namespace galley
