#include "cli/terminal.h"

#include <poll.h>
#include <unistd.h>

#include <cstdio>

#include "base/environment.h"
#include "base/error.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "cli/signals.h"

namespace galley {

Terminal::Terminal() {
  if (::isatty(STDERR_FILENO) == 1 && environment_variable("TERM") != "dumb") bar_.emplace(ledger_);
}

bool Terminal::write_line(std::FILE* stream, std::string_view line) {
  const std::string text = std::string(line) + '\n';
  const std::unique_lock hidden = bar_ ? bar_->hide() : std::unique_lock<std::mutex>();
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

void Terminal::print(std::string_view line) {
  if (!write_line(stdout, line)) throw system_error("write", "to standard output");
}

void Terminal::note(std::string_view line) { write_line(stderr, line); }

void Terminal::warn(std::string_view message) {
  const std::string safe = without_secrets(message);
  if (ledger_.add_warning(safe)) note("warning: " + safe);
}

void Terminal::fail(const Error& error) {
  if (bar_) bar_->end_work();
  const std::string text(trimmed(error.report()));
  {
    const std::scoped_lock lock(mutex_);
    ending_ = {.is_interrupted = error.code() == Code::cancelled, .error = text};
  }
  note(text);
}

int Terminal::finish(int exit_code) {
  if (bar_) bar_->end_work();
  ending_.exit_code = exit_code;
  ending_.is_interrupted |= exit_code != 0 && caught_signal() != 0;
  const std::optional<std::string> failure = save_report(ending_);
  if (!failure) return exit_code;
  note(trimmed(*failure));
  return exit_code == 0 ? 1 : exit_code;
}

void Terminal::finish_abruptly() {
  std::string text = "galley: error: interrupted";
  {
    const std::scoped_lock lock(mutex_);
    text += '\n' + save_report({.is_interrupted = true, .error = ending_.error.value_or(text)}).value_or("");
  }
  pollfd stream{.fd = STDERR_FILENO, .events = POLLOUT};
  if (::poll(&stream, 1, 0) == 1) std::ignore = ::write(STDERR_FILENO, text.data(), text.size());
}

std::optional<std::string> Terminal::save_report(const Report::Ending& ending) {
  try {
    if (report_) report_->save(ending, ledger_.totals());
    return std::nullopt;
  } catch (const Error& error) {
    return error.report();
  } catch (const std::exception& error) {
    return formatted("galley: error: cannot write the report: {}\n", error.what());
  }
}

}  // namespace galley
