#pragma once

#include "exec/engine.h"
#include "session/rejects.h"
#include "spi/registry.h"

// Files as SQL reads and writes them, through the adapters.
namespace galley {

/// What `USING adapter OPTIONS (...)` or `FROM 'path'` says.
struct FileTable {
  /// In any letter case. Empty if the names of the files are to tell.
  std::string adapter;
  std::string path;
  /// Their names are in any letter case too.
  std::vector<Argument> options;
  /// `a INT, b STRING`, or empty.
  std::string schema;
  /// Anywhere in the script that reads it.
  Span script;
};

/// A file table whose files have been found.
class OpenTable {
 public:
  OpenTable(FileTable table, std::vector<SourceHandle::Comparison> sought, const Registry& registry, Console& console);

  const std::shared_ptr<const Source>& source() const { return source_; }

  std::optional<Rejects>& rejects() { return rejects_; }

  /// With SQL's types, in columns that no other plan has.
  Rel plan() const;

 private:
  std::shared_ptr<const Source> source_;
  std::string description_;
  std::optional<Rejects> rejects_;
  /// The schema, if the adapter takes none, so that its columns have to be cast.
  SqlType casts_;
};

/// Whether the options of the input adapter say where the rows are, as those of a database do.
bool needs_no_path(const Registry& registry, std::string_view adapter);

/// Where `COPY query TO path` writes: one file if the path has the extension of a format, else a folder of parts. The
/// option `format` names the adapter. The plan is not prepared yet.
Output output_for(const Rel& query, const std::string& path, std::vector<Argument> options, const Registry& registry,
                  Console& console);

/// Removes the options of that name, in any letter case, and gives the text of the last.
std::optional<std::string> take_option(std::vector<Argument>& options, std::string_view name);

}  // namespace galley
