#include "functions/string_format.h"

#include <algorithm>
#include <array>

#include "base/unicode.h"
#include "data/value_text.h"
#include "functions/java_string.h"
#include "functions/string_format_fields.h"

namespace galley {
namespace {

struct Conversion {
  char letter;
  std::string_view flags;
  bool takes_precision;
  bool has_upper_case;
};

constexpr auto conversions = std::to_array<Conversion>({
    {'s', "-", true, true},
    {'b', "-", true, true},
    {'h', "-", true, true},
    {'c', "-", false, true},
    {'d', "-+ 0,(", false, false},
    {'x', "-#0", false, true},
    {'o', "-#0", false, false},
    {'f', "-#+ 0,(", true, false},
    {'e', "-#+ 0(", true, true},
    {'g', "-+ 0,(", true, true},
    {'a', "-#+ 0", true, true},
    {'t', "-", false, true},
    {'%', "-", false, false},
    {'n', "", false, false},
});

class FormatReader {
 public:
  explicit FormatReader(std::string_view format) : format_(format) {}

  bool at_end() const { return at_ == format_.size(); }

  /// Up to the next specifier.
  std::string read_text() {
    const std::size_t start = std::exchange(at_, std::min(format_.find('%', at_), format_.size()));
    return std::string(format_.substr(start, at_ - start));
  }

  FormatSpecifier read_specifier() {
    const std::size_t start = at_++;
    FormatSpecifier specifier;
    const std::optional<int> position = read_position();
    while (std::string_view("-#+ 0,(<").contains(peek())) {
      if (specifier.has(peek())) fail(formatted("the flag '{}' is repeated", peek()));
      specifier.flags += take();
    }
    specifier.width = read_number().value_or(0);
    if (accept('.')) {
      specifier.precision = read_number();
      if (!specifier.precision) fail("a point is not followed by a precision");
    }
    const char letter = take();
    specifier.conversion = ascii_lower(letter);
    specifier.upper_case = letter != specifier.conversion;
    if (specifier.conversion == 't') specifier.time_field = take();
    while (is_continuation(peek())) ++at_;
    specifier.text = format_.substr(start, at_ - start);
    if (letter != '%' && letter != 'n')
      specifier.argument = choose_argument(position, std::erase(specifier.flags, '<') > 0);
    check(specifier);
    return specifier;
  }

 private:
  char peek() const { return at_end() ? '\0' : format_[at_]; }

  char take() {
    if (at_end()) fail("it ends inside a specifier; write %% for a percent sign");
    return format_[at_++];
  }

  bool accept(char wanted) {
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  std::optional<int> read_number() {
    std::optional<int> number;
    while (is_digit(peek())) {
      number = number.value_or(0) * 10 + (take() - '0');
      if (*number > max_format_number) {
        throw Error(Code::limit, "the format {} has a number above {}", shown(format_), max_format_number);
      }
    }
    return number;
  }

  std::optional<int> read_position() {
    const std::size_t start = at_;
    const std::optional<int> position = read_number();
    if (position && accept('$')) {
      if (*position == 0) fail("arguments are numbered from 1");
      return position;
    }
    at_ = start;
    return std::nullopt;
  }

  std::size_t choose_argument(std::optional<int> position, bool repeats) {
    if (!repeats) last_argument_ = position ? *position - 1 : plain_arguments_++;
    if (!last_argument_) fail("< has no argument to repeat");
    return *last_argument_;
  }

  void check(const FormatSpecifier& specifier) const {
    const auto refuse_if = [&](bool wrong, std::string_view cause) {
      if (wrong) fail(formatted("{} {}", shown(specifier.text), cause));
    };
    const auto conversion = std::ranges::find(conversions, specifier.conversion, &Conversion::letter);
    refuse_if(conversion == conversions.end() || (specifier.upper_case && !conversion->has_upper_case) ||
                  (specifier.conversion == 't' && !time_field_letters.contains(specifier.time_field)),
              "is no known conversion");
    refuse_if(specifier.flags.find_first_not_of(conversion->flags) != std::string::npos,
              "has a flag that its conversion does not take");
    refuse_if(specifier.precision && !conversion->takes_precision, "cannot have a precision");
    refuse_if(specifier.width > 0 && specifier.conversion == 'n', "cannot have a width");
    refuse_if(specifier.width == 0 && (specifier.has('-') || specifier.has('0')), "needs a width");
    refuse_if((specifier.has('-') && specifier.has('0')) || (specifier.has('+') && specifier.has(' ')),
              "has flags that exclude each other");
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw Error(Code::data, "invalid format {}: {}", shown(format_), cause);
  }

  std::string_view format_;
  std::size_t at_ = 0;
  std::size_t plain_arguments_ = 0;
  std::optional<std::size_t> last_argument_;
};

/// `%s`, `%b` and `%h`, and NULL under any conversion.
void append_general(std::string& out, const FormatSpecifier& specifier, const Value& value) {
  const std::size_t start = out.size();
  if (specifier.conversion == 'b') {
    out += value.is_null() || (value.tag() == Value::Tag::boolean && !value.as_bool()) ? "false" : "true";
  } else if (specifier.conversion == 'h' && !value.is_null()) {
    out += formatted("{:x}", static_cast<std::uint32_t>(java_hash(value)));
  } else {
    append_text(out, value);
  }
  const std::string_view text = std::string_view(out).substr(start);
  if (!specifier.precision || std::cmp_less_equal(utf16_length(text), *specifier.precision)) return;
  std::string scratch;
  out.replace(start, text.size(), utf16_slice(text, 0, *specifier.precision, scratch));
}

void append_converted(std::string& out, const FormatSpecifier& specifier, const Value& value) {
  using enum Value::Tag;
  if (value.is_null()) return append_general(out, specifier, value);
  const auto expect = [&](bool fits, std::string_view wanted) {
    if (fits) return;
    throw Error(Code::data, "{} in a format takes {}, not the {} {}", specifier.text, wanted, type_name(value.tag()),
                shown(value))
        .hint("STR_FORMAT does not convert its arguments; INT, LONG and DOUBLE do");
  };
  switch (specifier.conversion) {
    case 'c':
      expect(value.tag() == int32 && value.as_int() >= 0 && value.as_int() <= 0x10FFFF,
             "an Integer that is a code point");
      return append_code_point(out, value.as_int());
    case 'd':
    case 'o':
    case 'x':
      expect(value.tag() == int32 || value.tag() == int64, "an Integer or a Long");
      return append_whole_field(out, specifier, value.as_number());
    case 'a':
    case 'e':
    case 'f':
    case 'g':
      expect(value.tag() == float64, "a Double");
      return append_double_field(out, specifier, value.as_double());
    case 't':
      expect(value.tag() == int64, "a Long");
      return append_time_field(out, specifier.time_field, value.as_long());
    default:
      return append_general(out, specifier, value);
  }
}

void append_field(std::string& out, const FormatSpecifier& specifier, std::size_t count,
                  const std::function<Value(const FormatSpecifier&)>& argument_for) {
  const std::size_t start = out.size();
  if (!specifier.argument) {
    out += specifier.conversion == 'n' ? '\n' : '%';
  } else if (*specifier.argument < count) {
    append_converted(out, specifier, argument_for(specifier));
  } else {
    throw Error(Code::data, "{} in a format needs argument {}, but the format is followed by {}", specifier.text,
                *specifier.argument + 1, count);
  }
  if (specifier.upper_case) {
    const std::string field = out.substr(start);
    out.resize(start);
    append_upper_case(out, field);
  }
  if (specifier.width == 0) return;
  const std::size_t length = utf16_length(std::string_view(out).substr(start));
  if (std::cmp_less(length, specifier.width))
    out.insert(specifier.has('-') ? out.size() : start, specifier.width - length, ' ');
}

}  // namespace

StringFormat::StringFormat(std::string_view format) {
  FormatReader reader(format);
  for (text_after_ = reader.read_text(); !reader.at_end(); text_after_ = reader.read_text()) {
    pieces_.push_back({text_after_, reader.read_specifier()});
  }
}

void StringFormat::append(std::string& out, std::span<const Value> arguments) const {
  append(out, arguments.size(),
         [&](const FormatSpecifier& specifier) { return arguments[*specifier.argument].borrowed(); });
}

void StringFormat::append(std::string& out, std::size_t count,
                          const std::function<Value(const FormatSpecifier&)>& argument_for) const {
  for (const Piece& piece : pieces_) {
    out += piece.text_before;
    append_field(out, piece.specifier, count, argument_for);
    check_text_size(out.size());
  }
  out += text_after_;
}

}  // namespace galley
