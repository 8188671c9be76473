#include "connectors/parquet_chunk.h"

#include <parquet/exception.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"

namespace galley {
namespace {

using parquet::Encoding;
using parquet::ParquetException;

/// Takes bytes that follow their length off the front.
std::string_view take_counted(std::string_view& bytes) {
  std::uint32_t size = 0;
  std::memcpy(&size, bytes.data(), sizeof size);
  if (sizeof size + size > bytes.size()) throw ParquetException("a page ends too soon");
  const std::string_view taken = bytes.substr(sizeof size, size);
  bytes.remove_prefix(sizeof size + size);
  return taken;
}

unsigned bits_for(int greatest) { return std::bit_width(static_cast<unsigned>(greatest)); }

void make_room(std::vector<std::uint32_t>& numbers, std::size_t count) {
  if (numbers.size() < count + BitRuns::slack) numbers.resize(count + BitRuns::slack);
}

/// Reads numbers that must be less than `limit`.
void read_below(BitRuns& runs, std::size_t limit, std::vector<std::uint32_t>& out, std::size_t count) {
  make_room(out, count);
  const auto greatest = runs.read({out.data(), count});
  if (!greatest) throw ParquetException("a page has too few values");
  if (count > 0 && *greatest >= limit) throw ParquetException("a page has a level or a code that is out of range");
}

/// The rows of a dictionary. Unlike `take`, it spends nothing on a NULL that no code asks for.
Vector looked_up(const Vector& dictionary, const std::uint32_t* codes, Selection places, bool with_nulls) {
  return visit_sql_kind(dictionary.kind(), [&]<class Cell>() {
    VectorWriter<Cell> out(places.count);
    Cell* const __restrict cells = out.cells();
    const Cell* const values = dictionary.cells<Cell>();
    if (places.chosen) {
      for (std::size_t i = 0; i < places.count; ++i) cells[i] = values[codes[places.chosen[i]]];
    } else {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < places.count; ++i) cells[i] = values[codes[i]];
    }
    if (with_nulls && dictionary.validity()) {
      bool* const valid = out.validity();
      const bool* const valid_values = dictionary.validity();
      for (std::size_t i = 0; i < places.count; ++i) valid[i] = valid_values[codes[places[i] - places.first]];
    }
    out.keep_texts_of(dictionary);
    return out.finish();
  });
}

}  // namespace

ParquetChunkReader::ParquetChunkReader(std::shared_ptr<const File> file, std::uint64_t file_size,
                                       const parquet::ColumnChunkMetaData& chunk,
                                       const parquet::ColumnDescriptor& column, SqlType wanted)
    : column_(column),
      entries_(chunk.num_values()),
      pages_(std::move(file), file_size, chunk),
      conversion_(column, wanted),
      values_(column) {
  if (chunk.type() != column.physical_type()) throw ParquetException("a column is not of the type in the schema");
}

std::size_t ParquetChunkReader::piece_end(std::size_t entry) const {
  return std::min(page_end_, (entry / piece_entries + 1) * piece_entries);
}

std::size_t ParquetChunkReader::seek(std::size_t entry) {
  while (entry >= page_end_) {
    const PageHeader page = pages_.next();
    if (page.is_dictionary()) {
      if (dictionary_page_ || page_end_ > 0) throw ParquetException("a column has a dictionary after its first page");
      dictionary_page_ = page;
    }
    if (!page.is_data()) continue;
    page_ = page;
    begin_ = end_ = page_end_;
    page_end_ += page.entries;
    if (page_end_ > entries_) throw ParquetException("a column has too many values");
    page_is_open_ = false;
    page_has_codes_ = page.has_codes() || column_.physical_type() == parquet::Type::BOOLEAN;
  }
  sought_ = entry;
  return piece_end(entry);
}

void ParquetChunkReader::load() {
  if (!page_is_open_) open_page();
  while (end_ <= sought_) {
    begin_ = std::exchange(end_, piece_end(end_));
    decode(end_ - begin_);
  }
}

void ParquetChunkReader::load_dictionary() {
  if (dictionary_.size() > 0) return;
  if (column_.physical_type() == parquet::Type::BOOLEAN) {
    // Booleans are bits, and so codes for this.
    dictionary_ = vector_of(Kind::boolean, std::array{Value(false), Value(true), Value()});
  } else {
    if (!dictionary_page_) throw ParquetException("a column lacks its dictionary");
    if (dictionary_page_->encoding != Encoding::PLAIN && dictionary_page_->encoding != Encoding::PLAIN_DICTIONARY) {
      throw ParquetException("a dictionary has an unknown encoding");
    }
    PlainValues values(column_);
    values.assign(pages_.content(*dictionary_page_).body, dictionary_page_->entries);
    std::vector<std::uint32_t> places(dictionary_page_->entries + 1, no_row);
    std::iota(places.begin(), places.end() - 1, 0);
    dictionary_ = values.stored({.count = places.size(), .chosen = places.data()}, true);
    dictionary_is_converted_ = conversion_.is_text() && values.are_surely_utf8();
    if (dictionary_is_converted_) return;
  }
  try {
    dictionary_ = conversion_(dictionary_);
    dictionary_is_converted_ = true;
  } catch (const Error& error) {
    if (!error.row()) throw;
  }
}

BitRuns ParquetChunkReader::take_levels(int greatest, int encoding) {
  if (greatest == 0) return {};
  if (encoding != Encoding::RLE) throw ParquetException("its levels are not in the RLE encoding");
  return {take_counted(content_.body.view), bits_for(greatest)};
}

void ParquetChunkReader::open_page() {
  if (page_has_codes_) load_dictionary();
  decoder_.reset();
  content_ = {};
  content_ = pages_.content(page_);
  if (page_.type == parquet::PageType::DATA_PAGE) {
    repetition_runs_ = take_levels(column_.max_repetition_level(), page_.repetition_encoding);
    definition_runs_ = take_levels(column_.max_definition_level(), page_.definition_encoding);
  } else {
    const std::string_view levels = content_.levels.view;
    repetition_runs_ = {levels.substr(0, page_.repetition_bytes), bits_for(column_.max_repetition_level())};
    definition_runs_ = {levels.substr(page_.repetition_bytes), bits_for(column_.max_definition_level())};
  }

  std::string_view& body = content_.body.view;
  const bool is_boolean = column_.physical_type() == parquet::Type::BOOLEAN;
  if (is_boolean && page_.encoding == Encoding::PLAIN) {
    code_runs_ = BitRuns::of_bits(body);
  } else if (is_boolean && page_.encoding == Encoding::RLE) {
    code_runs_ = {body.empty() ? body : take_counted(body), 1};
  } else if (!is_boolean && page_.has_codes()) {
    code_runs_ = body.empty() ? BitRuns() : BitRuns{body.substr(1), static_cast<std::uint8_t>(body.front())};
    if (code_runs_.width > BitRuns::max_width) throw ParquetException("a page's codes are too wide");
  } else if (!is_boolean && page_.encoding > Encoding::BIT_PACKED && page_.encoding < Encoding::UNDEFINED) {
    decoder_ = make_decoder(column_, static_cast<Encoding::type>(page_.encoding));
    if (!body.empty()) {
      decoder_->SetData(static_cast<int>(page_.entries), reinterpret_cast<const std::uint8_t*>(body.data()),
                        static_cast<int>(body.size()));
    }
  } else if (page_.encoding != Encoding::PLAIN) {
    throw ParquetException("a page has the unknown encoding ", page_.encoding);
  }
  page_is_open_ = true;
}

/// Returns how many of the entries have a value.
std::size_t ParquetChunkReader::decode_levels(std::size_t entries) {
  if (const int greatest = column_.max_repetition_level())
    read_below(repetition_runs_, greatest + 1, repetitions_, entries);
  const std::uint32_t defined = column_.max_definition_level();
  if (defined == 0 || definition_runs_.skip_repeated(defined, entries)) return entries;
  read_below(definition_runs_, defined + 1, definitions_, entries);
  std::uint32_t values = 0;
  for (const std::uint32_t level : std::span(definitions_).first(entries)) values += level == defined;
  return values;
}

void ParquetChunkReader::decode(std::size_t entries) {
  const std::size_t values = decode_levels(entries);
  has_nulls_ = values < entries;
  if (page_has_codes_) return decode_codes(entries, values);
  if (decoder_) {
    if (values > 0 && content_.body.view.empty()) throw ParquetException("a page has too few values");
    values_.assign(decoded_as_plain(*decoder_, column_, values), values);
  } else {
    content_.body.view.remove_prefix(values_.assign(content_.body, values));
  }
  values_are_utf8_.reset();
  if (!has_nulls_) return;
  make_room(codes_, entries);
  const std::uint32_t defined = column_.max_definition_level();
  std::uint32_t place = 0;
  for (std::size_t i = 0; i < entries; ++i) {
    const std::uint32_t has_value = definitions_[i] == defined;
    codes_[i] = place | (has_value - 1);
    place += has_value;
  }
}

void ParquetChunkReader::decode_codes(std::size_t entries, std::size_t values) {
  const std::uint32_t null_code = dictionary_.size() - 1;
  if (!has_nulls_) return read_below(code_runs_, null_code, codes_, values);
  read_below(code_runs_, null_code, chosen_codes_, values);
  make_room(codes_, entries);
  const std::uint32_t defined = column_.max_definition_level();
  const std::uint32_t* next = chosen_codes_.data();
  for (std::size_t i = 0; i < entries; ++i) {
    const std::uint32_t has_value = definitions_[i] == defined;
    codes_[i] = (*next & -has_value) | (null_code & (has_value - 1));
    next += has_value;
  }
}

Vector ParquetChunkReader::read(Selection entries) {
  load();
  Selection places{entries.first - begin_, entries.count, entries.chosen};
  if (page_has_codes_) {
    // In a column of the type VOID even a value is NULL.
    const bool with_nulls = has_nulls_ || dictionary_.is_null(0);
    const Vector values = looked_up(dictionary_, codes(entries.first), places, with_nulls);
    return dictionary_is_converted_ ? values : converted(values, entries);
  }
  if (has_nulls_) {
    make_room(chosen_codes_, places.count);
    for (std::size_t i = 0; i < places.count; ++i) chosen_codes_[i] = codes_[places[i]];
    places = {.count = places.count, .chosen = chosen_codes_.data()};
  }
  Vector stored = values_.stored(places, has_nulls_);
  if (conversion_.is_text()) {
    // A sweep over all the texts of the piece takes as long as checking this share of them one by one.
    constexpr std::size_t sweep_share = 16;
    if (!values_are_utf8_ && entries.count * sweep_share >= end_ - begin_) values_are_utf8_ = values_.are_surely_utf8();
    if (values_are_utf8_.value_or(false)) return stored;
  }
  return converted(stored, entries);
}

Vector ParquetChunkReader::converted(const Vector& stored, Selection entries) const {
  try {
    return conversion_(stored);
  } catch (Error& error) {
    if (error.row()) error.on_row(entries[*error.row()]);
    throw;
  }
}

const Vector* ParquetChunkReader::dictionary() {
  if (!page_has_codes_) return nullptr;
  load_dictionary();
  return dictionary_is_converted_ ? &dictionary_ : nullptr;
}

const std::uint32_t* ParquetChunkReader::codes(std::size_t entry) {
  load();
  return &codes_[entry - begin_];
}

void ParquetChunkReader::copy_levels(std::size_t entry, std::size_t count, std::int16_t* definitions,
                                     std::int16_t* repetitions) {
  load();
  if (column_.max_repetition_level() > 0) std::copy_n(&repetitions_[entry - begin_], count, repetitions);
  if (has_nulls_) {
    std::copy_n(&definitions_[entry - begin_], count, definitions);
  } else {
    std::fill_n(definitions, count, column_.max_definition_level());
  }
}

}  // namespace galley
