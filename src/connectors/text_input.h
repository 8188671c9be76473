#pragma once

#include <cstddef>

#include "connectors/input_file.h"

// The adapters that read text. The size of a split never changes what they read.
namespace galley {

/// Enough to pay for a read, and little enough that the text is still in the cache when its fields are used.
inline constexpr std::size_t text_split_bytes = std::size_t{256} << 10;

/// `hadoopText`.
InputAdapter text_lines_input(std::size_t split_bytes = text_split_bytes);

/// `textColumnar`.
InputAdapter text_columnar_input(std::size_t split_bytes = text_split_bytes);

/// Reads the files as `textColumnar` does, except that `_` is a name like any other.
std::shared_ptr<const Source> open_plain_text_columns(const SourceHandle& handle, InputFiles files, Console& console);

}  // namespace galley
