#include "connectors/file_sink.h"

#include "connectors/paths.h"

namespace galley {

FileSink::FileSink(const SinkHandle& handle, std::function<bool(std::string_view)> is_part)
    : destination_{.folder = data_set_folder(handle.path, handle.data_set),
                   .is_part = std::move(is_part),
                   .overwrite = handle.options.flag("overwrite"),
                   .is_one_file = handle.is_one_file} {}

}  // namespace galley
