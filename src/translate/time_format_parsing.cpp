#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/number_text.h"
#include "base/unicode.h"
#include "translate/nanoseconds.h"
#include "translate/time_formats.h"
#include "translate/times.h"

// From a text to its time, by a format. Spark's parser takes other texts than Impala's, and fails on some, so the parts
// are put in the order that CAST reads.
namespace galley::translate {
namespace {

using enum TimePart;

TimePart year_part(const TimeFormat& format) {
  return format.has(iso_year) ? iso_year : format.has(round_year) ? round_year : year;
}

/// Impala fills in no year, month or day.
bool can_give_date(const TimeFormat& format) {
  const FormatElement* years = format.find(year_part(format));
  if (!years || (!format.is_template && years->width == 3)) return false;
  if (!format.has(day_of_year) && !format.has(iso_week))
    return format.has(day) && (format.has(month) || format.has(month_name));
  // When separators end the text, it stops before it has turned these into a month and a day.
  const auto last =
      std::ranges::find_last_if(format.elements, [](const FormatElement& one) { return !one.text.empty(); });
  return format.is_exact || last.front().part != separator;
}

bool depends_on_today(const TimeFormat& format, std::size_t year_digits) {
  return year_digits < (format.is_template ? 4 : 3);
}

Value folded_time(const Captures& captures, const TimeFormat& format, const Type& type, bool keeps_fraction) {
  const auto capture = [&](TimePart part) { return captures.contains(part) ? captures.at(part) : std::string(); };
  const auto number = [&](TimePart part) { return parse_long(capture(part)).value_or(0); };
  const auto number_or_name = [&](TimePart part, TimePart name_part) -> std::int64_t {
    if (captures.contains(part)) return number(part);
    const std::span<const std::string_view> names = names_of(name_part);
    const auto is_meant = [&](std::string_view name) { return name.starts_with(capture(name_part)); };
    return std::ranges::find_if(names, is_meant) - names.begin() + 1;
  };
  const std::int64_t years = number(year_part(format));
  // The day itself, or the Thursday of its week, must be in that year and month.
  std::int64_t days = 0;
  if (format.has(iso_week)) {
    const std::int64_t thursday =
        days_of(years, 1, 4) + 4 - weekday_of(days_of(years, 1, 4)) + 7 * (number(iso_week) - 1);
    if (date_of(thursday).year != years) return null_of(type);
    days = thursday - 4 + number_or_name(iso_weekday, day_name);
  } else if (format.has(day_of_year)) {
    days = days_of(years, 1, number(day_of_year));
    if (date_of(days).year != years) return null_of(type);
  } else {
    days = days_of(years, number_or_name(month, month_name), number(day));
    if (date_of(days).day != number(day)) return null_of(type);
  }
  if (type.is(Kind::date)) return date_literal(days);
  if (date_of(days).year < 1400) return null_of(type);
  const std::int64_t hours =
      number(hour) + number(half_day_hour) % 12 + 12 * equal_ignoring_case(capture(meridiem), "p");
  const std::int64_t offset =
      number(offset_hours) * 60 + number(offset_minutes) * (capture(offset_hours).starts_with('-') ? -1 : 1);
  const std::int64_t minutes = hours * 60 + number(minute) - (format.is_template ? 0 : offset);
  const std::int64_t seconds = days * seconds_per_day + minutes * 60 + number(second) + number(second_of_day) +
                               floor_div(number(fraction), nanos_per_second);
  return timestamp_literal(
      {seconds, keeps_fraction ? static_cast<int>(floor_mod(number(fraction), nanos_per_second)) : 0});
}

/// Writes the Spark form, from the captures of a constant or from the groups of a regular expression.
class Assembler {
 public:
  Assembler(Context& context, const Value& input, const TimeFormat& format, const Type& type,
            std::optional<Captures> captures)
      : context_(context), input_(input), format_(format), type_(type), captures_(std::move(captures)) {
    if (!captures_) regex_ = time_regex(format, type);
  }

  Value time(bool keeps_fraction) {
    add_date();
    if (format_.has_time_of_day()) add_time_of_day(keeps_fraction);
    flush();
    Value whole =
        pieces_.size() == 1 ? pieces_[0] : spark_call(Kind::string, "concat", {pieces_.begin(), pieces_.end()});
    whole = cast_or_null(context_, std::move(whole), type_);
    if (!format_.is_template && has_short_year()) whole = in_century_window(std::move(whole));
    const bool may_leave_range = format_.has(iso_week) || (!format_.is_template && format_.has(offset_hours));
    return may_leave_range ? null_outside_range(context_, std::move(whole)) : whole;
  }

 private:
  std::size_t fewest_year_digits() const {
    return captures_ ? captures_->at(year_part(format_)).size() : regex_.fewest_year_digits;
  }
  bool has_short_year() const { return depends_on_today(format_, fewest_year_digits()); }
  bool year_width_varies() const { return !captures_ && fewest_year_digits() == 1; }

  int group_of(TimePart part) const {
    return static_cast<int>(std::ranges::find(regex_.groups, part) - regex_.groups.begin()) + 1;
  }

  Value text_of(TimePart part) const {
    if (captures_) return literal(captures_->at(part));
    return spark(Kind::string, "regexp_extract($1, $2, $3)", input_, regex_.text, group_of(part));
  }

  Value number_of(TimePart part) const {
    if (part != month_name && part != day_name)
      return captures_ ? literal(*parse_long(captures_->at(part)))
                       : cast_or_null(context_, text_of(part), Kind::integer);
    std::string list;
    for (const std::string_view name : names_of(part)) list.append(",").append(name.substr(0, short_name_width));
    return spark(Kind::integer, "find_in_set(initcap($1), $2)", text_of(part), list.substr(1));
  }

  void add(std::string_view fixed) { pending_ += fixed; }

  void add(TimePart part) {
    if (!format_.has(part)) return add("00");
    pending_ += captures_ ? captures_->at(part) : formatted("${}", group_of(part));
  }

  void add(Value computed) {
    flush();
    pieces_.push_back(spark_cast(std::move(computed), Kind::string));
  }

  void flush() {
    if (pending_.empty()) return;
    Value piece = literal(std::exchange(pending_, {}));
    if (piece.text->contains('$')) {
      piece = spark(Kind::string, "regexp_replace($1, $2, $3)", input_, regex_.text, piece);
      if (!format_.is_template) piece = spark(Kind::string, "replace($1, ' ', '')", piece);
    }
    pieces_.push_back(std::move(piece));
  }

  /// A template takes the missing digits from this year. A pattern's are right after `in_century_window`.
  Value year_text() const {
    const TimePart part = year_part(format_);
    Value written = text_of(part);
    if (!has_short_year()) return written;
    if (!format_.is_template) return spark(Kind::string, "lpad($1, 4, '200')", written);
    if (part == iso_year)
      return spark(Kind::string, "lpad($1, 4, CAST(date_part('YEAROFWEEK', current_date()) AS STRING))", written);
    Value padded = spark(Kind::string, "lpad($1, 4, date_format(current_date(), 'yyyy'))", written);
    if (part == year || (!year_width_varies() && fewest_year_digits() != 2)) return padded;
    Value rounded = spark(
        Kind::string, "concat(CAST((year(current_date()) + if($1 < '50', 50, -50)) DIV 100 AS STRING), $1)", written);
    return year_width_varies() ? spark(Kind::string, "if(length($1) = 2, $2, $3)", written, rounded, padded) : rounded;
  }

  Value in_century_window(Value time) const {
    context_.remark("a short year lies within 80 years before now and 20 after");
    return evaluating_once(context_, values_of(std::move(time)), [&](std::vector<Value>& only) {
      Value is_late = spark(Kind::boolean, "$1 >= now() + INTERVAL 20 YEARS", only[0]);
      if (year_width_varies()) is_late = spark(Kind::boolean, "length($1) <= 2 AND $2", text_of(year), is_late);
      return spark(type_, "if($2, $1 - INTERVAL 100 YEARS, $1)", only[0], is_late);
    });
  }

  Value counted_date() const {
    Value years = cast_or_null(context_, year_text(), Kind::integer);
    if (format_.has(day_of_year)) {
      return evaluating_once(
          context_, values_of(std::move(years), number_of(day_of_year)), [](std::vector<Value>& both) {
            const Value date = spark(Kind::date, "date_add(make_date($1, 1, 1), $2 - 1)", both[0], both[1]);
            return spark(Kind::date, "CASE WHEN year($1) = $2 THEN $1 END", date, both[0]);
          });
    }
    Value days = number_of(format_.has(day_name) ? day_name : iso_weekday);
    return evaluating_once(
        context_, values_of(std::move(years), number_of(iso_week), std::move(days)), [](std::vector<Value>& all) {
          const Value date = spark(Kind::date, "date_add(trunc(make_date($1, 1, 4), 'WEEK'), 7 * $2 + $3 - 8)", all[0],
                                   all[1], all[2]);
          return spark(Kind::date, "CASE WHEN weekofyear($1) = $2 THEN $1 END", date, all[1]);
        });
  }

  void add_date() {
    if (!format_.has(day)) return add(counted_date());
    if (!format_.is_template && fewest_year_digits() == 2) {
      add("20");
      add(year);
    } else if (has_short_year()) {
      add(year_text());
    } else {
      add(year_part(format_));
    }
    add("-");
    // Spark 3.1 replaces nothing in an empty text, and would cast the year alone.
    if (context_.target.is_3_1() && !pieces_.empty()) flush();
    format_.has(month) ? add(month) : add(number_of(month_name));
    add("-");
    add(day);
  }

  Value hour_of_half_day() const {
    Value hours = spark(Kind::integer, "$1 % 12", number_of(half_day_hour));
    return format_.has(meridiem) ? spark(Kind::integer, "$1 + if(upper($2) = 'P', 12, 0)", hours, text_of(meridiem))
                                 : hours;
  }

  void add_time_of_day(bool keeps_fraction) {
    add("T");
    if (format_.has(second_of_day)) {
      add(spark(Kind::string, "from_unixtime($1, 'HH:mm:ss')", number_of(second_of_day)));
    } else {
      format_.has(half_day_hour) ? add(hour_of_half_day()) : add(hour);
      for (const TimePart part : {minute, second}) {
        add(":");
        add(part);
      }
    }
    if (keeps_fraction && format_.has(fraction)) {
      add(".");
      add(fraction);
    }
    // A template's offset is only checked.
    if (format_.is_template || !format_.has(offset_hours)) return;
    add(offset_hours);
    add(":");
    add(offset_minutes);
  }

  Context& context_;
  const Value& input_;
  const TimeFormat& format_;
  const Type& type_;
  std::optional<Captures> captures_;
  TimeRegex regex_;
  std::vector<Value> pieces_;
  /// What follows the pieces, with `$1` for a group.
  std::string pending_;
};

void check_for_columns(Context& context, const TimeFormat& format, bool keeps_fraction) {
  for (const FormatElement& element : format.elements) {
    const bool is_field = element.part > separator && element.part != marker;
    if (is_field && (format.find(element.part) != &element || (element.part == month && format.has(month_name))))
      context.refuse("time format", "the format has a part twice", "cut one of the two out of the text");
    const bool may_have_nanoseconds = element.width > 6 || (element.width == 1 && !format.is_template);
    if (element.part == fraction && keeps_fraction && may_have_nanoseconds)
      context.warn("nanoseconds", "differs for a text with nanoseconds, as Spark keeps only microseconds");
  }
}

}  // namespace

Value parse_time(Context& context, const Value& text, const TimeFormat& format, const Type& type, bool keeps_fraction) {
  if (!can_give_date(format)) {
    context.remark("Impala gets no whole date from this format");
    return null_of(type);
  }
  if (!text.text || text.may_be_null) {
    check_for_columns(context, format, keeps_fraction);
    context.remark("takes the texts that Impala's format does");
    return Assembler(context, text, format, type, std::nullopt).time(keeps_fraction);
  }
  std::optional<Captures> captures = scan_time(*text.text, format);
  if (!captures) return null_of(type);
  if (!depends_on_today(format, captures->at(year_part(format)).size()))
    return folded_time(*captures, format, type, keeps_fraction);
  const std::int64_t nanos =
      keeps_fraction && captures->contains(fraction) ? parse_long(captures->at(fraction)).value_or(0) : 0;
  return with_nanoseconds(Assembler(context, text, format, type, std::move(captures)).time(keeps_fraction),
                          literal(nanos % 1000));
}

}  // namespace galley::translate
