#include "connectors/uploaded_files.h"

#include <ranges>

#include "connectors/remote_calls.h"

namespace galley {

std::string UploadedFiles::path_of(const std::string& name) const {
  return is_one_file_ ? folder_ : child_of(folder_, name);
}

File UploadedFiles::append_to(const std::string& name, const Start& start) {
  const std::scoped_lock lock(mutex_);
  if (!files_.contains(name)) {
    adopt(name, start);
    files_[name] =
        std::make_shared<UploadedFile>(uploads_[name], std::shared_ptr<UploadRoom>(statement_, &statement_->room));
  }
  return {path_of(name), files_[name]};
}

void UploadedFiles::adopt(const std::string& name, const Start& start) {
  require(!uploads_.contains(name), "two tasks wrote one file");
  uploads_.emplace(name, start(path_of(name)));
}

void UploadedFiles::complete() {
  for (const auto& file : files_ | std::views::values) file->sync();
  statement_->room.wait_for_all();
}

void UploadedFiles::clear_up(const std::shared_ptr<const UploadGroup>& group) {
  if (uploads_.empty() && !group) return;
  std::string& cause = statement_->failure_of_abort;
  try {
    if (cause.empty()) abort(group);
  } catch (const std::exception& failure) {
    cause = failure.what();
  }
  if (!cause.empty())
    statement_->console.warn(formatted("unfinished uploads may be left under {}: {}", folder_, cause));
}

void UploadedFiles::abort(const std::shared_ptr<const UploadGroup>& group) const {
  constexpr std::chrono::seconds patience{10};
  const auto answers = std::make_shared<std::atomic<std::size_t>>(0);
  const auto all =
      in_background([uploads = std::vector(std::from_range, uploads_ | std::views::values), group, answers] {
        call_side_by_side(uploads.size(), [&](std::size_t i) {
          uploads[i]->abort();
          ++*answers;
        });
        if (group) group->close([&] { ++*answers; });
      });
  for (std::size_t before = 0; all.wait_for(patience) != std::future_status::ready; before = *answers) {
    if (*answers == before) throw Error(Code::io, "the server does not answer");
  }
  all.get();
}

}  // namespace galley
