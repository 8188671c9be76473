#pragma once

#include "connectors/file_model.h"

namespace galley {

struct PartitionFormat {
  /// The model may be null. There may be no files if the handle has the option `schema`.
  std::function<std::shared_ptr<const Source>(const SourceHandle&, InputFiles, const FileModel*, Console&)> open;
  /// Whether its types are guessed from values, so that a folder without any cannot give them.
  bool guesses_types = false;
};

template <class Format>
std::shared_ptr<const Source> open_after(const SourceHandle& handle, InputFiles files, const FileModel* model,
                                         Console& console) {
  return std::make_shared<Format>(handle, std::move(files), model, console);
}

/// As `reading_files`, and the adapter also has columns from the names of folders, and one for the name of the file.
InputAdapter reading_partitions(InputAdapter adapter, PartitionFormat format);

/// Adds to what is sought that the script may test any of its words, as `word >= ''`. If none is the name of a
/// partition column, or the script has no conditions, all folders are going to be read, and so all can give the
/// columns.
void seek_words_of(const Span& script, const InputAdapter& adapter, SourceHandle& handle);

/// Files that show the format of an input: all, unless it has many partitions. Finding none is an error.
InputFiles telling_files(const SourceHandle& handle, Console& console);

}  // namespace galley
