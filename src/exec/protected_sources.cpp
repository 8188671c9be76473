#include "exec/protected_sources.h"

#include "spi/source.h"

namespace galley {

void ProtectedSources::add(const std::shared_ptr<const Source>& source) {
  if (additions_until_forgetting_ == 0) forget_expired();
  --additions_until_forgetting_;
  unsorted_.emplace_back(source);
}

void ProtectedSources::forget_expired() {
  additions_until_forgetting_ = 1;
  const auto thin_out = [&](Sources& sources) {
    std::erase_if(sources, [](const auto& entry) { return entry.expired(); });
    additions_until_forgetting_ += sources.size();
  };
  thin_out(unsorted_);
  thin_out(anywhere_);
  for (auto& [folder, sources] : by_folder_) thin_out(sources);
  std::erase_if(by_folder_, [](const auto& entry) { return entry.second.empty(); });
}

void ProtectedSources::hold_files_in(const std::string& folder) {
  for (; !unsorted_.empty(); unsorted_.pop_back()) {
    const std::shared_ptr<const Source> source = unsorted_.back().lock();
    if (!source) continue;
    if (const auto folders = source->folders()) {
      for (const std::string& own : *folders) by_folder_[own].push_back(source);
    } else {
      anywhere_.push_back(source);
    }
  }

  const auto ask = [&](const Sources& sources) {
    for (const auto& entry : sources) {
      if (const auto source = entry.lock()) source->hold_files_in(folder);
    }
  };
  ask(anywhere_);
  // What is held stays held, so these need not be asked again.
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  for (auto at = by_folder_.lower_bound(prefix); at != by_folder_.end() && at->first.starts_with(prefix);) {
    ask(at->second);
    at = by_folder_.erase(at);
  }
}

}  // namespace galley
