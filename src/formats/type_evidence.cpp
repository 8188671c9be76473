#include "formats/type_evidence.h"

#include <algorithm>

#include "base/unicode.h"
#include "formats/csv_record.h"
#include "formats/sql_text.h"

namespace galley {

using Id = SqlType::Id;

namespace {

/// Every finite number and every date has a digit near its start, and most words have none.
bool may_be_number_or_date(std::string_view text) {
  constexpr std::size_t longest_month_and_day = 11;
  return std::ranges::any_of(text.substr(0, longest_month_and_day), is_digit);
}

constexpr std::size_t file_kinds = usual_delimiters.size() + 1;

constexpr unsigned kind_of_file(char delimiter) {
  return 1U << std::min(usual_delimiters.find(delimiter), usual_delimiters.size());
}

}  // namespace

bool TypeEvidence::Numbers::add(std::string_view text, char mark) {
  std::string room;
  const std::string_view plain = without_groups(text, mark, room).value_or("");
  if (const std::optional<NumberSpelling> number = spelling_of_number(plain)) {
    whole_digits = std::max(whole_digits, number->whole_digits);
    decimals = std::max(decimals, number->decimals);
    fit = std::max(fit, fit_as_double(plain));
    has_code |= number->is_code;
    has_code_with_e |=
        number->has_exponent && number->whole_digits > 1 && plain.find_first_not_of("0123456789E") == npos;
    has_groups |= plain.size() != text.size();
    has_point |= number->has_point;
    has_few_digits |= number->whole_digits < 9;
    is_no_list |= number->decimals > 1 && !number->has_exponent && plain[plain.size() - number->decimals] == '0';
    is_no_list |= number->has_point && plain.size() != text.size();
    has_floating |= number->has_exponent;
    exceeds_bigint |= number->whole_digits > SqlType::max_int64_precision && !parse_sql_integer(plain);
  } else if (non_finite_number(text)) {
    has_floating = true;
  } else {
    return false;
  }
  ++count;
  return true;
}

void TypeEvidence::Numbers::merge(const Numbers& other) {
  count += other.count;
  whole_digits = std::max(whole_digits, other.whole_digits);
  decimals = std::max(decimals, other.decimals);
  fit = std::max(fit, other.fit);
  for (bool Numbers::* const flag :
       {&Numbers::has_code, &Numbers::has_code_with_e, &Numbers::has_groups, &Numbers::has_point,
        &Numbers::has_few_digits, &Numbers::is_no_list, &Numbers::has_floating, &Numbers::exceeds_bigint}) {
    this->*flag |= other.*flag;
  }
}

SqlType TypeEvidence::Numbers::type(bool may_be_codes) const {
  if (has_code || (may_be_codes && has_code_with_e && !has_point)) return Id::string;
  if (!has_point && !has_floating) {
    if (!exceeds_bigint) return Id::bigint;
    if (may_be_codes) return Id::string;
  } else if (fit == DoubleFit::exact) {
    return Id::double_precision;
  }
  if (!has_floating && whole_digits + decimals <= SqlType::max_precision) {
    return SqlType::decimal(SqlType::max_precision, static_cast<int>(decimals));
  }
  return fit <= DoubleFit::printed ? Id::double_precision : Id::string;
}

bool TypeEvidence::add_time(std::string_view text, FileKinds kind) {
  const bool is_open = given_.date_order == DateOrder::unknown;
  const std::optional<Moment> first = read_moment(text, is_open ? DateOrder::day_first : given_.date_order);
  const bool may_differ = is_open && (first ? first->separator != 0 : !text.empty() && is_digit(text[0]));
  const std::optional<Moment> second = may_differ ? read_moment(text, DateOrder::month_first) : first;
  if (!first && !second) return false;
  day_first_ += first.has_value();
  month_first_ += second.has_value();
  const Moment& moment = first ? *first : *second;
  has_time_ |= moment.timestamp.has_value();
  if (!moment.separator) return true;
  const DateKinds own = kind << file_kinds * std::string_view("./-").find(moment.separator);
  has_dotted_date_ |= moment.separator == '.';
  if (!first || !second || moment.separator == '.') {
    show_order_ |= own;
  } else if (first->days != second->days) {
    depend_on_order_ |= own;
  }
  return true;
}

void TypeEvidence::add_field(std::string_view text, Origin origin, char delimiter) {
  text = trimmed(text);
  if (text.empty()) return;
  ++values_;
  const bool has_digit = may_be_number_or_date(text);
  const bool may_be_number = has_digit || non_finite_number(text);
  const bool fits_point = may_be_number && with_point_.add(text, '.');
  const bool fits_comma = may_be_number && with_comma_.add(text, ',');
  const FileKinds kind = kind_of_file(delimiter);
  Example* example = &unusual_;
  if (fits_point || fits_comma) {
    if (fits_point != fits_comma) {
      (fits_point ? need_point_ : need_comma_) |= kind;
      has_grouping_point_ |= fits_comma && text.contains('.');
    } else if (text.size() > 4 && (text[text.size() - 4] == '.' || text[text.size() - 4] == ',')) {
      depend_on_mark_ |= kind;
      has_likely_point_ |= delimiter == ',' && text.contains('.');
      if (delimiter == ';' && !open_point_.origin.input && text.contains('.'))
        open_point_ = {std::string(text), origin};
    }
    if (fits_point && !with_point_.has_groups && !(fits_comma && with_comma_.has_groups)) return;
  } else if (truth_word(text)) {
    ++booleans_;
    return;
  } else if (!has_digit || !add_time(text, kind)) {
    example = &text_;
  }
  if (!example->origin.input) *example = {std::string(text), origin};
}

void TypeEvidence::add_literal(std::string_view text) {
  ++values_;
  has_literal_ = true;
  if (!with_point_.add(text, '.')) ++booleans_;
}

void TypeEvidence::add_string(std::string_view text) {
  ++values_;
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") {
    with_point_.add(text, '.');
  } else if (may_be_number_or_date(text)) {
    add_time(text, kind_of_file('\0'));
  }
}

void TypeEvidence::merge(const TypeEvidence& later) {
  values_ += later.values_;
  booleans_ += later.booleans_;
  with_point_.merge(later.with_point_);
  with_comma_.merge(later.with_comma_);
  need_point_ |= later.need_point_;
  need_comma_ |= later.need_comma_;
  depend_on_mark_ |= later.depend_on_mark_;
  has_likely_point_ |= later.has_likely_point_;
  has_grouping_point_ |= later.has_grouping_point_;
  day_first_ += later.day_first_;
  month_first_ += later.month_first_;
  show_order_ |= later.show_order_;
  depend_on_order_ |= later.depend_on_order_;
  has_time_ |= later.has_time_;
  has_dotted_date_ |= later.has_dotted_date_;
  has_literal_ |= later.has_literal_;
  if (!text_.origin.input) text_ = later.text_;
  if (!unusual_.origin.input) unusual_ = later.unusual_;
  if (!open_point_.origin.input) open_point_ = later.open_point_;
}

void TypeEvidence::forget_strays(SqlType declared, bool are_rejected) {
  const std::size_t numbers = given_.decimal_mark == '.'   ? with_point_.count
                              : given_.decimal_mark == ',' ? with_comma_.count
                                                           : std::max(with_point_.count, with_comma_.count);
  const std::size_t times = std::max(day_first_, month_first_);
  if (!declared) {
    const std::size_t most = std::max({numbers, times, booleans_});
    if (are_rejected && 100 * (values_ - most) <= values_) values_ = most;
  } else if (declared.is_numeric()) {
    values_ = numbers;
  } else if (declared.is(Id::date) || declared.is_timestamp()) {
    values_ = times;
  }
}

bool TypeEvidence::shows_decimal_commas() const {
  return with_comma_.count == values_ && with_comma_.has_point && with_point_.count < values_;
}

bool TypeEvidence::shows_points_between_semicolons() const {
  return with_point_.count == values_ && (need_point_ & kind_of_file(';')) != 0;
}

bool TypeEvidence::has_doubtful_mark() const {
  const bool is_comma = with_comma_.count > with_point_.count;
  if (is_comma && has_likely_point_ && !has_grouping_point_) return true;
  const FileKinds showing = is_comma ? need_comma_ : need_point_;
  return showing != 0 && (depend_on_mark_ & ~showing) != 0 && (is_comma || with_point_.has_groups);
}

std::optional<char> TypeEvidence::decimal_mark(Setting setting) const {
  const bool fits_point = with_point_.count == values_;
  const bool fits_comma = with_comma_.count == values_;
  if (given_.decimal_mark) {
    return (given_.decimal_mark == '.' ? fits_point : fits_comma) ? std::optional(given_.decimal_mark) : std::nullopt;
  }
  if (has_doubtful_mark()) return std::nullopt;
  const auto mark_if = [](bool is_clear, char mark) { return is_clear ? std::optional(mark) : std::nullopt; };
  if (fits_comma && !fits_point) {
    return mark_if(with_comma_.has_point ? setting.allows_decimal_commas : with_comma_.has_few_digits, ',');
  }
  if (!fits_point) return std::nullopt;
  if (fits_comma && setting.has_decimal_commas) return mark_if(!with_point_.has_point || with_comma_.has_point, ',');
  if (!with_point_.has_groups) return '\0';
  // `1,234` is a fraction to some, while `1 234` is the same to all.
  if (fits_comma && (with_point_.has_point || with_comma_.has_point)) return std::nullopt;
  return mark_if(with_point_.has_point || with_point_.has_few_digits, '.');
}

TextType TypeEvidence::settle(SqlType declared, Setting setting) const {
  TextType type{.sql = declared ? declared : Id::string, .spelling = given_, .is_inferred = !declared};
  if (empty()) return type;
  const std::optional<char> mark = decimal_mark(setting);
  if (!given_.decimal_mark && !has_doubtful_mark())
    type.spelling.decimal_mark = mark.value_or(setting.has_decimal_commas ? ',' : '\0');
  // Dates of another spelling, or in another kind of file, may come from another country.
  const bool is_order_shown = (depend_on_order_ & ~show_order_) == 0;
  if (given_.date_order == DateOrder::unknown && is_order_shown && std::max(day_first_, month_first_) == values_) {
    // Nobody puts the month first with points.
    if (day_first_ == values_ && (month_first_ < values_ || has_dotted_date_)) {
      type.spelling.date_order = DateOrder::day_first;
    } else if (day_first_ < values_) {
      type.spelling.date_order = DateOrder::month_first;
    }
  }
  if (declared) return type;
  if (booleans_ == values_) {
    type.sql = Id::boolean;
  } else if (std::max(day_first_, month_first_) == values_) {
    type.sql = has_time_ ? Id::timestamp : Id::date;
  } else if (mark) {
    type.sql = (*mark == ',' ? with_comma_ : with_point_).type(!has_literal_);
  }
  return type;
}

std::optional<std::string> TypeEvidence::doubt(std::string_view column, Setting setting) const {
  const std::size_t numbers = with_point_.has_code ? 0 : std::max(with_point_.count, with_comma_.count);
  const std::size_t times = std::max(day_first_, month_first_);
  const Example& example = text_.origin.input ? text_ : unusual_;
  if (2 * std::max(numbers, times) <= values_ || !example.origin.input || decimal_mark(setting)) return std::nullopt;
  const std::string_view advice = &example == &text_ ? "if it stands for no value, name it in the option null_value, "
                                                       "and if it is a mistake, set column_types and rejects"
                                  : numbers > times  ? "if it is a number, set the option decimal_mark to '.' or ','"
                                                     : "the dates do not agree on the order of day and month";
  return formatted("{}: the column {} is read as STRING because of {}; {}",
                   example.origin.input->locate(example.origin.position), column, shown(example.text), advice);
}

std::optional<std::string> TypeEvidence::doubt_about_points(std::string_view column, Setting setting) const {
  const auto& [text, origin] = open_point_;
  if (!origin.input || given_.decimal_mark || setting.has_points_between_semicolons) return std::nullopt;
  return formatted(
      "{}: {} in the column {} is read as a fraction, but in a file with semicolons its point may set thousands "
      "apart; set the option decimal_mark to '.' or ','",
      origin.input->locate(origin.position), shown(text), column);
}

}  // namespace galley
