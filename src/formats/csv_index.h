#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

// The passes over delimited text that look at many bytes at once.
namespace galley {

/// Where the marks of a text are: its delimiters, quotes, line feeds and carriage returns.
class CsvIndex {
 public:
  struct Counts {
    std::size_t marks = 0;
    std::size_t line_feeds = 0;
    std::size_t returns = 0;
    bool has_quote = false;
    bool is_ascii = true;
  };

  /// The text is shorter than 4 GiB. To do without a delimiter or a quote, give a line feed in its place.
  CsvIndex(std::string_view text, char delimiter, char quote);

  /// Ascending offsets. Before the first stands -1, so that every field begins one past a mark.
  std::span<const std::uint32_t> marks() const { return {offsets_.get() + 1, counts_.marks}; }
  const Counts& counts() const { return counts_; }

 private:
  std::unique_ptr<std::uint32_t[]> offsets_;
  Counts counts_;
};

bool is_valid_utf8(std::string_view bytes);

}  // namespace galley
