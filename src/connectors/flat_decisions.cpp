#include "connectors/flat_decisions.h"

#include <map>

#include "connectors/remote_calls.h"
#include "connectors/schema_text.h"

namespace galley {
namespace {

void add_spellings(const JsonType& column, std::vector<std::string>& lines) {
  for (const JsonType& member : column.members) add_spellings(member, lines);
  const auto& [type, spelling, is_inferred] = column.text;
  if (type.is_numeric() && spelling.decimal_mark) {
    lines.push_back(formatted("column {}: decimal_mark '{}'", column.path, spelling.decimal_mark));
  }
  if ((type.is(SqlType::Id::date) || type.is_timestamp()) && spelling.date_order != DateOrder::unknown) {
    lines.push_back(formatted("column {}: date_order '{}'", column.path,
                              spelling.date_order == DateOrder::day_first ? "DMY" : "MDY"));
  }
}

}  // namespace

std::vector<std::string> decisions_on_files(std::span<const TextRanges> files,
                                            const std::function<std::string(TextWindow&)>& decide) {
  struct Alike {
    std::string decisions;
    std::string first_path;
    std::size_t others = 0;
  };
  std::vector<Alike> groups;
  std::map<std::string, std::size_t> places;
  for (const TextRanges& ranges : files) {
    check_remote_interruption();
    TextWindow window(ranges.file, ranges.file->open(), 0);
    const std::string decisions =
        formatted("{}, encoding {}", decide(window), shown(ranges.file->encoding().value_or("UTF-8")));
    const auto [entry, is_new] = places.try_emplace(decisions, groups.size());
    is_new ? groups.push_back({decisions, ranges.file->input().path()}) : void(++groups[entry->second].others);
  }
  std::vector<std::string> lines;
  for (const auto& [decisions, first_path, others] : groups) {
    const std::string more = others > 0 ? formatted(" and {} more", others) : "";
    lines.push_back(groups.size() == 1 ? decisions : formatted("{}{}: {}", first_path, more, decisions));
  }
  return lines;
}

std::vector<std::string> decisions_on_columns(std::span<const JsonType> columns, std::span<const std::size_t> fields,
                                              bool has_sampled_all) {
  std::vector<SqlType::Member> inferred;
  for (const std::size_t field : fields) {
    if (columns[field].text.is_inferred) inferred.push_back({columns[field].path, columns[field].text.sql});
  }
  std::vector<std::string> lines;
  if (!inferred.empty()) {
    lines.push_back(
        formatted("sample '{}', column_types '{}'", has_sampled_all ? "all" : "spread", schema_text(inferred)));
  }
  for (const std::size_t field : fields) add_spellings(columns[field], lines);
  return lines;
}

}  // namespace galley
