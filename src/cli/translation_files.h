#pragma once

#include <string>
#include <vector>

#include "cli/arguments.h"
#include "session/script_text.h"

// What `galley translate` reads and writes.
namespace galley {

struct ScriptFile {
  /// What messages call it.
  std::string name() const { return path == standard_input_path ? "stdin" : path; }

  std::string path;
  /// Empty without `--out`.
  std::string output;
};

struct ScriptFiles {
  std::vector<ScriptFile> scripts;
  bool has_folder = false;
  /// Those in the folders that are no scripts by their names.
  std::size_t other_files = 0;
};

/// In the order of the arguments, and within a folder by name. It is an error if an output would replace an input,
/// or another output.
ScriptFiles find_scripts(const Arguments::Translate& arguments);

/// It is an error if the file is too large, or in UTF-16.
std::string read_script(const ScriptFile& file);

}  // namespace galley
