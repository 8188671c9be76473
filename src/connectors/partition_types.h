#pragma once

#include <set>
#include <string>
#include <string_view>

// A format with room for notes keeps the types of the columns that went into the names of its folders.
namespace galley {

/// The option by which the sink of one file is told them, as a schema's text.
inline constexpr std::string_view partition_types_option = "partition_types";
/// The key of that text in a Parquet footer.
inline constexpr std::string_view partition_types_key = "galley.partition_types";

/// A further base for the `Source` of such a format.
class KeepsPartitionTypes {
 public:
  virtual ~KeepsPartitionTypes() = default;

  /// Those of all files. They may differ, as each task of a cluster goes by its own folders.
  virtual std::set<std::string> partition_types() const = 0;
};

}  // namespace galley
