#include "connectors/record_boundary.h"

#include <algorithm>
#include <array>
#include <set>

#include "connectors/text_scan.h"
#include "formats/json_block.h"

namespace galley {
namespace {

using Offset = std::optional<std::uint64_t>;
using Parse = std::function<CsvBlock(const CsvText&, std::size_t limit)>;

/// The further a search has looked back, the less it asks for.
enum class Wants { proof, likelihood, any_reading };

struct Effort {
  std::uint64_t bytes;
  Wants wants;
};

constexpr std::array efforts{Effort{64 << 10, Wants::proof}, Effort{1 << 20, Wants::likelihood},
                             Effort{16 << 20, Wants::any_reading},
                             Effort{max_record_bytes + (1 << 20), Wants::any_reading}};

/// The text from some way before a boundary to a little after it.
class LookBack {
 public:
  /// How far the records from some start go.
  struct Chain {
    /// The start of the first after the boundary, or else of one that is bad.
    std::uint64_t end = 0;
    bool is_sound = false;

    Offset found() const { return is_sound ? Offset(end) : std::nullopt; }
  };

  LookBack(const TextBoundary& place, std::uint64_t begin)
      : begin(begin),
        boundary(std::max(place.offset, place.first_record)),
        window_(place.file, file_range(place.file->input().open(), begin, place.size), begin) {
    window_.read_more(boundary - begin + bytes_ahead);
  }

  /// It is valid until the next call.
  const CsvText& text_from(std::uint64_t offset) {
    window_.move_to(offset);
    return window_.text();
  }

  Chain follow(std::uint64_t at, const Parse& parse) {
    while (at <= boundary) {
      const CsvText& text = text_from(at);
      if (window_.is_exhausted()) break;
      const CsvBlock block = parse(text, std::min(boundary + 1 - at, block_bytes));
      at += block.size;
      if (block.fault) return {at};
      if (block.size > 0) continue;
      window_.move_to(begin);
      window_.read_more(bytes_ahead);
    }
    return {at, true};
  }

  const std::uint64_t begin;
  const std::uint64_t boundary;

 private:
  static constexpr std::uint64_t bytes_ahead = 16 << 10;
  static constexpr std::uint64_t block_bytes = 64 << 10;

  TextWindow window_;
};

Offset search(const TextBoundary& boundary, std::span<const Effort> steps, const Parse& parse,
              const std::function<Offset(LookBack&, Wants)>& guess) {
  for (const auto& [bytes, wants] : steps) {
    if (boundary.offset <= boundary.first_record + bytes) {
      return LookBack(boundary, boundary.first_record).follow(boundary.first_record, parse).found();
    }
    LookBack look(boundary, boundary.offset - bytes);
    if (const Offset found = guess(look, wants)) return found;
  }
  return std::nullopt;
}

Parse csv_parse(const CsvLayout& layout) {
  return [&layout](const CsvText& text, std::size_t limit) { return parse_csv_block(text, limit, layout); };
}

/// If a line begins inside quotes, what becomes of its record.
struct QuotedLine {
  QuotedLine(const CsvText& line, CsvDialect dialect) {
    // These rules take all that the standard ones take over several lines.
    dialect.rules = CsvDialect::Rules::as_spelt;
    TextArena arena;
    CsvSplitter splitter(dialect, arena);
    const CsvSplitter::Outcome outcome =
        splitter.split_first(std::string(1, dialect.quote).append(line.bytes), line.is_final);
    if (outcome == CsvSplitter::Outcome::record) end = line.offset + splitter.size() - 1;
    stays_open = outcome == CsvSplitter::Outcome::incomplete;
  }

  Offset end;
  /// As it does in a file without quotes.
  bool stays_open = false;
};

/// A line begins either a record or inside quotes. Mostly one of the two readings soon fails, or falls in with the
/// other.
Offset guess_csv_record(const CsvLayout& layout, LookBack& look, Wants wants) {
  const std::string_view bytes = look.text_from(look.begin).bytes;
  const std::uint64_t line = look.begin + past_line_end(bytes, first_line(bytes).size());
  if (line > look.boundary) return std::nullopt;
  const QuotedLine quoted(look.text_from(line), layout.dialect);

  struct Readings {
    Offset outside, inside;

    Offset only() const { return outside && inside && outside != inside ? std::nullopt : outside ? outside : inside; }
  };
  const auto read_by = [&](const CsvLayout& rules) {
    const auto follow = [&](std::uint64_t start) { return look.follow(start, csv_parse(rules)).found(); };
    return Readings{follow(line), quoted.end.and_then(follow)};
  };
  const Readings readings = read_by(layout);
  if (!quoted.stays_open && readings.only()) return readings.only();
  if (wants == Wants::proof) return std::nullopt;

  // Where short records are allowed, they are still less likely than lines of prose.
  CsvLayout whole = layout;
  if (!layout.is_strict) whole.needed = layout.columns;
  if (const Offset found = (whole.needed == layout.needed ? readings : read_by(whole)).only()) return found;
  return wants == Wants::any_reading ? readings.outside : std::nullopt;
}

using Keys = std::set<std::string>;

Keys keys_of(std::string_view object) try {
  Keys keys;
  TextArena arena;
  JsonCursor cursor(object, arena);
  cursor.take_object([&](std::string_view key) {
    keys.emplace(key);
    cursor.take_value();
  });
  return keys;
} catch (const Error&) {
  return {};
}

std::span<const std::string_view> objects_of(const CsvBlock& block) {
  if (block.batch.rows == 0) return {};
  return {block.batch.columns[0].cells<std::string_view>(), block.batch.rows};
}

std::size_t past_blanks(std::string_view text, std::size_t at) {
  return std::ranges::find_if_not(text.substr(at), is_between_json_texts) - text.begin();
}

/// Whether the text begins with `{}` or `{"key":`, which hardly any string holds.
bool seems_object(std::string_view text) {
  if (!text.starts_with('{')) return false;
  text.remove_prefix(past_blanks(text, 1));
  if (!text.starts_with('"')) return text.starts_with('}');
  const std::size_t close = text.find('"', 1);
  return close != std::string_view::npos && text.substr(past_blanks(text, close + 1)).starts_with(':');
}

/// The first object that follows another one.
Offset next_object(const CsvText& text) {
  const std::string_view bytes = text.bytes;
  for (std::size_t at = bytes.find('}'); at != std::string_view::npos; at = bytes.find('}', at)) {
    at = past_blanks(bytes, at + 1);
    if (bytes.substr(at).starts_with(',')) at = past_blanks(bytes, at + 1);
    if (seems_object(bytes.substr(at))) return text.offset + at;
  }
  return std::nullopt;
}

/// Objects that follow each other are records, unless their array closes. A long inner array need not close in sight,
/// so they should also be like the file's first record.
Offset guess_json_record(const RecordParser& parser, const Keys& usual, LookBack& look, Wants wants) {
  const auto is_usual = [&](std::string_view object) {
    const auto shared = std::ranges::count_if(keys_of(object), [&](const auto& key) { return usual.contains(key); });
    return 2 * shared > std::ssize(usual);
  };
  bool has_usual = false;
  const auto parse = [&](const CsvText& text, std::size_t limit) -> CsvBlock {
    if (!text.is_final && text.bytes.substr(past_blanks(text.bytes, 0)).starts_with(']')) {
      return {.fault = {{{Code::data, "an inner array ends"}, text.offset}}};
    }
    CsvBlock block = parser.parse(text, limit);
    has_usual = has_usual || std::ranges::any_of(objects_of(block), is_usual);
    return block;
  };
  for (Offset start = next_object(look.text_from(look.begin)); start && *start <= look.boundary;) {
    has_usual = false;
    const LookBack::Chain chain = look.follow(*start, parse);
    if (chain.is_sound) {
      const bool is_long = *start - look.begin < look.boundary - *start;
      return has_usual || (is_long && wants == Wants::any_reading) ? chain.found() : std::nullopt;
    }
    start = next_object(look.text_from(chain.end));
  }
  return std::nullopt;
}

}  // namespace

Offset find_csv_record(const TextBoundary& boundary, CsvLayout layout) {
  layout.wanted.clear();
  return search(boundary, efforts, csv_parse(layout), std::bind_front(guess_csv_record, std::cref(layout)));
}

Offset find_json_record(const TextBoundary& boundary, const RecordParser& parser) {
  Keys usual;
  const TextBoundary start{boundary.file, boundary.size, boundary.first_record};
  LookBack(start, start.first_record).follow(start.first_record, [&](const CsvText& text, std::size_t limit) {
    CsvBlock block = parser.parse(text, limit);
    for (const std::string_view object : objects_of(block)) usual = keys_of(object);
    return block;
  });
  // Nothing short of the start of the file proves how deep a place is.
  return search(boundary, std::span(efforts).subspan(1), std::bind_front(&RecordParser::parse, &parser),
                std::bind_front(guess_json_record, std::cref(parser), std::cref(usual)));
}

}  // namespace galley
