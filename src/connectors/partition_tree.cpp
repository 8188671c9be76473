#include "connectors/partition_tree.h"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "base/unicode.h"
#include "connectors/remote_calls.h"
#include "connectors/remote_path.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

std::vector<PartitionName> names_in(const std::string& path, std::span<const std::string> columns) {
  std::vector<PartitionName> names;
  for (const auto& part : path | std::views::split('/') | std::views::drop(1)) {
    const std::optional<PartitionName> name = parse_partition_name(std::string_view(part));
    const auto is_it = [&](const std::string& column) { return equal_ignoring_case(column, name->column); };
    if (name && std::ranges::any_of(columns, is_it)) names.push_back(*name);
  }
  return names;
}

}  // namespace

std::unique_ptr<const InputFolder> InputFolder::top_of(const SourceHandle& handle,
                                                       std::span<const std::string> declared) {
  auto top = std::make_unique<InputFolder>(InputFiles());
  auto& items = top->content_->folders;
  const std::string_view path = handle.path;
  for (const std::string_view text : handle.literal_path ? std::vector{path} : split_patterns(path)) {
    const PatternParts parts = handle.literal_path ? PatternParts{handle.path} : cut_at_wildcard(text);
    const auto [system, fixed] = locate(parts.fixed.empty() && !text.empty() ? "." : parts.fixed, handle.options);
    const std::optional<FileEntry> found = system->status(fixed);
    if (!found) throw Error(Code::io, "no file matches {}", shown(text));
    const auto item =
        std::make_shared<const Item>(items.size(), std::string(text), system, FileMatcher(*system, parts.rest));
    auto folder = std::make_unique<InputFolder>(*top, item, item->matcher.top(fixed));
    const bool is_file = parts.rest.empty() && !found->is_folder;
    if (is_file) folder->content_ = Content{{system->file(fixed, *found)}};
    folder->names_ = names_in(is_file ? folder_of(fixed) : fixed, declared);
    items.push_back(std::move(folder));
  }
  return top;
}

InputFolder::InputFolder(const InputFolder& parent, std::shared_ptr<const Item> item, FileMatcher::Folder place)
    : parent_(&parent), item_(std::move(item)), place_(std::move(place)) {
  if (auto name = parse_partition_name(last_name_of(path()))) {
    names_.push_back(*std::move(name));
  }
}

const PartitionName* InputFolder::name_for(std::string_view column) const {
  const PartitionName* found = nullptr;
  for (const InputFolder* folder = this; folder; folder = folder->parent_) {
    for (const PartitionName& name : folder->names_ | std::views::reverse) {
      if (equal_ignoring_case(name.column, column)) found = &name;
    }
  }
  return found;
}

const InputFolder::Content& InputFolder::content() const {
  const std::scoped_lock lock(mutex_);
  if (content_) return *content_;
  if (links_back()) return content_.emplace();
  FileMatcher::Findings found = item_->matcher.look_into(place_);
  content_ = {.files = std::move(found.files), .near_misses = std::move(found.near_misses)};
  for (FileMatcher::Folder& folder : found.folders) {
    content_->folders.push_back(std::make_unique<InputFolder>(*this, item_, std::move(folder)));
  }
  return *content_;
}

bool InputFolder::is_listed() const {
  const std::scoped_lock lock(mutex_);
  return content_.has_value();
}

bool InputFolder::links_back() const {
  std::error_code ignored;
  for (const InputFolder* above = parent_; above->item_ && !is_remote(); above = above->parent_) {
    if (fs::equivalent(path(), above->path(), ignored)) return true;
  }
  return false;
}

bool InputFolder::overlaps(const std::string& other) const {
  if (is_remote() != is_remote_path(other)) return false;
  if (is_remote()) return RemotePath(path()).is_in(RemotePath(other)) || RemotePath(other).is_in(RemotePath(path()));
  const auto overlaps = [prefix = child_of(other, "")](const fs::path& own) {
    return (own / "").native().starts_with(prefix) || prefix.starts_with((own / "").native());
  };
  std::error_code gone;
  const fs::path resolved = fs::canonical(path(), gone);
  return !gone && overlaps(resolved);
}

void InputFolder::hold_files_in(const std::string& replaced) const {
  if (!is_listed()) {
    if (!overlaps(replaced)) return;
    try {
      content();
    } catch (const Error& error) {
      // A folder that cannot be listed is an error only for those who read it.
      if (is_remote() || error.code() != Code::io) throw;
      return;
    }
  }
  for (const auto& file : content().files) file->hold_if_in(replaced);
  for (const auto& folder : content().folders) folder->hold_files_in(replaced);
}

std::optional<InputFolders> folders_with_files(const InputFolder& top, const FolderTest& wanted, std::size_t most) {
  InputFolders found;
  for (InputFolders level{&top}; !level.empty();) {
    if (level.size() > 1 && std::ranges::any_of(level, &InputFolder::is_remote)) {
      call_side_by_side(level.size(), [&](std::size_t place) { level[place]->content(); });
    }
    for (const InputFolder* folder : std::exchange(level, {})) {
      if (!folder->content().files.empty()) found.push_back(folder);
      for (const auto& inner : folder->content().folders) {
        if (wanted(*inner)) level.push_back(inner.get());
      }
      if (found.size() + level.size() > most) return std::nullopt;
    }
  }
  return found;
}

/// The recursion is bounded by the limit on the length of a path.
const InputFolder* last_folder(const InputFolder& top, const FolderTest& wanted, const FolderTest& is_good) {
  try {
    top.content();
  } catch (const Error& error) {
    if (top.is_remote() || error.code() != Code::io) throw;
    return nullptr;
  }
  // Partitions come before other folders, which may hold anything.
  for (const bool is_partition : {true, false}) {
    for (const auto& folder : top.content().folders | std::views::reverse) {
      if (folder->names().empty() == is_partition || !wanted(*folder)) continue;
      if (const InputFolder* found = last_folder(*folder, wanted, is_good)) return found;
    }
  }
  return !top.content().files.empty() && is_good(top) ? &top : nullptr;
}

std::vector<FileInFolder> files_in(const InputFolders& folders) {
  std::vector<FileInFolder> files;
  for (const InputFolder* folder : folders) {
    for (const auto& file : folder->content().files) files.push_back({file, folder});
  }
  if (folders.size() > 1) {
    std::ranges::sort(files, {},
                      [](const FileInFolder& own) { return std::tie(own.folder->item()->number, own.file->path()); });
  }
  return files;
}

InputFiles without_folders(std::span<const FileInFolder> files) {
  return files | std::views::transform(&FileInFolder::file) | std::ranges::to<std::vector>();
}

}  // namespace galley
