#pragma once

#include <functional>
#include <string>

#include "connectors/input_file.h"

namespace galley {

/// A source of some files of an input, whose fields a source of other files is to have, with their types. One that a
/// file lacks is NULL there, and a value that does not fit is an error.
struct FileModel {
  /// Of the same format and handle.
  const Source& source;
  /// To be told of the columns that the files have, each with a file that has it.
  std::function<void(const std::string& column, const std::string& path)> note_column;
};

}  // namespace galley
