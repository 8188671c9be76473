#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "connectors/text_scan.h"
#include "formats/json_columns.h"

// For EXPLAIN: what `csv` and `json` have decided, spelt as the options that would say the same.
namespace galley {

/// A line for each thing that `decide` says of a file, at whose start the window stands.
std::vector<std::string> decisions_on_files(std::span<const TextRanges> files,
                                            const std::function<std::string(TextWindow&)>& decide);

/// The types of these fields, and how their numbers and dates are spelt.
std::vector<std::string> decisions_on_columns(std::span<const JsonType> columns, std::span<const std::size_t> fields,
                                              bool has_sampled_all);

}  // namespace galley
