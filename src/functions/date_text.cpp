#include <cstdlib>
#include <expected>

#include "base/unicode.h"
#include "functions/date_pattern.h"

// Writing and reading each part of a date pattern.
namespace galley {
namespace {

using namespace date_part;
using Sign = Digits::Sign;

/// The century of a year that is given by two digits.
constexpr std::int64_t assumed_century = 2000;

struct PartPrinter {
  std::string& out;
  Zone& zone;
  ZoneNamer& namer;
  std::int64_t seconds;
  LocalTime time;
  Date date = time.date();

  void operator()(const Literal& part) const { out += part.text; }

  void operator()(const Digits& part) const {
    const std::int64_t value = value_of(part.field, time, date);
    if (value < 0) out += '-';
    const std::size_t begin = out.size();
    append_digits(out, std::abs(value), part.least_width);
    if (part.sign == Sign::if_negative_or_wide && value > 0 && out.size() - begin > part.least_width) {
      out.insert(begin, 1, '+');
    }
  }

  void operator()(const TwoDigitYear& part) const {
    append_digits(out, std::abs(value_of(part.field, time, date)) % 100, 2);
  }

  void operator()(const Fraction& part) const {
    append_digits(out, time.nanos, 9);
    out.resize(out.size() - 9 + part.width);
  }

  void operator()(const Word& part) const { out += part.words[value_of(part.field, time, date) - part.first]; }
  void operator()(const Offset& part) const { append_offset(out += part.prefix, zone.offset_at(seconds), part.style); }
  void operator()(const ZoneId&) const { out += zone.id(); }
  void operator()(const ZoneName& part) const { namer.append_name(out, zone, seconds, part.style); }
  void operator()(const OptionalBegin&) const {}
  void operator()(const OptionalEnd&) const {}
};

/// What has been read of a text. After a part that does not match, it is of no more use.
struct Reading {
  DateScanner scanner;
  DateFields fields;
  std::optional<std::int32_t> offset;
  /// A zone in the text is one of these two.
  std::optional<std::int32_t> zone_offset;
  std::string_view zone_id;
  bool in_any_case = false;

  bool take(std::string_view word) {
    if (scanner.take(word)) return true;
    if (!in_any_case || !equal_ignoring_case(scanner.rest.substr(0, word.size()), word)) return false;
    scanner.rest.remove_prefix(word.size());
    return true;
  }

  bool read(const Part& part) {
    const auto read_form = [&] { return std::visit([&](const auto& form) { return read(form); }, part.form); };
    if (part.padded_width == 0) return read_form();
    if (scanner.rest.size() < part.padded_width) return false;
    const std::string_view after = scanner.rest.substr(part.padded_width);
    scanner.rest.remove_suffix(after.size());
    while (scanner.rest.starts_with(' ')) scanner.rest.remove_prefix(1);
    const bool matched = read_form() && scanner.rest.empty();
    scanner.rest = after;
    return matched;
  }

  bool read(const Literal& part) { return take(part.text); }

  bool read(const Digits& part) {
    const bool negative = part.sign != Sign::never && scanner.take("-");
    const bool marked_wide = part.sign == Sign::if_negative_or_wide && !negative && scanner.take("+");
    const std::size_t available = scanner.count_digits(part.greatest_width + part.reserved);
    const std::size_t width = std::max(available, part.least_width + part.reserved) - part.reserved;
    const auto value = scanner.take_digits(width);
    if (!value) return false;
    if (negative) return *value != 0 && fields.set(part.field, -*value);
    if (part.sign == Sign::if_negative_or_wide && marked_wide != (width > part.least_width)) return false;
    return fields.set(part.field, *value);
  }

  bool read(const TwoDigitYear& part) {
    const auto value = scanner.take_digits(2);
    return value && fields.set(part.field, assumed_century + *value);
  }

  bool read(const Fraction& part) {
    const std::size_t width = part.may_be_shorter ? std::max(scanner.count_digits(part.width), 1UZ) : part.width;
    const auto nanos = scanner.take_fraction(width);
    return nanos && fields.set(DateField::nano_of_second, *nanos);
  }

  bool read(const Word& part) {
    // From the end, because in Java a letter that stands for several months or days means the last of them.
    for (std::size_t i = part.words.size(); i-- > 0;) {
      if (take(part.words[i])) return fields.set(part.field, part.first + static_cast<std::int64_t>(i));
    }
    return false;
  }

  bool read(const Offset& part) {
    const auto value = scanner.take(part.prefix) ? scanner.take_offset(part.style) : std::nullopt;
    if (!value || (offset && offset != value)) return false;
    offset = value;
    return true;
  }

  bool read(const ZoneId&) { return read_zone({}); }
  bool read(const ZoneName& part) { return read_zone(leading_zone_name(scanner.rest, part.style.full)); }
  static bool read(const OptionalBegin&) { return true; }
  static bool read(const OptionalEnd&) { return true; }

  /// Takes the longest of an offset, the given name and an id.
  bool read_zone(NamedZone named) {
    const std::string_view id = leading_zone_id(scanner.rest);
    if (id.size() > named.name.size()) named = {id, id};
    DateScanner ahead = scanner;
    const bool prefixed = ahead.take("UTC") || ahead.take("UT") || ahead.take("GMT");
    zone_offset = prefixed ? ahead.take_offset(full_gmt_offset).value_or(0) : ahead.take_offset();
    if (zone_offset && scanner.rest.size() - ahead.rest.size() >= named.name.size()) {
      scanner = ahead;
      return true;
    }
    zone_offset.reset();
    zone_id = named.id;
    return !named.name.empty() && scanner.take(named.name);
  }
};

/// Reads as far as the parts go. The fault is the rest of the text at a part that does not match.
std::expected<Reading, std::string_view> read_text(std::span<const Part> parts, std::string_view text,
                                                   bool in_any_case) {
  struct Fallback {
    Reading before;
    std::size_t section_end;
  };
  std::vector<Fallback> fallbacks;
  Reading reading{.scanner = {text}, .in_any_case = in_any_case};
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const std::string_view rest = reading.scanner.rest;
    if (const auto* const section = std::get_if<OptionalBegin>(&parts[i].form)) {
      fallbacks.emplace_back(reading, section->end);
    } else if (std::holds_alternative<OptionalEnd>(parts[i].form)) {
      fallbacks.pop_back();
    } else if (!reading.read(parts[i])) {
      if (fallbacks.empty()) return std::unexpected(rest);
      reading = fallbacks.back().before;
      i = fallbacks.back().section_end;
      fallbacks.pop_back();
    }
  }
  return reading;
}

}  // namespace

std::optional<DateReading> read_date_in_any_case(std::span<const Part> parts, std::string_view text) {
  const auto reading = read_text(parts, text, true);
  if (!reading || !reading->scanner.rest.empty()) return std::nullopt;
  return DateReading{reading->fields, reading->offset ? reading->offset : reading->zone_offset, reading->zone_id};
}

std::string_view DateFormatter::format(Zone& zone, std::int64_t seconds, std::int32_t nanos) {
  text_.clear();
  const PartPrinter printer{text_, zone, namer_, seconds, {seconds + zone.offset_at(seconds), nanos}};
  for (const Part& part : parts_) {
    const std::size_t begin = text_.size();
    std::visit(printer, part.form);
    if (part.padded_width == 0) continue;
    const std::string_view written = std::string_view(text_).substr(begin);
    const std::size_t width = utf16_length(written);
    if (width > part.padded_width) {
      throw Error(Code::data, "{} is too wide to be padded to {} in a date", shown(written), part.padded_width);
    }
    text_.insert(begin, part.padded_width - width, ' ');
  }
  return text_;
}

std::int64_t DateParser::parse(Zone& zone, std::string_view text) {
  try {
    return seconds_of(zone, text);
  } catch (const Error& error) {
    if (error.code() != Code::data) throw;
    throw Error(Code::data, "cannot read {} by the date pattern {}: {}", shown(text), shown(pattern_), error.what());
  }
}

std::int64_t DateParser::seconds_of(Zone& zone, std::string_view text) {
  auto outcome = read_text(parts_, text, false);
  if (!outcome && outcome.error().empty()) throw Error(Code::data, "it ends too soon");
  if (!outcome) throw Error(Code::data, "it does not match at {}", shown(outcome.error()));
  Reading& reading = *outcome;
  if (!reading.scanner.rest.empty()) throw Error(Code::data, "{} is left over", shown(reading.scanner.rest));
  const LocalTime time = reading.fields.resolve();
  if (const auto offset = reading.offset ? reading.offset : reading.zone_offset) {
    if (std::abs(*offset) > greatest_offset) throw Error(Code::data, "its offset is more than 18 hours");
    return time.seconds - *offset;
  }
  if (reading.zone_id.empty()) return zone.seconds_at(time);
  return zones_.try_emplace(std::string(reading.zone_id), reading.zone_id).first->second.seconds_at(time);
}

}  // namespace galley
