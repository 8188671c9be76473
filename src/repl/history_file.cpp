#include "repl/history_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

#include "base/error.h"
#include "base/file.h"
#include "base/number_text.h"
#include "base/secrets.h"
#include "base/unicode.h"

namespace galley {

HistoryFile::HistoryFile(std::string path, Console& console) : path_(std::move(path)), console_(console) {
  std::ifstream file(path_);
  for (std::string entry; std::getline(file, entry);) {
    std::string line;
    for (std::size_t at = entry.find(':') + 1; at < entry.size(); ++at) {
      const bool is_escaped = entry[at] == '\\' && at + 1 < entry.size();
      at += is_escaped ? 1 : 0;
      line += is_escaped && entry[at] == 'n' ? '\n' : entry[at];
    }
    lines_.push_back(from_utf8_lossy(line));
  }
}

void HistoryFile::add(const std::string& line, const std::string& before) {
  if (!lines_.empty() && lines_.back() == line) return;
  lines_.push_back(line);
  if (path_.empty()) return;
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  std::string entry = formatted("{}:", std::chrono::floor<std::chrono::milliseconds>(now).count());
  const std::string input = before + line;
  for (const char c : without_secrets(with_secrets_starred(input, std::string_view(input).substr(before.size()))))
    entry += c == '\\' ? "\\\\" : c == '\n' ? "\\n" : std::string_view(&c, 1);
  // Only its owner may read a new one.
  if (const int made = ::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR); made >= 0)
    ::close(made);
  try {
    File::append_to(path_).write(entry + '\n');
  } catch (const Error& error) {
    console_.warn(formatted("the history is not saved: {}", error.what()));
    path_.clear();
  }
}

std::string HistoryFile::expanded(const std::string& line) const {
  if (line.size() < 2 || !line.starts_with('!') || line[1] == ' ' || line[1] == '=') return line;
  const std::string event = line.starts_with("!!") ? "!" : line.substr(1, line.find_first_of(" ;") - 1);
  const std::optional<std::int64_t> number = event == "!" ? -1 : parse_long(event);
  const auto fitting =
      std::ranges::find_last_if(lines_, [&](const std::string& old) { return old.starts_with(event); });
  const std::int64_t place = !number       ? fitting.begin() - lines_.begin()
                             : *number < 0 ? std::ssize(lines_) + *number
                                           : *number - 1;
  if (place < 0 || place >= std::ssize(lines_)) throw Error(Code::usage, "the history has no entry !{}", event);
  return lines_[place] + line.substr(1 + event.size());
}

}  // namespace galley
