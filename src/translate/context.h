#pragma once

#include <cstdint>
#include <exception>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "translate/catalog.h"

namespace galley::translate {

/// The Spark that is to run the output.
struct Target {
  enum class Version : std::uint8_t { v3_1, v3_5, v4 };

  bool is_3_1() const { return version == Version::v3_1; }
  bool is_4() const { return version == Version::v4; }

  Version version = Version::v3_5;
  /// Whether ANSI mode is on, where an overflow, a division by zero or a bad cast is an error. Only on Spark 4.
  bool ansi = false;
};

/// The query options that change results, as SET has left them.
struct Options {
  bool decimal_v2 = true;
  bool utf8_mode = false;
  bool appx_count_distinct = false;
  bool expand_complex_types = false;
  /// USE_LOCAL_TZ_FOR_UNIX_TIMESTAMP_CONVERSIONS.
  bool local_unix_time = false;
  /// Empty for the server's zone, which is taken to be UTC.
  std::string timezone;
};

/// What a person has to know about a place in a statement.
struct Finding {
  /// What the summary of a migration counts it as: `fnv_hash()`, `TABLESAMPLE`.
  std::string construct;
  std::string text;
  std::string suggestion;
  std::uint32_t offset = 0;
};

/// Thrown for a statement that has no faithful translation.
struct Refusal : std::exception {
  explicit Refusal(Finding finding) : finding(std::move(finding)) {}
  const char* what() const noexcept override { return finding.text.c_str(); }

  Finding finding;
};

/// What the translation of one statement reads, and what it finds on the way.
class Context {
 public:
  Context(const Target& target, const Options& options, const Catalog& catalog)
      : target(target), options(options), catalog(catalog) {}

  /// For a rare corner in which the result differs. `text` says when. One that is repeated counts once.
  void warn(std::string_view construct, std::string_view text);
  /// A few words beside a rewrite that would surprise. One that is repeated counts once.
  void remark(std::string_view text);
  /// Warns that the translation holds for most types, but that this one is not known. A known one is ignored.
  void assume(const Type& type);

  /// For what is known to differ.
  [[noreturn]] void refuse(std::string_view construct, std::string_view reason, std::string_view suggestion) const;
  /// For what is an error in Impala too.
  [[noreturn]] void reject(std::string_view reason) const;
  /// Refuses an unknown type, on which the translation of `what` depends.
  void need(const Type& type, std::string_view what) const;

  std::vector<Finding> warnings() const;
  const std::vector<sql::Comment>& remarks() const { return remarks_; }

  const Target& target;
  const Options& options;
  const Catalog& catalog;
  /// Where the part begins that is being translated.
  std::uint32_t offset = 0;
  /// The tables and views that the statement reads, as `database.name` in lower case.
  std::set<std::string> reads;
  /// How many calls of `evaluating_once` are under way.
  int open_rewrites = 0;

 private:
  std::vector<Finding> warnings_;
  std::vector<sql::Comment> remarks_;
  std::set<std::string> assumed_;
  std::uint32_t first_assumption_ = 0;
};

}  // namespace galley::translate
