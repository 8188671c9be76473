#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/console.h"
#include "connectors/input_file.h"

// Paths as scripts write them.
namespace galley {

/// The files of an input path: items separated by commas, each a file, a folder or a pattern. Finding none is an error.
InputFiles list_files(std::string_view path, Console& console);

/// The files at any depth below a folder whose name is no pattern.
InputFiles list_folder(std::string_view folder);

/// For `CREATE name *`: the folders directly in `path` that hold a file, by name. Finding none is an error.
std::vector<InputAdapter::Part> list_data_sets(const std::string& path);

/// The absolute path that a path without patterns stands for, with or without `file:`. Another scheme is an error.
std::string local_path(std::string_view path);

/// `part-00007`.
std::string part_name(std::int32_t partition);

}  // namespace galley
