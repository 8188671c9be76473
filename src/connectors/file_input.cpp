#include "connectors/file_input.h"

#include "connectors/file_system.h"
#include "connectors/paths.h"

namespace galley {

InputFiles list_input(const SourceHandle& handle, Console& console) {
  return handle.literal_path ? list_folder(handle.path, handle.options)
                             : list_files(handle.path, console, handle.options);
}

InputAdapter reading_files(InputAdapter adapter, OpenFiles open_files) {
  adapter.options = with_storage_options(std::move(adapter.options));
  adapter.open = [open_files = std::move(open_files)](const SourceHandle& handle, Console& console) {
    return open_files(handle, list_input(handle, console), console);
  };
  adapter.list_data_sets = list_data_sets;
  return adapter;
}

}  // namespace galley
