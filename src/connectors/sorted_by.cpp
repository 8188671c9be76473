#include "connectors/sorted_by.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"
#include "connectors/column_names.h"
#include "connectors/quoting.h"

namespace galley {
namespace {

class OrderParser {
 public:
  OrderParser(std::string_view text, std::span<const Field> fields) : text_(text), rest_(text), fields_(fields) {}

  std::vector<SortedField> parse() {
    std::vector<SortedField> order;
    do {
      SortedField key{.field = field_named(name())};
      if (!take("ASC")) key.descending = take("DESC");
      key.nulls_first = !key.descending;
      if (take("NULLS")) {
        key.nulls_first = take("FIRST");
        if (!key.nulls_first && !take("LAST")) fail("FIRST or LAST");
      }
      order.push_back(key);
    } while (take(","));
    if (!rest_.empty()) fail("a comma");
    return order;
  }

 private:
  std::string_view next_word() {
    rest_ = trimmed(rest_);
    return rest_.substr(0, rest_.starts_with(',') ? 1 : rest_.find_first_of(", \t\r\n"));
  }

  bool take(std::string_view word) {
    if (!equal_ignoring_case(next_word(), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string name() {
    const std::string_view word = next_word();
    if (word.empty() || word == ",") fail("a column's name");
    const char quote = word.front();
    if (quote != '`' && quote != '"') {
      rest_.remove_prefix(word.size());
      return std::string(word);
    }
    const std::optional<std::string> name = take_quoted_text(rest_, quote);
    if (!name) fail("a name with its closing quote");
    return *name;
  }

  std::size_t field_named(const std::string& name) const {
    if (const auto place = place_of_name(fields_, name, &Field::name)) return *place;
    const auto names = fields_ | std::views::transform(&Field::name) | std::ranges::to<std::vector>();
    throw Error(Code::script, "sorted_by names {}, which is no column of the input", shown(name))
        .hint(suggestion(name, names));
  }

  [[noreturn]] void fail(std::string_view expected) const {
    throw Error(Code::script, "sorted_by {} needs {} {}", shown(text_), expected,
                rest_.empty() ? "at its end" : "at " + shown(rest_))
        .hint("it reads like 'a, b DESC NULLS LAST'");
  }

  std::string_view text_;
  std::string_view rest_;
  std::span<const Field> fields_;
};

}  // namespace

OptionSpec sorted_by_option() {
  return {.name = "sorted_by",
          .doc = "The order that the rows already have, as after ORDER BY. A row that breaks it is an error."};
}

std::vector<SortedField> declared_order(const Options& options, std::span<const Field> fields) {
  if (options.value("sorted_by").is_null()) return {};
  return OrderParser(options.text("sorted_by"), fields).parse();
}

}  // namespace galley
