#include "connectors/line_counter.h"

#include <algorithm>

#include "connectors/remote_calls.h"

namespace galley {
namespace {

constexpr std::uint64_t bytes_between_marks = 128 << 10;

std::vector<std::uint64_t> lines_on(LineWalk& walk, std::span<const std::uint64_t> positions) {
  std::vector<std::uint64_t> lines;
  lines.reserve(positions.size());
  for (const std::uint64_t position : positions) lines.push_back(walk.advance(position).line);
  return lines;
}

}  // namespace

const LineMark& LineWalk::advance(std::uint64_t position) {
  while (mark_.position < position) {
    if (used_ == filled_) {
      check_remote_interruption();
      buffer_[0] = mark_.follows_return ? '\r' : '\0';
      filled_ = stream_->read(std::span(buffer_).subspan(1));
      used_ = 0;
      if (filled_ == 0) break;
    }
    const std::size_t count = std::min<std::uint64_t>(filled_ - used_, position - mark_.position);
    const char* const before = buffer_.data() + used_;
    std::uint32_t ends = 0;
    for (std::size_t i = 0; i < count; ++i) {
      ends += int{before[i + 1] == '\r'} | (int{before[i + 1] == '\n'} & int{before[i] != '\r'});
    }
    mark_ = {mark_.position + count, mark_.line + ends, before[count] == '\r'};
    used_ += count;
  }
  return mark_;
}

std::vector<std::uint64_t> LineCounter::lines_of(std::span<const std::uint64_t> positions) {
  if (positions.empty()) return {};
  std::unique_lock lock(mutex_);
  if (!opened_) {
    opened_ = file_->input().open();
    marks_ = {file_->known_line()};
    foremost_.emplace(walk_from(marks_[0]));
  }
  if (!file_->is_plain()) return lines_on(*foremost_, positions);

  const std::uint64_t first = marks_[0].position;
  const std::size_t nearest = (positions[0] - first) / bytes_between_marks;
  while (marks_.size() <= nearest) marks_.push_back(foremost_->advance(first + marks_.size() * bytes_between_marks));
  LineWalk walk = walk_from(marks_[nearest]);
  lock.unlock();
  return lines_on(walk, positions);
}

LineWalk LineCounter::walk_from(const LineMark& mark) const {
  return LineWalk(file_->is_plain() ? file_range(opened_, mark.position, opened_->size()) : file_->open(opened_), mark);
}

}  // namespace galley
