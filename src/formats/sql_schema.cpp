#include <algorithm>
#include <array>

#include "base/error.h"
#include "formats/sql_scanner.h"
#include "formats/sql_text.h"

namespace galley {
namespace {

using Id = SqlType::Id;
using Unit = SqlType::Unit;

constexpr int max_nesting = 100;

constexpr std::pair<std::string_view, Id> plain_types[] = {{"boolean", Id::boolean},
                                                           {"tinyint", Id::tinyint},
                                                           {"byte", Id::tinyint},
                                                           {"smallint", Id::smallint},
                                                           {"short", Id::smallint},
                                                           {"int", Id::integer},
                                                           {"integer", Id::integer},
                                                           {"bigint", Id::bigint},
                                                           {"long", Id::bigint},
                                                           {"float", Id::real},
                                                           {"real", Id::real},
                                                           {"double", Id::double_precision},
                                                           {"string", Id::string},
                                                           {"binary", Id::binary},
                                                           {"geometry", Id::geometry},
                                                           {"date", Id::date},
                                                           {"timestamp", Id::timestamp},
                                                           {"timestamp_ltz", Id::timestamp},
                                                           {"timestamp_ntz", Id::timestamp_ntz},
                                                           {"void", Id::null}};

constexpr std::array<std::string_view, 6> unit_names{"year", "month", "day", "hour", "minute", "second"};

class SchemaParser {
 public:
  explicit SchemaParser(std::string_view text) : text_(text), scanner_{text} {}

  SqlType schema() {
    const SqlType result = SchemaParser(text_).begins_with_type() ? type(0) : fields(0);
    scanner_.take_blanks();
    if (!scanner_.at_end()) fail("a comma or the end");
    return result;
  }

 private:
  /// A field may have a type's name, but then another word follows.
  bool begins_with_type() {
    if (take_word("interval")) return take_unit().has_value();
    return !word().empty() && (take('<') || take('(') || scanner_.at_end());
  }

  [[noreturn]] void fail(std::string_view wanted) {
    scanner_.take_blanks();
    throw Error(Code::script, "the schema {} needs {} at {}", shown(text_), wanted,
                scanner_.at_end() ? "its end" : shown(scanner_.rest));
  }

  bool take(char sign) {
    scanner_.take_blanks();
    return scanner_.take(sign);
  }

  void expect(char sign) {
    if (!take(sign)) fail(formatted("'{}'", sign));
  }

  std::string_view word() {
    scanner_.take_blanks();
    return scanner_.take_while(
        [](char c) { return is_ascii_letter(c) || is_digit(c) || c == '_' || static_cast<unsigned char>(c) >= 0x80; });
  }

  bool take_word(std::string_view wanted) {
    const SqlScanner before = scanner_;
    if (equal_ignoring_case(word(), wanted)) return true;
    scanner_ = before;
    return false;
  }

  /// Inside, the quote is doubled.
  std::optional<std::string> take_quoted(char quote) {
    if (!take(quote)) return std::nullopt;
    std::string content;
    while (true) {
      content += scanner_.take_while([quote](char c) { return c != quote; });
      expect(quote);
      if (!scanner_.take(quote)) return content;
      content += quote;
    }
  }

  std::string name() {
    for (const char quote : {'`', '"'}) {
      if (std::optional<std::string> quoted = take_quoted(quote)) return *std::move(quoted);
    }
    const std::string_view plain = word();
    if (plain.empty()) fail("a field's name");
    return std::string(plain);
  }

  int number(int least, int greatest) {
    scanner_.take_blanks();
    const std::int64_t value = SqlScanner(scanner_).take_number(1, 10).value_or(-1);
    if (value < least || value > greatest) fail(formatted("a number from {} to {}", least, greatest));
    scanner_.take_digits();
    return static_cast<int>(value);
  }

  SqlType fields(int depth) {
    std::vector<SqlType::Member> members;
    do {
      std::string field = name();
      take(':');
      members.push_back({std::move(field), type(depth + 1)});
      if (take_word("not") && !take_word("null")) fail("NULL");
      if (take_word("comment") && !take_quoted('\'')) fail("a text");
    } while (take(','));
    return SqlType::structure(std::move(members));
  }

  SqlType decimal() {
    if (!take('(')) return Id::decimal;
    const int precision = number(1, SqlType::max_precision);
    const int scale = take(',') ? number(0, precision) : 0;
    expect(')');
    return SqlType::decimal(precision, scale);
  }

  std::optional<Unit> take_unit(Unit first = Unit::year, Unit last = Unit::second) {
    for (int unit = std::to_underlying(first); unit <= std::to_underlying(last); ++unit) {
      if (take_word(unit_names[unit])) return static_cast<Unit>(unit);
    }
    return std::nullopt;
  }

  SqlType interval() {
    const std::optional<Unit> first = take_unit();
    if (!first) fail("a unit of time");
    const auto last = take_word("to") ? take_unit(*first, *first <= Unit::month ? Unit::month : Unit::second) : first;
    if (!last) fail("a smaller unit of the same sort");
    return SqlType::interval(*first, *last);
  }

  SqlType nested(Id id, int depth) {
    expect('<');
    if (id == Id::structure && take('>')) return SqlType::structure({});
    SqlType result = id == Id::structure ? fields(depth) : type(depth + 1);
    if (id == Id::array) result = SqlType::array(result);
    if (id == Id::map) {
      expect(',');
      result = SqlType::map(result, type(depth + 1));
    }
    expect('>');
    return result;
  }

  SqlType type(int depth) {
    if (depth > max_nesting) throw Error(Code::limit, "a schema nests more than {} deep", max_nesting);
    for (const auto& [spelling, id] : plain_types) {
      if (take_word(spelling)) return id;
    }
    if (take_word("decimal") || take_word("dec") || take_word("numeric")) return decimal();
    if (take_word("varchar") || take_word("char") || take_word("character")) {
      expect('(');
      number(0, std::numeric_limits<int>::max());
      expect(')');
      return Id::string;
    }
    if (take_word("interval")) return interval();
    if (take_word("array")) return nested(Id::array, depth);
    if (take_word("map")) return nested(Id::map, depth);
    if (take_word("struct")) return nested(Id::structure, depth);
    fail("a type");
  }

  std::string_view text_;
  SqlScanner scanner_;
};

}  // namespace

SqlType parse_sql_schema(std::string_view text) { return SchemaParser(text).schema(); }

}  // namespace galley
