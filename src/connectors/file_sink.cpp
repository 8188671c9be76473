#include "connectors/file_sink.h"

#include "connectors/file_system.h"
#include "connectors/paths.h"
#include "connectors/remote_output.h"

namespace galley {

FileSink::FileSink(const SinkHandle& handle, std::function<bool(std::string_view)> is_part)
    : destination_{.folder = data_set_folder(handle.path, handle.data_set),
                   .is_part = std::move(is_part),
                   .overwrite = handle.options.flag("overwrite"),
                   .is_one_file = handle.is_one_file},
      options_(handle.options) {}

std::shared_ptr<Transaction> FileSink::begin(const WriteContext& context) const {
  return begin_remote(destination_, options_, context);
}

std::vector<OptionSpec> with_upload_options(std::vector<OptionSpec> options) {
  options = with_storage_options(std::move(options));
  options.push_back({.name = "content_type",
                     .doc = "For S3: the media type of the objects.",
                     .fallback = Value("application/octet-stream")});
  return options;
}

}  // namespace galley
