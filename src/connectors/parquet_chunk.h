#pragma once

#include "connectors/parquet_plain.h"
#include "connectors/parquet_types.h"
#include "formats/bit_runs.h"

namespace galley {

/// Decodes a column chunk, a piece at a time. A piece lies within a page, and its entries can be read in any order and
/// more than once. A page is read only when one of its entries is. Damage is one of Arrow's exceptions.
class ParquetChunkReader {
 public:
  /// Pieces end at the multiples of this, so those of different columns mostly end together.
  static constexpr std::size_t piece_entries = 8192;

  ParquetChunkReader(std::shared_ptr<const File> file, std::uint64_t file_size,
                     const parquet::ColumnChunkMetaData& chunk, const parquet::ColumnDescriptor& column,
                     SqlType wanted = {});

  /// Moves on to the piece that has this entry, and returns its end.
  std::size_t seek(std::size_t entry);

  /// Decodes the piece, unless that is done.
  void load();

  /// Entries of the piece. A bad value is an `Error` whose row is its entry.
  Vector read(Selection entries);

  /// If the piece consists of codes, their values. The last one is NULL.
  const Vector* dictionary();

  // These are of entries of the piece, from the given one on.
  const std::uint32_t* codes(std::size_t entry);
  void copy_levels(std::size_t entry, std::size_t count, std::int16_t* definitions, std::int16_t* repetitions);

 private:
  std::size_t piece_end(std::size_t entry) const;
  void load_dictionary();
  void open_page();
  BitRuns take_levels(int greatest, int encoding);
  void decode(std::size_t entries);
  std::size_t decode_levels(std::size_t entries);
  void decode_codes(std::size_t entries, std::size_t values);
  Vector converted(const Vector& stored, Selection entries) const;

  const parquet::ColumnDescriptor& column_;
  std::uint64_t entries_;
  ParquetPages pages_;
  ParquetConversion conversion_;

  std::optional<PageHeader> dictionary_page_;
  Vector dictionary_;
  /// If a value in it is bad, it stays as it is stored, so that the error comes with a row that has the value.
  bool dictionary_is_converted_ = false;

  PageHeader page_;
  std::size_t page_end_ = 0;
  bool page_is_open_ = false;
  bool page_has_codes_ = false;
  /// Its body shrinks to what is not decoded yet.
  PageContent content_;
  BitRuns definition_runs_, repetition_runs_, code_runs_;
  /// For the encodings that are left to Arrow.
  std::unique_ptr<parquet::Decoder> decoder_;

  std::size_t sought_ = 0;
  // The piece that was decoded last.
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool has_nulls_ = false;
  std::vector<std::uint32_t> definitions_, repetitions_;
  /// For each entry its code. Or, among plain values with NULLs, its place.
  std::vector<std::uint32_t> codes_;
  std::vector<std::uint32_t> chosen_codes_;
  PlainValues values_;
  std::optional<bool> values_are_utf8_;
};

}  // namespace galley
