#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/console.h"
#include "connectors/input_file.h"

// Paths as scripts write them.
namespace galley {

/// The files of an input path: items separated by commas, each a file, a folder or a pattern. Finding none is an error.
/// The options say how to reach S3.
InputFiles list_files(std::string_view path, Console& console, const Options& options = {});

/// Of files of whose names the pattern `item` matches only the start.
void warn_of_near_misses(std::string_view item, const std::vector<std::string>& paths, Console& console);

/// The files at any depth below a folder whose name is no pattern.
InputFiles list_folder(std::string_view folder, const Options& options = {});

/// For `CREATE name *`: the folders directly in `path` that hold a file, by name. Finding none is an error.
std::vector<InputAdapter::Part> list_data_sets(const std::string& path, const Options& options = {});

/// The absolute path that a path without patterns stands for, with or without `file:`. Another scheme is an error.
std::string local_path(std::string_view path);

/// The folder of a data set under an output path. A name that would lead out of the path is an error.
std::string data_set_folder(std::string_view path, std::string_view data_set);

/// `part-00007`.
std::string part_name(std::int32_t partition);

/// What follows the number in the name of a part, such as `.gz`. Nothing for a name that is no part's.
std::optional<std::string_view> part_suffix(std::string_view name);

}  // namespace galley
