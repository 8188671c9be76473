#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

// The files of `galley test`, whose form docs/testing.md describes.
namespace galley {

using CaseLines = std::vector<std::string>;
/// By headings: `stdout`, `error` and `output DIR`.
using CaseResults = std::map<std::string, CaseLines>;

struct TestCase {
  struct Section {
    /// Without its `--- `. Empty for the comment that comes first.
    std::string heading;
    CaseLines lines;

    std::string_view kind() const { return std::string_view(heading).substr(0, heading.find(' ')); }
    std::string name() const { return heading.substr(std::min(heading.size(), kind().size() + 1)); }
    bool is_result() const { return kind() == "stdout" || kind() == "output" || kind() == "error"; }
  };

  /// The blank lines and `#` lines at the end of its last result, which may be there only to set off the next case.
  CaseLines trailer() const;
  CaseResults expected(bool with_trailer = true) const;
  void expect(const CaseResults& results);

  std::string title_line;
  std::size_t line = 0;
  std::string name;
  std::set<std::string> flags;
  std::vector<Section> sections;
};

struct CaseFile {
  CaseFile(const std::string& path, std::string_view text);
  std::string text() const;

  /// What comes before the first case.
  CaseLines preamble;
  std::vector<TestCase> cases;
  std::string_view line_end = "\n";
};

CaseLines case_lines_of(std::string_view text);

/// Whether a line of a section would be read as the start of another.
bool is_case_heading(std::string_view line);

/// The first way in which they differ, or nothing.
std::string difference_of(const CaseResults& expected, const CaseResults& found, const std::set<std::string>& flags);

}  // namespace galley
