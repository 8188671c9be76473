#include "connectors/text_header.h"

#include <algorithm>
#include <array>
#include <unordered_map>
#include <unordered_set>

#include "base/unicode.h"

namespace galley {
namespace {

/// Enough for most headers, and little to read twice.
constexpr std::size_t header_read_bytes = 4096;

struct Header {
  std::vector<std::string> names;
  std::string line;
  std::uint64_t offset = 0;
};

/// Data that is no text would otherwise fail as a wrong encoding or a broken record, which hides the cause.
void refuse_binary_formats(const CsvText& start) {
  struct Format {
    std::string_view signature;
    std::string_view name;
    std::string_view hint;
  };
  static constexpr auto formats = std::to_array<Format>({
      {"\x1F\x8B", "gzip", "it is decompressed if its name ends in .gz"},
      {"\x28\xB5\x2F\xFD", "zstd", "it is decompressed if its name ends in .zst"},
      {"BZh", "bzip2", "it is decompressed if its name ends in .bz2"},
      {"\xFD\x37\x7A\x58\x5A", "xz", "xz is not supported; decompress the file first"},
      {"PAR1\x15", "Parquet", "read it with parquetColumnar"},
  });
  for (const Format& format : formats) {
    if (!start.bytes.starts_with(format.signature)) continue;
    // A text may begin with these letters too, but not with the mark of a block after them and the level.
    if (format.name == "bzip2" && start.bytes.find("1AY&SY") != 4) continue;
    throw Error(Code::data, "the file holds {} data, not text", format.name)
        .in(start.input->locate(0))
        .hint(std::string(format.hint));
  }
}

Header read_header(TextWindow& window, const CsvDialect& dialect) {
  const CsvText& text = window.text();
  TextArena arena;
  CsvSplitter splitter(dialect, arena);
  while (!window.is_exhausted()) {
    arena.clear();
    const CsvSplitter::Outcome outcome = splitter.split_first(text.bytes, text.is_final);
    if (outcome == CsvSplitter::Outcome::incomplete) {
      window.read_more(header_read_bytes);
      continue;
    }
    const std::uint64_t offset = text.offset;
    const std::string_view record = text.bytes.substr(0, splitter.size());
    if (const std::size_t invalid = find_invalid_utf8(record); invalid != std::string_view::npos) {
      throw invalid_utf8_error(record[invalid]).in(text.input->locate(offset + invalid));
    }
    if (outcome != CsvSplitter::Outcome::record) throw splitter.error(outcome).in(text.input->locate(offset));
    window.move_to(offset + record.size());
    if (starts_with_blank_line(record)) continue;
    return {{splitter.fields().begin(), splitter.fields().end()}, std::string(first_line(record)), offset};
  }
  return {};
}

std::string loosely(std::string_view name) { return lower_cased(trimmed(name)); }

/// Finds names among the columns of a header or a list. Of equal names the later counts.
class ColumnFinder {
 public:
  explicit ColumnFinder(const std::vector<std::string>& columns) {
    for (std::size_t place = 0; place < columns.size(); ++place) exact_[columns[place]] = place;
  }

  /// The column of just this name, or else all those that differ from it only in case and surrounding blanks.
  std::vector<std::size_t> find(std::string_view name) {
    if (const auto found = exact_.find(name); found != exact_.end()) return {found->second};
    if (loose_.empty()) {
      for (const auto& [column, place] : exact_) loose_[loosely(column)].push_back(place);
    }
    return loose_[loosely(name)];
  }

 private:
  std::unordered_map<std::string_view, std::size_t> exact_;
  std::unordered_map<std::string, std::vector<std::size_t>> loose_;
};

Error unknown_column_error(std::string_view name, std::size_t matches, const Header& header,
                           std::string_view delimiter) {
  if (matches > 0) {
    return Error(Code::data, "the column {} could be any of {} in the header {}", shown(name), matches,
                 shown(header.line))
        .hint("spell the name exactly as the header does");
  }
  return Error(Code::data, "there is no column {} in the header {}", shown(name), shown(header.line))
      .hint(suggestion(name, header.names))
      .hint(delimiter_hint(header.line, delimiter));
}

void warn_of_lost_columns(const Locator& file, const Header& header, Console& console) {
  std::unordered_set<std::string_view> seen;
  const auto repeated = std::ranges::find_if(
      header.names, [&](const std::string& name) { return name != "_" && !seen.insert(name).second; });
  if (repeated == header.names.end()) return;
  console.warn(
      formatted("{}: the header has more than one column {}; of columns with the same name only the last is read",
                file.locate(header.offset), repeated->empty() ? "without a name" : shown(*repeated)));
}

}  // namespace

void start_reading(TextWindow& window) {
  window.read_more(header_read_bytes);
  refuse_binary_formats(window.text());
  if (window.text().bytes.starts_with(byte_order_mark)) window.move_to(byte_order_mark.size());
}

void refuse_utf16(const CsvText& start) {
  const std::string_view bytes = start.bytes;
  const bool has_mark = bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
  const auto has_zeros_at = [&](std::size_t odd) {
    return bytes.size() >= 4 && bytes[odd] == 0 && bytes[odd + 2] == 0 && bytes[1 - odd] != 0 && bytes[3 - odd] != 0;
  };
  if (!has_mark && !has_zeros_at(0) && !has_zeros_at(1)) return;
  throw Error(Code::data, "the file is not valid UTF-8 text; a file in another encoding needs @encoding")
      .in(start.input->locate(0))
      .hint(formatted("it may be @encoding='UTF-16{}'", has_mark          ? ""
                                                        : has_zeros_at(0) ? "BE"
                                                                          : "LE"));
}

std::vector<std::string> read_header_names(const std::shared_ptr<const TextFile>& file, const CsvDialect& dialect) {
  TextWindow window(file, file->open(), 0);
  start_reading(window);
  return read_header(window, dialect).names;
}

CsvLayout read_layout(TextWindow& window, const TextFormat& format, const std::vector<std::size_t>& requested,
                      Console& console) {
  start_reading(window);
  const Header header = format.has_header ? read_header(window, format.dialect) : Header{.names = format.columns};
  CsvLayout layout{.dialect = format.dialect,
                   .columns = header.names.size(),
                   .needed = 0,
                   .counts_surplus = format.has_header,
                   .sets_aside = format.sets_aside};
  if (header.names.empty()) return layout;
  if (format.takes_all_columns) warn_of_lost_columns(*window.text().input, header, console);

  // Every attribute must be there, so that whether a file is accepted does not depend on what a plan reads of it.
  ColumnFinder finder(header.names);
  std::vector<std::size_t> places;
  for (const std::string& name : attribute_names(format.columns, format.skips_underscore)) {
    const std::vector<std::size_t> matches = finder.find(name);
    if (matches.size() != 1) {
      throw unknown_column_error(name, matches.size(), header, format.dialect.delimiter)
          .in(window.text().input->locate(header.offset));
    }
    places.push_back(matches[0]);
    layout.needed = std::max(layout.needed, matches[0] + 1);
  }
  for (const std::size_t attribute : requested) layout.wanted.push_back(places[attribute]);
  return layout;
}

}  // namespace galley
