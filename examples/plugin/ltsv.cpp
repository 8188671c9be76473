// A connector for labelled tab-separated values, a format of logs: each line is label:value, a tab, label:value ...
#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "example.h"

using namespace galley::plugin;

namespace {

void add_line(Rows& rows, std::string_view line, const std::vector<std::string>& labels) {
  std::vector<Value> row(labels.size());
  for (const auto piece : line | std::views::split('\t')) {
    const std::string_view field(piece.begin(), piece.end());
    const std::size_t colon = field.find(':');
    if (colon == std::string_view::npos) throw std::runtime_error("a field has no label: " + std::string(field));
    const auto label = std::ranges::find(labels, field.substr(0, colon));
    if (label != labels.end()) row[label - labels.begin()] = field.substr(colon + 1);
  }
  rows.add_row(row);
}

Table open_input(const Input& input) {
  const std::vector<std::string> labels = input.list("labels");
  Table table{.splits = input.files()};
  for (const std::string& label : labels) table.columns.push_back({label, Type::string});
  table.read = [labels](const Split& split) -> Reader {
    return [&labels, &file = split.file(), line = std::string()](Rows& rows) mutable {
      if (!std::getline(file, line)) return false;
      if (line.ends_with('\r')) line.pop_back();
      add_line(rows, line, labels);
      return true;
    };
  };
  return table;
}

Writer open_part(const Output& output, std::ostream& file) {
  return {.write = [&columns = output.columns(), &file](Row row) {
    const char* separator = "";
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (is_null(row[i])) continue;
      const std::string field = columns[i].name + ':' + to_text(row[i]);
      if (field.find_first_of("\t\r\n") != std::string::npos || field.find(':') != columns[i].name.size())
        throw std::runtime_error(columns[i].name + " has a tab or a line break, or a colon in its name");
      file << separator << field;
      separator = "\t";
    }
    file << '\n';
  }};
}

}  // namespace

void add_ltsv(Plugin& plugin) {
  plugin.add_input({.name = "ltsv",
                    .doc = "Reads lines of labelled tab-separated values. A label that a line lacks is NULL.",
                    .options = {{.name = "labels",
                                 .takes = Option::Takes::list,
                                 .doc = "The labels to read, which become the columns.",
                                 .is_required = true}},
                    .open = open_input});
  plugin.add_file_output({.name = "ltsv",
                          .doc = "Writes lines of labelled tab-separated values, and leaves out NULLs.",
                          .extension = ".ltsv",
                          .open = open_part});
}
