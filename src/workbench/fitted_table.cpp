#include "workbench/fitted_table.h"

#include <algorithm>
#include <ranges>

#include "base/unicode.h"

namespace galley {
namespace {

constexpr std::size_t gap_between_columns = 3;
constexpr std::size_t narrowest_text = 12;

std::string cell_in(const Cell& cell, std::size_t width, bool aligns_right) {
  if (cell.width <= width) {
    const std::string padding(width - cell.width, ' ');
    return aligns_right ? padding + cell.text : cell.text + padding;
  }
  std::size_t end = 0;
  for (std::size_t next = 0; next_code_point(cell.text, next), screen_width(cell.text.substr(0, next)) < width;)
    end = next;
  const std::string start = cell.text.substr(0, end) + "…";
  return start + std::string(width - std::min(width, screen_width(start)), ' ');
}

std::vector<std::size_t> widths_within(std::size_t room, const FittedTable& table) {
  std::vector<std::size_t> widths, wanted;
  room += gap_between_columns;
  for (const auto& [cells, is_number] : table.columns) {
    std::size_t whole = 1, least = 1;
    for (const auto& [line, cell] : std::views::enumerate(cells)) {
      whole = std::max(whole, cell.width);
      const bool may_be_cut = !is_number || std::cmp_less(line, table.heading_lines);
      least = std::max(least, may_be_cut ? std::min(cell.width, narrowest_text) : cell.width);
    }
    if (least + gap_between_columns > room && !widths.empty()) break;
    room -= std::min(room, least + gap_between_columns);
    widths.push_back(least);
    wanted.push_back(whole);
  }
  while (room > 0 && widths != wanted) {
    for (const auto& [width, whole] : std::views::zip(widths, wanted)) {
      if (room > 0 && width < whole) ++width, --room;
    }
  }
  return widths;
}

}  // namespace

FittedTable::Drawn FittedTable::drawn(std::size_t width) const {
  const std::vector<std::size_t> widths = widths_within(width, *this);
  std::string lines;
  for (std::size_t line = 0; !columns.empty() && line < columns.front().cells.size(); ++line) {
    for (std::size_t at = 0; at < widths.size(); ++at)
      lines.append(at == 0 ? "" : " │ ").append(cell_in(columns[at].cells[line], widths[at], columns[at].is_number));
    lines.erase(lines.find_last_not_of(' ') + 1) += '\n';
    if (line + 1 != heading_lines) continue;
    for (std::size_t at = 0; at < widths.size(); ++at) {
      lines += at == 0 ? "" : "─┼─";
      for (std::size_t count = 0; count < widths[at]; ++count) lines += "─";
    }
    lines += '\n';
  }
  return {lines, widths.size()};
}

}  // namespace galley
