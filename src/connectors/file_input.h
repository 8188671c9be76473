#pragma once

#include <functional>
#include <memory>

#include "connectors/input_file.h"

namespace galley {

/// Makes a format's source of just these files, of which there is at least one. The handle's path is only for messages.
using OpenFiles = std::function<std::shared_ptr<const Source>(const SourceHandle&, InputFiles, Console&)>;

template <class Format>
std::shared_ptr<const Source> open_as(const SourceHandle& handle, InputFiles files, Console& console) {
  return std::make_shared<Format>(handle, std::move(files), console);
}

/// The files that the handle's path and options name. Finding none is an error.
InputFiles list_input(const SourceHandle& handle, Console& console);

/// Completes the adapter of a format: it gets the options of storage, `list_data_sets`, and an `open` that passes what
/// `list_input` finds to `open_files`.
InputAdapter reading_files(InputAdapter adapter, OpenFiles open_files);

}  // namespace galley
