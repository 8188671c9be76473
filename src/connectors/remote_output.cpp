#include "connectors/remote_output.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "connectors/partition_leftovers.h"
#include "connectors/remote_calls.h"
#include "connectors/uploads.h"

namespace galley {
namespace {

/// With its final slash. Empty for a name without a folder.
std::string_view folder_of(std::string_view name) { return name.substr(0, name.rfind('/') + 1); }

/// What the outputs of one statement share.
struct Statement {
  explicit Statement(const WriteContext& context) : room(context.memory_limit, context.check) {}

  UploadRoom room;
  std::vector<std::string> published_folders;
  /// Why an abort failed. The others would only wait as long, to fail alike.
  std::string failure_of_abort;
};

class RemoteOutput final : public Transaction {
 public:
  RemoteOutput(Destination destination, const Options& options, const WriteContext& context)
      : destination_(std::move(destination)),
        content_type_(options.text("content_type")),
        store_(store_of(destination_.folder, options)),
        console_(context.console) {
    if (std::ranges::any_of(content_type_, [](unsigned char c) { return c < ' '; })) {
      throw Error(Code::script, "the content_type {} holds a control character", shown(content_type_));
    }
    const auto* const earlier = dynamic_cast<const RemoteOutput*>(context.earlier.get());
    statement_ = earlier ? earlier->statement_ : std::make_shared<Statement>(context);
    check_destination();
    if (!destination_.overwrite) find_old_parts();
  }

  RemoteOutput(const RemoteOutput&) = delete;

  ~RemoteOutput() override {
    if (is_published_ || files_.empty()) return;
    std::string& cause = statement_->failure_of_abort;
    try {
      if (cause.empty()) abort();
    } catch (const std::exception& failure) {
      cause = failure.what();
    }
    if (!cause.empty())
      console_.warn(formatted("unfinished uploads may be left under {}: {}", destination_.folder, cause));
  }

  File append_to(const std::string& name) override {
    const std::string path = destination_.is_one_file ? destination_.folder : child_of(destination_.folder, name);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<UploadedFile>& file = files_[name];
    if (!file)
      file = std::make_shared<UploadedFile>(store_.upload(path, content_type_),
                                            std::shared_ptr<UploadRoom>(statement_, &statement_->room));
    return {path, file};
  }

  void prepare() override {
    if (destination_.is_one_file && files_.size() != 1) {
      throw Error(Code::io, "cannot write the file {}: the adapter made {} parts", destination_.folder, files_.size());
    }
    for (const auto& file : files_ | std::views::values) file->sync();
    statement_->room.wait_for_all();
    if (destination_.is_one_file) check_destination();
    stale_ = find_old_parts();
    std::erase_if(stale_, [&](const std::string& name) { return files_.contains(name); });
  }

  /// It is not interrupted, as that would leave old and new parts mixed.
  void commit() override {
    const std::vector<std::shared_ptr<Upload>> uploads = all_uploads();
    std::atomic<std::size_t> published = 0;
    try {
      call_side_by_side(uploads.size(), [&](std::size_t i) {
        uploads[i]->publish();
        ++published;
      });
      is_published_ = true;
      call_side_by_side(stale_.size(), [&](std::size_t i) { store_.remove(child_of(destination_.folder, stale_[i])); });
    } catch (Error& error) {
      error.note(formatted("{} of the {} new files of {} are known to be published, and old ones may be left",
                           published.load(), uploads.size(), destination_.folder));
      for (const std::string& folder : statement_->published_folders) error.note(formatted("{} is published", folder));
      throw;
    }
    statement_->published_folders.push_back(destination_.folder);
  }

 private:
  std::vector<std::shared_ptr<Upload>> all_uploads() const {
    return files_ | std::views::transform([](const auto& entry) { return entry.second->upload(); }) |
           std::ranges::to<std::vector>();
  }

  void check_destination() const {
    const std::string& path = destination_.folder;
    const std::optional<FileEntry> found =
        awaited(in_background([&store = store_, path] { return store.status(path); }));
    if (!found) return;
    if (found->is_folder == destination_.is_one_file) {
      throw Error(Code::io, "cannot write {}: a {} has that name", path, found->is_folder ? "folder" : "file")
          .hint(found->is_folder ? "with a / at its end, the path is a folder of parts" : "");
    }
    if (destination_.is_one_file && !destination_.overwrite)
      throw Error(Code::io, "the output {} already exists", path);
  }

  /// Those that the files so far replace. It is an error if they may not.
  std::vector<std::string> find_old_parts() const {
    using enum Destination::Replaces;
    if (destination_.is_one_file) return {};
    const auto written = files_ | std::views::keys | std::views::transform(folder_of) | std::ranges::to<std::set>();
    const auto list = [&store = store_, folder = destination_.folder, deep = destination_.replaces != parts] {
      return store.list(folder, deep);
    };
    std::vector<std::string> names;
    for (const FileEntry& entry : awaited(in_background(list))) {
      const std::string_view folder = folder_of(entry.name);
      if (entry.is_folder || !destination_.is_part(std::string_view(entry.name).substr(folder.size()))) continue;
      if (destination_.replaces == written_partitions ? !written.contains(folder) : !is_partition_path(folder))
        continue;
      if (!destination_.overwrite) {
        throw Error(Code::io, "the output {} already exists", child_of(destination_.folder, entry.name))
            .hint("@overwrite=TRUE replaces the old parts");
      }
      names.push_back(entry.name);
    }
    return names;
  }

  /// Goes on for as long as the server answers.
  void abort() const {
    constexpr std::chrono::seconds patience{10};
    const auto aborted = std::make_shared<std::atomic<std::size_t>>(0);
    const auto all = in_background([uploads = all_uploads(), aborted] {
      call_side_by_side(uploads.size(), [&](std::size_t i) {
        uploads[i]->abort();
        ++*aborted;
      });
    });
    for (std::size_t before = 0; all.wait_for(patience) != std::future_status::ready; before = *aborted) {
      if (*aborted == before) throw Error(Code::io, "the server does not answer");
    }
    all.get();
  }

  Destination destination_;
  std::string content_type_;
  const RemoteStore& store_;
  Console& console_;
  std::shared_ptr<Statement> statement_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<UploadedFile>> files_;
  std::vector<std::string> stale_;
  bool is_published_ = false;
};

}  // namespace

std::shared_ptr<Transaction> begin_remote(Destination destination, const Options& options,
                                          const WriteContext& context) {
  if (!is_remote_path(destination.folder)) return nullptr;
  return std::make_shared<RemoteOutput>(std::move(destination), options, context);
}

}  // namespace galley
