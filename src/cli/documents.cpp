#include "cli/documents.h"

#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/file.h"

namespace galley {

void save_document(const std::string& path, std::string_view text) {
  namespace fs = std::filesystem;
  const fs::path target = fs::absolute(path);
  const fs::path staged = target.parent_path() / formatted(".galley-document-{}", getpid());
  // Where one of these fails, the next step says why.
  std::error_code ignored;
  fs::create_directories(target.parent_path(), ignored);
  fs::remove(staged, ignored);
  try {
    File file = File::append_to(staged);
    file.write(text);
    file.sync();
    if (std::rename(staged.c_str(), target.c_str()) != 0) throw system_error("write", path);
  } catch (const Error&) {
    fs::remove(staged, ignored);
    throw;
  }
}

}  // namespace galley
