#include "workbench/findings.h"

#include <algorithm>
#include <ranges>

#include "base/number_text.h"
#include "base/secrets.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// Nothing unless the text begins `FILE:LINE:COLUMN: `.
std::optional<Finding> finding_in(std::string_view text) {
  const std::size_t end = text.find(": ");
  const std::size_t second = end == npos || end == 0 ? npos : text.rfind(':', end - 1);
  const std::size_t first = second == npos || second == 0 ? npos : text.rfind(':', second - 1);
  if (first == npos) return std::nullopt;
  const auto line = parse_long(text.substr(first + 1, second - first - 1)),
             column = parse_long(text.substr(second + 1, end - second - 1));
  if (!line || !column) return std::nullopt;
  return Finding{std::string(text.substr(0, first)), static_cast<std::size_t>(*line), static_cast<std::size_t>(*column),
                 false, std::string(text.substr(end + 2))};
}

Finding finding_at(const Span& span, std::string_view message) {
  return finding_in(formatted("{}: {}", span.place(), message))
      .value_or(Finding{span.place(), 0, 0, false, std::string(message)});
}

}  // namespace

void FindingList::add(const Error& error) {
  Finding finding = finding_at(error.span() ? error.span() : statement,
                               error.what() + (error.way_forward().empty() ? "" : "; " + error.way_forward()));
  finding.is_error = true;
  add(std::move(finding));
}

void FindingList::warn(std::string_view message) {
  const std::optional<Finding> placed = finding_in(message);
  add(placed ? *placed : finding_at(statement, message));
}

void FindingList::add(Finding finding) {
  finding.message = without_secrets(finding.message);
  // What the text shows and what the session says may differ in their hints.
  found_.try_emplace(
      {finding.file, finding.line, finding.column, finding.message.substr(0, finding.message.find("; "))}, finding);
}

std::vector<Finding> FindingList::sorted(const std::vector<std::string>& files) const {
  std::vector<Finding> all(std::from_range, found_ | std::views::values);
  std::ranges::stable_sort(all, {}, [&](const Finding& finding) { return std::ranges::find(files, finding.file); });
  return all;
}

}  // namespace galley
