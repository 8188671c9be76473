#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "data/type.h"

// Folder names of the form `column=value`, with Hive's escapes.
namespace galley {

struct PartitionName {
  std::string column;
  /// Nothing for NULL.
  std::optional<std::string> text;
  /// Whether it is spelt `NULL`, which some writers mean as a text and others do not. Only a STRING has it as one.
  bool may_be_null = false;
};

/// Nothing for the name of any other folder.
std::optional<PartitionName> parse_partition_name(std::string_view name);

/// Whether a COPY that replaces all partitions looks into a folder of this name.
bool is_partition_folder(std::string_view name);
/// Whether all the names of a path such as `day=1/hour=2/` are those of partitions. The empty path counts.
bool is_partition_path(std::string_view folders);

/// A value that no name can hold is an error.
std::string partition_name(std::string_view column, const Value& value, SqlType type);

bool can_name_folders(SqlType type);

struct PartitionColumn {
  std::string name;
  SqlType type;
  /// Nobody asked for such a type, so a value fits only if it is written back as the same text.
  bool is_inferred = true;

  /// Nothing if it does not fit.
  std::optional<Value> value_of(const PartitionName& folder) const;
  bool holds(std::span<const PartitionName* const> folders) const;
};

/// The narrowest type that changes none of the values.
SqlType inferred_type(std::span<const PartitionName* const> folders);

}  // namespace galley
