#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "connectors/input_file.h"

namespace galley {

/// What one step of a scan reads.
struct WantedBytes {
  struct Range {
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
  };

  /// Null if it reads nothing, or a local file.
  const InputFile* file = nullptr;
  std::vector<Range> ranges;
};

/// Opens the remote files of a scan's next steps, so that their bytes come while the threads work on earlier ones.
class FilesAhead {
 public:
  /// `wanted` is also asked for steps after the last.
  explicit FilesAhead(std::function<WantedBytes(std::size_t)> wanted) : wanted_(std::move(wanted)) {}

  /// The file of a step, with its ranges on their way. Null if it wants none. Any thread may call it.
  std::shared_ptr<const File> take(std::size_t step);

 private:
  struct Open {
    std::shared_ptr<const File> file;
    std::uint64_t bytes = 0;
  };

  void open_after(std::size_t step);

  std::function<WantedBytes(std::size_t)> wanted_;
  std::mutex mutex_;
  std::map<std::size_t, Open> open_;
  /// The first step that was not looked at.
  std::size_t next_ = 0;
};

}  // namespace galley
