#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "connectors/text_file.h"

// How the records of a JSON file follow each other.
namespace galley {

enum class JsonLayout { lines, objects, array };

/// The words of the option `layout`, in that order.
inline constexpr std::array<std::string_view, 3> json_layout_names{"lines", "objects", "array"};

/// How all the files of a source are read.
struct JsonFormat {
  /// If it is not set, each file's first record shows it.
  std::optional<JsonLayout> layout;
  bool sets_aside = false;
};

/// Moves a window from the start of a file to its first record.
JsonLayout read_json_start(TextWindow& window, const JsonFormat& format);

}  // namespace galley
