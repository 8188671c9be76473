#include "workbench/case_run.h"

#include <array>
#include <filesystem>
#include <mutex>

#include "base/failure.h"
#include "base/file.h"
#include "base/joined.h"
#include "base/ledger.h"
#include "base/unicode.h"
#include "data/text_arena.h"
#include "formats/base64.h"
#include "formats/codec.h"

namespace galley {
namespace {

namespace fs = std::filesystem;

class CaseConsole final : public Console {
 public:
  void print(std::string_view line) override { append(printed, line); }
  void note(std::string_view line) override { append(noted, line); }
  void warn(std::string_view message) override { note(formatted("warning: {}", message)); }
  Ledger* ledger() override { return &ledger_; }

  std::string printed, noted;

 private:
  void append(std::string& text, std::string_view line) {
    const std::scoped_lock lock(mutex_);
    text.append(line) += '\n';
  }

  Ledger ledger_;
  std::mutex mutex_;
};

struct CaseFolder {
  CaseFolder() : path(fs::canonical(fs::temp_directory_path()) / "galley-case-XXXXXX") {
    if (!mkdtemp(path.data())) throw system_error("make", path);
  }
  CaseFolder(const CaseFolder&) = delete;
  ~CaseFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path;
};

std::string text_of_section(const TestCase::Section& section) {
  TextArena arena;
  if (section.kind() == "base64") return std::string(decode_base64(joined(section.lines, ""), arena));
  return joined(section.lines, "\n") + (section.lines.empty() ? "" : "\n");
}

void write_input(const TestCase::Section& section, const std::string& folder) {
  const fs::path name = fs::path(section.name()).lexically_normal();
  if (name.is_absolute() || *name.begin() == "..")
    throw Error(Code::usage, "the input {} would be outside the case's folder", shown(section.name()));
  fs::create_directories((folder / name).parent_path());
  File::append_to(folder / name).write(text_of_section(section));
}

std::string plain_text_of(const fs::path& path) {
  const std::unique_ptr<ByteStream> stream =
      decompressed(std::make_shared<File>(File::open(path)), codec_of_file(path.native()));
  std::string text;
  std::array<char, 1 << 16> block;
  while (const std::size_t count = stream->read(block)) text.append(block.data(), count);
  return from_utf8_lossy(text);
}

void add_lines(CaseResults& results, const std::string& heading, std::string text, const std::string& folder) {
  for (std::size_t at = 0; (at = text.find(folder, at)) != npos;) text.replace(at, folder.size(), "$CASE");
  if (!text.empty()) results[heading].append_range(case_lines_of(text));
}

void add_outputs(CaseResults& results, const std::string& folder, bool by_parts) {
  const fs::path out = folder + "/out";
  if (!fs::is_directory(out)) return;
  for (const fs::path& path : std::set<fs::path>(fs::recursive_directory_iterator(out), {})) {
    if (fs::is_directory(path) || path.filename().native().find_first_of("._") == 0 || path.extension() == ".parquet")
      continue;
    add_lines(results, "output " + (by_parts ? path : path.parent_path()).lexically_relative(out).native(),
              plain_text_of(path), folder);
  }
}

}  // namespace

CaseResults run_case(const TestCase& test, const std::string& data_folder, const RunScript& run_script) {
  const CaseFolder folder;
  std::string script, variables = formatted("CASE={0}\nOUT={0}/out\nDATA={1}\n", folder.path, data_folder);
  for (const TestCase::Section& section : test.sections) {
    if (section.kind() == "script") script += text_of_section(section);
    if (section.kind() == "vars") variables += text_of_section(section);
    if (section.kind() == "file" || section.kind() == "base64") write_input(section, folder.path);
  }
  SourceText variables_text;
  variables_text.append("vars.properties", variables);
  CaseConsole console;
  CaseResults results;
  try {
    run_script(script, variables_text, folder.path, console);
  } catch (...) {
    const Error error = current_failure();
    if (error.code() == Code::cancelled) throw;
    add_lines(results, "error", error.report() + console.noted, folder.path);
    return results;
  }
  add_lines(results, "stdout", console.printed, folder.path);
  add_outputs(results, folder.path, test.flags.contains("parts"));
  return results;
}

std::string fault_of(const TestCase& test, const CaseResults& found) {
  const CaseResults expected = test.expected();
  std::string message = found.contains("error") ? joined(found.at("error"), "\n") : "";
  if (!expected.contains("error")) {
    if (!message.empty()) return message;
    if (expected.empty()) return "it expects nothing; --record fills in what it gives";
    return difference_of(expected, found, test.flags).empty() ? ""
                                                              : difference_of(test.expected(false), found, test.flags);
  }
  if (message.empty()) return "an error was expected, but the script succeeded";
  for (const std::string& line : test.expected(false).at("error")) {
    if (!message.contains(line)) return formatted("the error does not say {}: {}", shown(line), message);
  }
  return {};
}

CaseResults recordable(CaseResults found) {
  if (found.empty()) throw Error(Code::usage, "it prints nothing, and writes no text into $OUT");
  if (const auto error = found.find("error"); error != found.end()) {
    // The place and the hint would change with every edit.
    constexpr std::string_view mark = ": error: ";
    const std::string first = error->second.front();
    error->second = {first.substr(first.find(mark) + mark.size())};
  }
  for (const auto& [heading, lines] : found) {
    if (const auto line = std::ranges::find_if(lines, is_case_heading); line != lines.end())
      throw Error(Code::usage, "the line {} of {} would be read as a heading", shown(*line), heading);
  }
  return found;
}

}  // namespace galley
