#include "exec/protected_sources.h"

#include "spi/source.h"

namespace galley {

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
  std::erase_if(anywhere_, [](const auto& entry) { return entry.expired(); });
  ask(anywhere_);
  // What is held stays held, so these need not be asked again.
  const std::string prefix = folder.ends_with('/') ? folder : folder + '/';
  for (auto at = by_folder_.lower_bound(prefix); at != by_folder_.end() && at->first.starts_with(prefix);) {
    ask(at->second);
    at = by_folder_.erase(at);
  }
}

}  // namespace galley
