#include "cli/progress_bar.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <ranges>

#include "base/error.h"
#include "base/secrets.h"
#include "session/cell.h"

namespace galley {
namespace {

constexpr std::chrono::milliseconds time_before_bar{1000}, time_between_frames{200};
constexpr std::size_t bar_width = 20;

std::string rounded_count(double count) {
  if (count < 1e4) return formatted("{:.0f}", count);
  return count < 1e6   ? formatted("{:.0f}k", count / 1e3)
         : count < 1e9 ? formatted("{:.1f}M", count / 1e6)
                       : formatted("{:.2f}G", count / 1e9);
}

std::string clock_text(double seconds) {
  const auto whole = std::llround(seconds);
  return formatted("{}:{:02}", whole / 60, whole % 60);
}

}  // namespace

void ProgressBar::begin_plan(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  rows_ = bytes_ = 0;
  all_bytes_ = bytes;
  plan_start_ = Clock::now();
  if (!drawer_.joinable()) drawer_ = std::jthread(std::bind_front(&ProgressBar::draw_until, this));
}

void ProgressBar::add_read(std::uint64_t rows, std::uint64_t bytes) {
  rows_.fetch_add(rows, std::memory_order_relaxed);
  bytes_.fetch_add(bytes, std::memory_order_relaxed);
}

void ProgressBar::end_work() {
  drawer_ = {};
  const std::unique_lock lock = hide();
  const std::vector<Ledger::Output> outputs = ledger_.totals().outputs;
  for (const Ledger::Output& output : outputs | std::views::drop(was_drawn_ ? earlier_outputs_ : outputs.size())) {
    const std::string line = formatted("wrote {} {} to {}\n", output.rows, output.rows == 1 ? "row" : "rows",
                                       Cell(without_secrets(output.path)).text);
    std::fputs(line.c_str(), stderr);
  }
  earlier_outputs_ = outputs.size();
  was_drawn_ = false;
}

std::unique_lock<std::mutex> ProgressBar::hide() {
  std::unique_lock lock(mutex_);
  if (std::exchange(is_on_screen_, false)) std::fputs("\r\x1b[K", stderr);
  return lock;
}

void ProgressBar::draw_until(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  for (auto pause = time_before_bar; !stopped_.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = time_between_frames) {
    // A line that wraps could not be drawn over, and a job in the background must keep off the screen.
    winsize size{};
    const std::size_t room = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
    if (const pid_t foreground = ::tcgetpgrp(STDERR_FILENO); foreground > 0 && foreground != ::getpgrp()) continue;
    std::fputs(formatted("\r{}\x1b[K", line().substr(0, room)).c_str(), stderr);
    is_on_screen_ = was_drawn_ = true;
  }
}

std::string ProgressBar::line() const {
  const double seconds = std::max(std::chrono::duration<double>(Clock::now() - plan_start_).count(), 1e-3);
  const auto rows = static_cast<double>(rows_);
  const std::string counts = formatted("{} rows, {} rows/s", rounded_count(rows), rounded_count(rows / seconds));
  // Nothing is known of what a generator will give, or of how far one compressed file has been read.
  if (bytes_ == 0 || all_bytes_ == 0)
    return formatted("working for {}{}", clock_text(seconds), rows_ > 0 ? ", " + counts : "");
  const double share = std::min(static_cast<double>(bytes_) / static_cast<double>(all_bytes_), 1.0);
  const std::string left = share > 0.999 ? "finishing" : clock_text(seconds * (1 - share) / share) + " left";
  return formatted("[{:<{}}] {:3.0f}% {}, {}", std::string(static_cast<std::size_t>(share * bar_width), '='), bar_width,
                   100 * share, counts, left);
}

}  // namespace galley
