#include "workbench/case_file.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "sql/lexer.h"

namespace galley {
namespace {

std::optional<std::string> section_heading(std::string_view line) {
  if (!line.starts_with("--- ")) return std::nullopt;
  line = trimmed(line.substr(4));
  const std::string kind = lower_cased(std::string(line.substr(0, line.find(' '))));
  const std::string_view name = trimmed(line.substr(kind.size()));
  if (name.empty())
    return std::ranges::contains(std::array{"script", "vars", "stdout", "error"}, kind) ? std::optional(kind)
                                                                                        : std::nullopt;
  return kind == "file" || kind == "base64" || kind == "output" ? std::optional(formatted("{} {}", kind, name))
                                                                : std::nullopt;
}

TestCase case_titled(const std::string& title, const std::string& path, std::size_t line) {
  const std::vector<std::string> known{"parts", "ordered", "json", "approx", "any-stdout-order", "corrected"};
  TestCase test{.title_line = title, .line = line, .sections = {{}}};
  for (const auto part : std::string_view(title).substr(4) | std::views::split(' ')) {
    const std::string word(trimmed(std::string_view(part)));
    if (test.name.empty()) {
      test.name = word;
    } else if (std::ranges::contains(known, word)) {
      test.flags.insert(word);
    } else if (!word.empty()) {
      throw Error(Code::usage, "there is no flag {}", shown(word))
          .in(formatted("{}:{}", path, line))
          .hint("a case's name is one word")
          .hint(suggestion(word, known));
    }
  }
  return test;
}

}  // namespace

CaseLines case_lines_of(std::string_view text) {
  if (text == "\n") return {""};
  if (text.ends_with('\n')) text.remove_suffix(1);
  return text | std::views::split('\n') | std::ranges::to<CaseLines>();
}

bool is_case_heading(std::string_view line) { return line.starts_with("=== ") || section_heading(line); }

CaseLines TestCase::trailer() const {
  const CaseLines& lines = sections.back().lines;
  auto first = lines.end();
  while (sections.back().is_result() && first != lines.begin() && (first[-1].empty() || first[-1].starts_with('#')))
    --first;
  return {first, lines.end()};
}

CaseResults TestCase::expected(bool with_trailer) const {
  CaseResults results;
  for (const Section& section : sections) {
    if (section.is_result()) results[section.heading].append_range(section.lines);
  }
  for (std::size_t left = with_trailer ? 0 : trailer().size(); left > 0; --left)
    results[sections.back().heading].pop_back();
  return results;
}

void TestCase::expect(const CaseResults& results) {
  const CaseLines kept = trailer();
  std::erase_if(sections, [](const Section& section) { return section.is_result(); });
  for (const auto& [heading, lines] : results) sections.push_back({heading, lines});
  if (!std::ranges::ends_with(sections.back().lines, kept)) sections.back().lines.append_range(kept);
}

CaseFile::CaseFile(const std::string& path, std::string_view text) {
  CaseLines lines = case_lines_of(without_byte_order_mark(text));
  // Otherwise a carriage return is a part of an input or of a result.
  if (!lines.empty() && lines.front().ends_with('\r')) line_end = "\r\n";
  for (const auto& [index, line] : std::views::enumerate(lines)) {
    if (line_end.size() == 2 && line.ends_with('\r')) line.pop_back();
    if (line.starts_with("=== ")) {
      cases.push_back(case_titled(line, path, index + 1));
    } else if (cases.empty()) {
      preamble.push_back(line);
    } else if (std::optional<std::string> heading = section_heading(line)) {
      cases.back().sections.push_back({std::move(*heading)});
    } else {
      cases.back().sections.back().lines.push_back(line);
    }
  }
  if (cases.empty()) throw Error(Code::usage, "it has no case").in(path).hint("a case begins with a line: === name");
}

std::string CaseFile::text() const {
  CaseLines lines = preamble;
  for (const TestCase& test : cases) {
    lines.push_back(test.title_line);
    for (const auto& [heading, own] : test.sections) {
      if (!heading.empty()) lines.push_back("--- " + heading);
      lines.append_range(own);
    }
  }
  std::string text;
  for (const std::string& line : lines) text.append(line).append(line_end);
  return text;
}

}  // namespace galley
