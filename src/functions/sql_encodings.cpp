#include <bit>

#include "data/ordering.h"
#include "formats/base64.h"
#include "functions/java_string.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"
#include "spi/sql_coercion.h"

// Texts to and from bytes.
namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;

constexpr char32_t replacement_character = 0xFFFD;

/// In lines, as MIME has it.
Text base64_lines(Text bytes, TextArena& arena) {
  constexpr std::size_t line_length = 76;
  constexpr Text line_end = "\r\n";
  const std::size_t digits = (bytes.size() + 2) / 3 * 4;
  if (digits <= line_length) return encode_base64(bytes, arena);
  const std::size_t size = digits + (digits - 1) / line_length * line_end.size();
  check_text_size(size);
  Text rest = encode_base64(bytes, arena);
  char* out = arena.begin(size);
  for (; rest.size() > line_length; rest.remove_prefix(line_length)) {
    out = copy_text(copy_text(out, rest.substr(0, line_length)), line_end);
  }
  return arena.finish(copy_text(out, rest));
}

/// MIME ignores what is not of the alphabet.
Text from_base64_lines(Text text, TextArena& arena) {
  static constexpr auto kept = [] {
    std::array<bool, 256> table{};
    for (const char c : base64_alphabet) table[c] = true;
    table['='] = true;
    return table;
  }();
  const auto is_kept = [](unsigned char c) { return kept[c]; };
  return decode_base64(arena.finish(std::ranges::copy_if(text, arena.begin(text.size()), is_kept).out), arena);
}

/// One of the six that every Java has. What it lacks is written as `?`, and what is malformed is read as U+FFFD.
class Charset : public Prepared {
 public:
  explicit Charset(Text name) {
    const auto* const found =
        std::ranges::find_if(names, [&](const auto& known) { return equal_ignoring_case(name, known.first); });
    if (found == std::end(names)) {
      throw Error(Code::data, "there is no character set {}", shown(name))
          .hint("they are US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE and UTF-16LE");
    }
    form_ = found->second;
  }

  std::string encode(Text given) const {
    std::string text = from_utf8_lossy(given);
    if (form_ == Form::utf8 || text.empty()) return text;
    std::string bytes;
    if (is_single_byte()) {
      for (std::size_t offset = 0; offset < text.size();) {
        const char32_t c = next_code_point(text, offset);
        bytes += c <= greatest_byte() ? static_cast<char>(c) : '?';
      }
      return bytes;
    }
    if (form_ == Form::utf16) bytes = big_endian_mark;
    check_text_size(bytes.size() + 2 * utf16_length(text));
    for (char16_t unit : to_utf16(text)) {
      if (form_ == Form::utf16_little_endian) unit = std::byteswap(unit);
      bytes += {static_cast<char>(unit >> 8), static_cast<char>(unit)};
    }
    return bytes;
  }

  std::string decode(Text bytes) const {
    if (form_ == Form::utf8) return from_utf8_lossy(bytes);
    if (!is_single_byte()) return decode_utf16(bytes);
    std::string text;
    for (const unsigned char c : bytes) append_code_point(text, c <= greatest_byte() ? c : replacement_character);
    return text;
  }

 private:
  enum class Form { ascii, latin1, utf8, utf16, utf16_big_endian, utf16_little_endian };

  static constexpr std::pair<Text, Form> names[] = {{"US-ASCII", Form::ascii},
                                                    {"ASCII", Form::ascii},
                                                    {"ISO-8859-1", Form::latin1},
                                                    {"LATIN1", Form::latin1},
                                                    {"UTF-8", Form::utf8},
                                                    {"UTF8", Form::utf8},
                                                    {"UTF-16", Form::utf16},
                                                    {"UTF16", Form::utf16},
                                                    {"UTF-16BE", Form::utf16_big_endian},
                                                    {"UTF-16LE", Form::utf16_little_endian}};
  static constexpr Text big_endian_mark = "\xFE\xFF";
  static constexpr Text little_endian_mark = "\xFF\xFE";

  bool is_single_byte() const { return form_ == Form::ascii || form_ == Form::latin1; }
  char32_t greatest_byte() const { return form_ == Form::ascii ? 0x7F : 0xFF; }

  std::string decode_utf16(Text bytes) const {
    bool little_endian = form_ == Form::utf16_little_endian;
    if (form_ == Form::utf16 && (bytes.starts_with(big_endian_mark) || bytes.starts_with(little_endian_mark))) {
      little_endian = bytes.starts_with(little_endian_mark);
      bytes.remove_prefix(2);
    }
    std::u16string units;
    for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
      const auto unit =
          static_cast<char16_t>(static_cast<unsigned char>(bytes[0]) << 8 | static_cast<unsigned char>(bytes[1]));
      units += little_endian ? std::byteswap(unit) : unit;
    }
    if (!bytes.empty()) units += replacement_character;
    return from_utf8_lossy(from_utf16(units));
  }

  Form form_;
};

Resolver with_charset(SqlType from, SqlType to, std::string (Charset::*convert)(Text) const) {
  const auto code = [convert](Text text, Charset& charset) {
    std::string result = (charset.*convert)(text);
    check_text_size(result.size());
    return result;
  };
  return never_failing_if(is_prepared<Charset, 1>, one_of({signature({from, string}, to, code, Effect::may_fail)}));
}

/// The other `decode`, which is a CASE: a value, pairs of a candidate and its result, and perhaps a default.
std::optional<Signature> resolve_choice(SqlArguments arguments) {
  const auto is_result = [&](std::size_t i) { return i > 0 && (i % 2 == 0 || i + 1 == arguments.size()); };
  std::array<SqlType, 2> compared_and_result{null, null};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto common = common_type(compared_and_result[is_result(i)], arguments[i].type);
    if (!common) return std::nullopt;
    compared_and_result[is_result(i)] = *common;
  }
  std::vector<SqlType> parameters(arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) parameters[i] = compared_and_result[is_result(i)];
  return boxed_signature(std::move(parameters), compared_and_result[1], [](std::span<const Value> values, TextArena&) {
    for (std::size_t i = 1; i + 1 < values.size(); i += 2) {
      if (is_equal(values[0], values[i])) return values[i + 1].borrowed();
    }
    return values.size() % 2 == 0 ? values.back().borrowed() : Value();
  });
}

}  // namespace

void add_sql_encodings(Registry& registry) {
  registry.add(
      {{"base64"},
       "base64(bytes): the bytes in Base64, in lines of 76 characters.",
       {"base64('figs')", "Zmlncw=="},
       one_of({signature({binary}, string, [](Text bytes, TextArena& arena) { return base64_lines(bytes, arena); })})});
  registry.add({{"unbase64"},
                "unbase64(text): the bytes that are given in Base64. Characters outside its alphabet are ignored.",
                {"unbase64('Zmlncw==')", "figs"},
                one_of({signature(
                    {string}, binary, [](Text text, TextArena& arena) { return from_base64_lines(text, arena); },
                    Effect::may_fail)})});
  registry.add({{"encode"},
                "encode(text, charset): the text's bytes in US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE or UTF-16LE.",
                {"length(encode('café', 'UTF-16LE'))", "8"},
                with_charset(string, binary, &Charset::encode)});
  registry.add({{"decode"},
                "decode(bytes, charset): the reverse of encode. decode(value, candidate, result, ...[, default]): the "
                "result of the first candidate that is the value, where NULL is NULL.",
                {"decode(X'636166E9', 'ISO-8859-1')", "café"},
                [decode = with_charset(binary, string, &Charset::decode)](SqlArguments arguments) {
                  return arguments.size() > 2 ? resolve_choice(arguments) : decode(arguments);
                }});
}

}  // namespace galley
