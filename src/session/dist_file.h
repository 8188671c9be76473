#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tdl/syntax.h"

// The JSON file that directs `galley dist`.
namespace galley {

inline constexpr std::size_t max_dist_file_bytes = std::size_t{16} << 20;

/// The statements that a task equals. Their places are in the file, where all values of parameters are masked.
struct DistTask {
  tdl::Create create;
  /// It may have no changes.
  tdl::Alter alter;
  tdl::Copy copy;
  Span source, dest;

  tdl::Block statements() const;
};

struct DistDirection {
  std::string name;
  std::vector<DistTask> tasks;
};

/// `file` is for messages. None of them shows a parameter's value.
std::vector<DistDirection> parse_dist_file(const std::string& file, std::string_view text);

}  // namespace galley
