#include "cli/terminal.h"

#include <cstdio>

#include "base/error.h"
#include "base/secrets.h"

namespace galley {
namespace {

bool write_line(std::FILE* stream, std::string_view line) {
  const std::string text = std::string(line) + '\n';
  return std::fwrite(text.data(), 1, text.size(), stream) == text.size() && std::fflush(stream) == 0;
}

}  // namespace

void Terminal::print(std::string_view line) {
  if (!write_line(stdout, line)) throw system_error("write", "to standard output");
}

void Terminal::note(std::string_view line) { write_line(stderr, line); }

void Terminal::warn(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  if (warned_.emplace(message).second) note(formatted("warning: {}", without_secrets(message)));
}

}  // namespace galley
