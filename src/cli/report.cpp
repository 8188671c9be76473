#include "cli/report.h"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <ranges>

#include "base/error.h"
#include "base/file.h"
#include "base/secrets.h"
#include "base/unicode.h"
#include "cli/signals.h"
#include "data/value_text.h"
#include "formats/json_document.h"
#include "session/documents.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

std::string json_text(std::string_view text) { return json_string(without_secrets(text)); }

std::string text_or_null(std::string_view text) { return text.empty() ? "null" : json_text(text); }

/// With an item on each line.
std::string json_list(const auto& items, const auto& json_of) {
  std::string json;
  for (const auto& item : items) json += (json.empty() ? "\n    " : ",\n    ") + json_of(item);
  return json.empty() ? "[]" : '[' + json + "\n  ]";
}

std::string json_of_input(const std::pair<const std::string, std::uint64_t>& input) {
  const auto& [description, rows] = input;
  const std::size_t blank = std::min(description.find(' '), description.size());
  return formatted(R"({{"adapter": {}, "path": {}, "rows": {}}})", json_text(description.substr(0, blank)),
                   text_or_null(description.substr(std::min(blank + 1, description.size()))), rows);
}

std::string json_of_output(const Ledger::Output& output) {
  return formatted(R"({{"adapter": {}, "path": {}, "data_set": {}, "rows": {}}})", json_text(output.adapter),
                   text_or_null(output.path), text_or_null(output.data_set), output.rows);
}

std::string json_of_rejects(const Ledger::Rejects& rejects) {
  return formatted(R"({{"path": {}, "data_set": {}, "read": {}, "kept": {}, "rejected": {}}})",
                   json_text(rejects.input), text_or_null(rejects.data_set), rejects.rows_read,
                   rejects.rows_read - rejects.rows_rejected, rejects.rows_rejected);
}

std::string json_of_rows(const Ledger::Totals& totals) {
  std::uint64_t read = 0, written = 0, rejected = 0;
  for (const std::uint64_t rows : totals.rows_read | std::views::values) read += rows;
  for (const Ledger::Output& output : totals.outputs) written += output.rows;
  for (const Ledger::Rejects& rejects : totals.rejects) rejected += rejects.rows_rejected;
  return formatted(R"({{"read": {}, "rejected": {}, "written": {}, "printed": {}}})", read, rejected, written,
                   totals.rows_printed);
}

std::string json_of_exit_code(const Report::Ending& ending) {
  if (!ending.is_interrupted) return std::to_string(ending.exit_code);
  return caught_signal() == 0 ? "null" : std::to_string(128 + caught_signal());
}

std::string utc_text(std::chrono::system_clock::time_point time) {
  const std::time_t seconds = std::chrono::system_clock::to_time_t(time);
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&seconds, &fields))};
}

/// `getrusage` would count what the process held before it became Galley.
std::uint64_t peak_memory() {
  const std::string status = File::open("/proc/self/status").read_all();
  constexpr std::string_view label = "VmHWM:";
  const std::size_t at = status.find(label);
  return at == std::string::npos ? 0 : 1024 * std::strtoull(&status[at + label.size()], nullptr, 10);
}

/// Also if a tool has reformatted it. A file of many reports is someone's data.
bool is_empty_or_a_report(const std::string& path) {
  constexpr std::uint64_t most_bytes = 64 << 20;
  File file = File::open(path);
  if (file.size() > most_bytes) return false;
  const std::string text = file.read_all();
  JsonDocument document;
  const JsonNode* const report = document.parse(text, {});
  if (!report || !document.rest().empty()) return trimmed(text).empty();
  int marks = 0;
  for (const JsonNode& member : *report) marks += member.name == "outcome" || member.name == "peak_memory_bytes";
  return marks == 2;
}

}  // namespace

Report::Report(const std::string& path) : path_(fs::absolute(path)) {
  std::error_code ignored;
  const fs::file_status status = fs::symlink_status(path_, ignored);
  if ((fs::exists(status) && !fs::is_regular_file(status)) || path.ends_with('/'))
    throw Error(Code::usage, "cannot write the report {}: it would replace something that is no plain file", path);
  if (fs::exists(status) && !is_empty_or_a_report(path)) {
    throw Error(Code::usage, "cannot write the report {}: it would replace a file that is no report", path)
        .hint("give the report another name, or remove that file first");
  }
  const fs::path folder = fs::path(path_).parent_path();
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) throw Error(Code::io, "cannot write the report {}: {}", path, failure.message());
  if (::access(folder.c_str(), W_OK) != 0 || (::unlink(path_.c_str()) != 0 && errno != ENOENT))
    throw system_error("write the report", path);
}

void Report::save(const Ending& ending, const Ledger::Totals& totals) const {
  const char* const outcome = ending.is_interrupted ? "interrupted" : ending.exit_code == 0 ? "success" : "failure";
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  save_document(path_, formatted(R"({{
  "outcome": "{}",
  "exit_code": {},
  "error": {},
  "inputs": {},
  "outputs": {},
  "rows": {},
  "rejects": {},
  "warnings": {},
  "time": {{"start": "{}", "seconds": {:.3f}, "cpu_seconds": {:.3f}}},
  "peak_memory_bytes": {}
}}
)",
                                 outcome, json_of_exit_code(ending), text_or_null(ending.error.value_or("")),
                                 json_list(totals.rows_read, json_of_input), json_list(totals.outputs, json_of_output),
                                 json_of_rows(totals), json_list(totals.rejects, json_of_rejects),
                                 json_list(totals.warnings, json_text), utc_text(start_time_), elapsed.count(),
                                 static_cast<double>(std::clock()) / CLOCKS_PER_SEC, peak_memory()));
}

}  // namespace galley
