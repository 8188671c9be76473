#include "connectors/files_ahead.h"

#include <algorithm>

#include "connectors/remote_calls.h"

namespace galley {
namespace {

constexpr std::uint64_t max_bytes_ahead = 32 << 20;
constexpr std::size_t max_steps_ahead = 256;

std::shared_ptr<const File> started(const WantedBytes& wanted) {
  std::shared_ptr<const File> file = wanted.file->open();
  for (const auto& [offset, bytes] : wanted.ranges) file->will_read(offset, bytes);
  file->read_at(0, {});
  return file;
}

}  // namespace

std::shared_ptr<const File> FilesAhead::take(std::size_t step) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const File> file;
  if (const auto found = open_.extract(step)) {
    file = found.mapped().file;
  } else if (const WantedBytes wanted = wanted_(step); wanted.file) {
    file = started(wanted);
  }
  next_ = std::max(next_, step + 1);
  if (file) open_after(step);
  return file;
}

void FilesAhead::open_after(std::size_t step) {
  // Steps that nobody took must not hold the room for ever.
  std::erase_if(open_, [&](const auto& entry) { return entry.first + max_steps_ahead < step; });
  std::uint64_t held = 0;
  for (const auto& entry : open_) held += entry.second.bytes;
  try {
    for (; next_ < step + max_steps_ahead && open_.size() < max_calls_at_once; ++next_) {
      const WantedBytes wanted = wanted_(next_);
      std::uint64_t bytes = 0;
      for (const WantedBytes::Range& range : wanted.ranges) bytes += range.bytes;
      held += bytes;
      if (held > max_bytes_ahead) return;
      if (wanted.file) open_[next_] = {started(wanted), bytes};
    }
  } catch (const std::exception&) {
    // That step fails in its turn.
    ++next_;
  }
}

}  // namespace galley
