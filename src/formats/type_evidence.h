#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/exact_text.h"

namespace galley {

/// What the sampled values of a column say about its type. NULLs say nothing.
class TypeEvidence {
 public:
  /// What is `given` is not guessed.
  explicit TypeEvidence(Spelling given = {}) : given_(given) {}

  /// A field of delimited text, which may be anything. The locator outlives this. `delimiter` is the first
  /// character of its file's.
  void add_field(std::string_view text, Origin origin, char delimiter = '\0');
  /// A number, `true` or `false` of JSON.
  void add_literal(std::string_view text);
  /// A string of JSON, which may be a date but no finite number.
  void add_string(std::string_view text);

  /// Adds the values of a later part of the input.
  void merge(const TypeEvidence& later);

  /// Forgets the values that cannot be of the `declared` type, so that a bad one does not change how the others are
  /// read. Without a type it does so only if such rows `are_rejected`, and are at most one in a hundred.
  void forget_strays(SqlType declared, bool are_rejected);

  bool empty() const { return values_ == 0; }

  /// Whether the values are numbers only with a decimal comma.
  bool shows_decimal_commas() const;
  /// Whether they are no lists either.
  bool proves_decimal_commas() const { return shows_decimal_commas() && with_comma_.is_no_list; }

  /// Whether a file with semicolons has one like `0.25`.
  bool shows_points_between_semicolons() const;

  struct Setting {
    /// Where commas separate the fields, `"1,2"` is as likely a list.
    bool allows_decimal_commas = false;
    /// Whether another column shows them, which makes `1,234` a fraction, and `1.234` no longer one.
    bool has_decimal_commas = false;
    /// Whether any column shows them.
    bool has_points_between_semicolons = false;
  };

  /// The narrowest type that loses nothing, unless one is `declared`.
  TextType settle(SqlType declared, Setting setting) const;

  /// A warning with its place, if the column was settled as a STRING though most values look like something else.
  std::optional<std::string> doubt(std::string_view column, Setting setting) const;
  /// Likewise, if it was settled as numbers with a point, but all its points between semicolons could set thousands
  /// apart.
  std::optional<std::string> doubt_about_points(std::string_view column, Setting setting) const;

 private:
  /// The values that are numbers with one of the decimal marks.
  struct Numbers {
    bool add(std::string_view text, char mark);
    void merge(const Numbers& other);
    SqlType type(bool may_be_codes) const;

    std::size_t count = 0;
    std::int64_t whole_digits = 0;
    std::int64_t decimals = 0;
    DoubleFit fit = DoubleFit::exact;
    bool has_code = false;
    /// Like `12E3`, as no program writes a number.
    bool has_code_with_e = false;
    bool has_groups = false;
    bool has_point = false;
    /// Whether one is too short for a phone number or an address, like `555 123 456` and `192.168.100.200`.
    bool has_few_digits = false;
    /// Whether one is like `1,05` or `1.234,5`, which no list of numbers is.
    bool is_no_list = false;
    /// An exponent, NaN or an infinity.
    bool has_floating = false;
    bool exceeds_bigint = false;
  };

  struct Example {
    std::string text;
    Origin origin{};
  };

  /// The files that have it, with a bit for each delimiter.
  using FileKinds = unsigned;
  /// Those bits once for each separator of a date.
  using DateKinds = unsigned;

  bool add_time(std::string_view text, FileKinds kind);
  /// Whether too little says what `1.234` or `1,234` is: only files of another kind, which may come from another
  /// country, or between commas only values like `"2,05"`, which may be mistakes.
  bool has_doubtful_mark() const;
  /// 0 for plain numbers, and nothing if the values are no numbers or leave doubt.
  std::optional<char> decimal_mark(Setting setting) const;

  Spelling given_;
  std::size_t values_ = 0;
  std::size_t booleans_ = 0;
  Numbers with_point_, with_comma_;
  /// Where there are numbers that need one decimal mark, and ones whose value depends on it.
  FileKinds need_point_ = 0, need_comma_ = 0, depend_on_mark_ = 0;
  /// Whether a value between commas is like `1.234`, and whether any is like `1.234,5`.
  bool has_likely_point_ = false, has_grouping_point_ = false;
  std::size_t day_first_ = 0;
  std::size_t month_first_ = 0;
  /// Where there are dates that show whether the day is first, and ones that depend on it.
  DateKinds show_order_ = 0, depend_on_order_ = 0;
  bool has_time_ = false;
  bool has_dotted_date_ = false;
  bool has_literal_ = false;
  /// The first value that is only text, and the first that needs a decision about its spelling.
  Example text_, unusual_;
  /// The first like `1.234` between semicolons.
  Example open_point_;
};

}  // namespace galley
