#include "connectors/arrow_store.h"

#include <arrow/io/interfaces.h>

namespace galley {
namespace {

FileEntry entry_of(const arrow::fs::FileInfo& info, std::string name) {
  return {std::move(name), info.IsDirectory(), info.IsDirectory() ? 0 : static_cast<std::uint64_t>(info.size())};
}

}  // namespace

std::optional<FileEntry> ArrowStore::status(const std::string& path) const {
  const arrow::fs::FileInfo info = checked("find", path, system_->GetFileInfo(inner(path)));
  if (!info.IsFile() && !info.IsDirectory()) return std::nullopt;
  return entry_of(info, info.base_name());
}

std::vector<FileEntry> ArrowStore::list(const std::string& folder, bool at_any_depth) const {
  arrow::fs::FileSelector selector;
  selector.base_dir = inner(folder);
  selector.allow_not_found = true;
  selector.recursive = at_any_depth;
  const std::string start = child_of(selector.base_dir, "");
  std::vector<FileEntry> entries;
  for (const arrow::fs::FileInfo& info : checked("list", folder, system_->GetFileInfo(selector))) {
    if (info.path().size() > start.size()) entries.push_back(entry_of(info, info.path().substr(start.size())));
  }
  return entries;
}

void ArrowStore::read(const std::string& path, std::uint64_t size, std::uint64_t offset, std::span<char> into) const {
  // With the size at hand, opening costs no request.
  arrow::fs::FileInfo info(inner(path), arrow::fs::FileType::File);
  info.set_size(static_cast<std::int64_t>(size));
  const auto file = checked("read", path, system_->OpenInputFile(info));
  const auto count =
      checked("read", path, file->ReadAt(static_cast<std::int64_t>(offset), std::ssize(into), into.data()));
  if (count < std::ssize(into)) throw failure("read", path, "it became shorter while it was being read");
}

}  // namespace galley
