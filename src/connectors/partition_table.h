#pragma once

#include "connectors/partition_input.h"
#include "connectors/partition_tree.h"

namespace galley {

inline constexpr std::string_view merging_hint = "with the option merge_schema, they come from all folders";

/// Files as one table, some of whose fields come from their paths.
struct PartitionTable {
  struct FieldSource {
    enum class Is { stored, key, file };

    Is is = Is::stored;
    /// Among the fields of the model, or the keys.
    std::size_t place = 0;
  };

  std::unique_ptr<const InputFolder> top;
  std::vector<PartitionColumn> keys;

  PartitionFormat format;
  /// What the format is given. It has nothing of the keys.
  SourceHandle handle;
  /// It settles the stored fields.
  std::shared_ptr<const Source> model;
  InputFiles model_files;
  /// Where the model's files are, for messages. Empty if they are all files, or none.
  std::string model_place;
  /// Whether the script lists the columns, so that it misses no others.
  bool has_listed_columns = false;

  SourceMetadata metadata;
  // These two are for each field. The statistics are those of keys.
  std::vector<FieldSource> sources;
  std::vector<FieldStatistics> statistics;
  double estimated_rows = 0;
  bool format_applies_filters = false;

  /// All that a task needs, as the driver chooses its files.
  auto wired(this auto& self) {
    return std::tie(self.keys, self.model_place, self.metadata.fields, self.sources, self.format_applies_filters);
  }
};

/// The console outlives the source.
std::shared_ptr<const Source> source_of(PartitionTable table, Console& console);

void warn_of_stored_key(const std::string& column, const std::string& path, Console& console);

}  // namespace galley
