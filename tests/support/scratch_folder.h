#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/file.h"

namespace galley {

/// A temporary folder, which is removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() : root_(std::filesystem::canonical(std::filesystem::temp_directory_path()) / "galley-test-XXXXXX") {
    if (!::mkdtemp(root_.data())) throw system_error("create", root_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(root_, ignored);
  }

  /// Absolute, and without links.
  std::string path(std::string_view name = "") const { return name.empty() ? root_ : root_ + '/' + std::string(name); }

  /// Makes or replaces a file, and the folders above it. Returns its path.
  std::string write(std::string_view name, std::string_view content) const {
    const std::filesystem::path file = path(name);
    std::filesystem::create_directories(file.parent_path());
    std::filesystem::remove(file);
    File::append_to(file).write(content);
    return file;
  }

  std::string read(std::string_view name) const { return File::open(path(name)).read_all(); }

 private:
  std::string root_;
};

}  // namespace galley
