#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/console.h"
#include "base/source.h"

// Reads scripts and variables files, and stops at their limits: a wrong path may name a data file, or an endless pipe.
namespace galley {

inline constexpr std::string_view standard_input_path = "-";

/// All of a local file or of standard input. `name` is for messages.
std::string read_at_most(const std::string& path, std::string_view name, std::size_t most_bytes);

struct NamedText {
  std::string name;
  std::string content;
};

/// The files that a list of patterns finds. Messages name a file as the user would: from the working directory, if
/// it is below that.
std::vector<NamedText> read_files(const std::string& paths, Console& console);
void append_files(SourceText& text, const std::string& paths, Console& console);

void append_standard_input(SourceText& text);

}  // namespace galley
