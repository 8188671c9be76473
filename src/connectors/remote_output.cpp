#include "connectors/remote_output.h"

#include <algorithm>
#include <ranges>

#include "base/random.h"
#include "connectors/folder_claim.h"
#include "connectors/partition_names.h"
#include "connectors/remote_calls.h"
#include "connectors/uploaded_files.h"
#include "data/recipes.h"
#include "spi/late_writing.h"

namespace galley {
namespace {

/// For each file its name, and what its upload has handed over.
using Receipt = std::map<std::string, std::string>;

class RemoteAttempt final : public WriteAttempt {
 public:
  struct Target {
    std::string folder;
    bool is_one_file = false;
    std::string content_type;
    Options storage;
    UploadGroup::Name group;
  };

  RemoteAttempt(const Target& target, const WriteContext& context)
      : content_type_(target.content_type),
        group_(store_of(target.folder, target.storage).group(target.group)),
        files_(target.folder, target.is_one_file, std::make_shared<UploadingStatement>(context)) {}

  RemoteAttempt(const RemoteAttempt&) = delete;
  ~RemoteAttempt() override { files_.clear_up(nullptr); }

  File append_to(const std::string& name) override {
    return files_.append_to(name, [&](const std::string& path) { return group_->upload(path, content_type_); });
  }

  std::string hand_over() override {
    files_.complete();
    const Receipt receipt = awaited(in_background([group = group_, uploads = files_.uploads()] {
      Receipt all;
      for (const auto& [name, upload] : uploads) all[name] = upload->hand_over();
      // Once the driver has cleared up, nobody else would abort them.
      if (!all.empty()) group->check_open();
      return all;
    }));
    files_.release();
    return encoded(receipt);
  }

 private:
  std::string content_type_;
  std::shared_ptr<const UploadGroup> group_;
  UploadedFiles files_;
};

/// The uploads of every attempt have ids of their own, so its name is not needed.
std::unique_ptr<WriteAttempt> begin_attempt(const RemoteAttempt::Target& target, const WriteContext& context,
                                            const std::string& /*name*/) {
  return std::make_unique<RemoteAttempt>(target, context);
}

class RemoteOutput final : public Transaction, public KnowsFolders {
 public:
  RemoteOutput(Destination destination, const Options& options, const WriteContext& context)
      : destination_(std::move(destination)),
        options_(options),
        content_type_(options.text("content_type")),
        store_(store_of(destination_.folder, options)),
        statement_(statement_of(context)),
        files_(destination_.folder, destination_.is_one_file, statement_) {
    if (std::ranges::any_of(content_type_, [](unsigned char c) { return c < ' '; })) {
      throw Error(Code::script, "the content_type {} holds a control character", shown(content_type_));
    }
    check_destination();
    if (!destination_.overwrite) find_old_parts();
  }

  RemoteOutput(const RemoteOutput&) = delete;
  ~RemoteOutput() override { files_.clear_up(group_); }

  File append_to(const std::string& name) override {
    return files_.append_to(name, [&](const std::string& path) { return store_.upload(path, content_type_); });
  }

  Delegation delegate() override {
    const std::string& folder = destination_.folder;
    const std::string place =
        child_of(destination_.is_one_file ? folder_of(folder) : folder, ".galley-" + random_name());
    const UploadGroup::Name name = awaited(in_background([&store = store_, place] { return store.open_group(place); }));
    group_ = store_.group(name);
    const RemoteAttempt::Target target{folder, destination_.is_one_file, content_type_,
                                       settled_storage_options(options_), name};
    return portable<std::unique_ptr<WriteAttempt>(const WriteContext&, const std::string&)>(begin_attempt, target);
  }

  void adopt(const std::string& receipt) override {
    for (const auto& [name, handed_over] : decoded<Receipt>(receipt)) {
      files_.adopt(name, [&](const std::string& path) { return group_->adopt(path, handed_over); });
    }
  }

  std::set<std::string> written_folders() const override {
    std::set<std::string> folders;
    for (const std::string& name : files_.uploads() | std::views::keys) folders.emplace(folder_of(name));
    return folders;
  }

  void prepare() override {
    const UploadedFiles::Uploads& uploads = files_.uploads();
    if (destination_.is_one_file && uploads.size() != 1) {
      throw Error(Code::io, "cannot write the file {}: the adapter made {} parts", destination_.folder, uploads.size());
    }
    files_.complete();
    if (destination_.is_one_file) check_destination();
    if (!destination_.overwrite) find_old_parts();
  }

  /// Once it has begun to publish it is not interrupted, as that would leave old and new parts mixed.
  void commit() override {
    const std::vector uploads(std::from_range, files_.uploads() | std::views::values);
    std::atomic<std::size_t> published = 0;
    try {
      std::optional<FolderClaim> claim;
      if (!destination_.is_one_file) claim.emplace(store_, destination_.folder, statement_->console);
      std::vector<std::string> stale = find_old_parts();
      std::erase_if(stale, [&](const std::string& name) { return files_.uploads().contains(name); });
      call_side_by_side(uploads.size(), [&](std::size_t i) {
        if (claim) claim->check();
        uploads[i]->publish();
        ++published;
      });
      files_.release();
      call_side_by_side(stale.size(), [&](std::size_t i) {
        claim->check();
        store_.remove(child_of(destination_.folder, stale[i]));
      });
    } catch (Error& error) {
      error.note(formatted("{} of the {} new files of {} are known to be published, and old ones may be left",
                           published.load(), uploads.size(), destination_.folder));
      for (const std::string& folder : statement_->published_folders) error.note(formatted("{} is published", folder));
      throw;
    }
    statement_->published_folders.push_back(destination_.folder);
  }

 private:
  static std::shared_ptr<UploadingStatement> statement_of(const WriteContext& context) {
    const auto* const earlier = dynamic_cast<const RemoteOutput*>(context.earlier.get());
    return earlier ? earlier->statement_ : std::make_shared<UploadingStatement>(context);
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
    const std::set<std::string> written = written_folders();
    const auto list = [&store = store_, folder = destination_.folder, deep = destination_.replaces != parts] {
      return store.list(folder, deep);
    };
    std::vector<std::string> names;
    for (const FileEntry& entry : awaited(in_background(list))) {
      const std::string folder = folder_of(entry.name);
      if (entry.is_folder || !destination_.is_part(last_name_of(entry.name))) continue;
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

  Destination destination_;
  Options options_;
  std::string content_type_;
  const RemoteStore& store_;
  std::shared_ptr<UploadingStatement> statement_;
  UploadedFiles files_;
  /// Null unless tasks write.
  std::shared_ptr<UploadGroup> group_;
};

}  // namespace

std::shared_ptr<Transaction> begin_remote(Destination destination, const Options& options,
                                          const WriteContext& context) {
  if (!is_remote_path(destination.folder)) return nullptr;
  return std::make_shared<RemoteOutput>(std::move(destination), options, context);
}

}  // namespace galley
