#include <array>

#include "translate/string_rewrites.h"

namespace galley::translate {
namespace {

using namespace texts;  // NOLINT(google-build-using-namespace): this file lists what that namespace has.
using Use = Function::Use;

Value same_call(const Call& call) { return spark_call(call.result, call.name, {call.args.begin(), call.args.end()}); }

Value length(Call& call) {
  if (call[0].type.is(Kind::character))
    return call.spark("octet_length(rtrim($1))").within(0, call[0].type.precision).never_null(!call[0].may_be_null);
  return length_in(call[0].type.is(Kind::binary) ? Unit::byte : unit_of(call), call[0]);
}

Value concat(Call& call) {
  Value result = made_of(call.args, same_call(call));
  if (!are_known(call.args) || call.result.is(Kind::binary)) return result;
  std::string text;
  for (const Value& part : call.args) text += *part.text;
  return known_as(std::move(result), text);
}

Value concat_ws(Call& call) {
  if (call[0].is_null) return call[0];
  Value result = made_of(call.args, same_call(call)).never_null(!call[0].may_be_null);
  if (!are_known(call.args)) return result;
  std::string text = *call[1].text;
  for (const Value& part : std::span(call.args).subspan(2)) text += *call[0].text + *part.text;
  return known_as(std::move(result), text);
}

/// `call` is Spark's for so many copies of the text.
Value repeated(const Context& context, const Value& text, const Value& times, Value call) {
  call = made_of(std::vector{text, times}, std::move(call));
  const long double bytes = length_in(Unit::byte, text).range.low * times.range.low;
  if (bytes > most_bytes) context.reject("a text cannot exceed 1 GB");
  if (!is_known(text) || !is_known(times) || bytes > most_known_bytes) return call;
  std::string copies;
  while (std::ssize(copies) < bytes) copies += *text.text;
  return known_as(std::move(call), copies);
}

Value repeat(Call& call) {
  return repeated(call.context, call[0], call[1], call.spark("repeat($1, $3)", clamped(call[1])));
}

Value space(Call& call) {
  return repeated(call.context, literal(" "), call[0], call.spark("space($2)", clamped(call[0])));
}

Value replace(Call& call) {
  Value result = made_of(call.args, same_call(call));
  if (!are_known(call.args) || call.text(0).size() * call.text(2).size() > most_known_bytes) return result;
  std::string text = call.text(0);
  const std::string& sought = call.text(1);
  for (std::size_t at = text.find(sought); !sought.empty() && at != std::string::npos; at = text.find(sought, at)) {
    text.replace(at, sought.size(), call.text(2));
    at += call.text(2).size();
  }
  return known_as(std::move(result), text);
}

Value reverse(Call& call) {
  refuse_malformed_characters(call);
  if (unit_of(call) == Unit::character && !call[0].is_ascii) return made_of(call.args, call.spark("reverse($1)"));
  Value result = gathered(made_of(call.args, call.spark("reverse($2)", spread(call.context, call[0]))));
  if (!is_known(call[0])) return result;
  return known_as(std::move(result), std::string(call.text(0).rbegin(), call.text(0).rend()));
}

Value translate_bytes(Call& call) {
  if (call[2].text && call.text(2).contains('\0')) call.refuse("Spark drops what is mapped to byte 0", "use replace()");
  if (call[1].is_ascii && call[2].is_ascii && !is_malformed(call[0])) return made_of(call.args, same_call(call));
  const auto bytes = [&](std::size_t index) { return spread(call.context, call[index]); };
  return made_of(call.args, gathered(call.spark("translate($4, $5, $6)", bytes(0), bytes(1), bytes(2))));
}

Value first_byte(Call& call) {
  // Spark 3.1 gives the first byte with a sign, and later ones the first character.
  Value code = call.context.target.is_3_1() && !call[0].is_ascii
                   ? call.spark("pmod(ascii($1), 256)")
                   : call.spark("ascii($2)", spread(call.context, call[0]));
  code = std::move(code).never_null(!call[0].may_be_null);
  if (!call[0].text) return std::move(code).within(0, call[0].is_ascii ? 127 : 255);
  const auto known = static_cast<unsigned char>(call.text(0)[0]);
  return std::move(code).within(known, known);
}

Value byte_of(Call& call) {
  Value byte = call[0].range.is_within({0, 127})
                   ? call.spark("chr($1)").ascii()
                   : call.spark("if($1 NOT BETWEEN 0 AND 255, '', $2)", gathered(call.spark("chr($1)")));
  if (!is_known(call[0])) return std::move(byte).never_null(!call[0].may_be_null);
  return known_as(std::move(byte),
                  std::string(call[0].range.is_within({0, 255}) ? 1 : 0, static_cast<char>(call.whole(0))));
}

template <Value (*similarity)(Call&)>
Value distance(Call& call) {
  Value alike = similarity(call);
  if (alike.is_null) return alike;
  return spark(Kind::float64, "1 - $1", alike).never_null(!alike.may_be_null).never_nan(!alike.may_be_nan);
}

Value prettyprint_bytes(Call& call) {
  // Unlike format_string(), format_number() rounds as C does.
  return made_of(call.args, call.spark(R"(
    CASE WHEN $1 = 0 THEN '0'
      WHEN $1 >= 1073741824 OR $1 <= -1073741824 THEN concat(format_number($1 / 1073741824, '0.00'), ' GB')
      WHEN $1 >= 1048576 OR $1 <= -1048576 THEN concat(format_number($1 / 1048576, '0.00'), ' MB')
      WHEN $1 >= 1024 OR $1 <= -1024 THEN concat(format_number($1 / 1024, '0.00'), ' KB')
      ELSE concat(CAST($1 AS STRING), '.00 B') END)"));
}

constexpr std::string_view of_text = "(STRING) -> STRING";
constexpr std::string_view of_text_and_count = "(STRING, BIGINT) -> STRING";
constexpr std::string_view of_three_texts = "(STRING, STRING, STRING) -> STRING";
constexpr std::string_view substring_signatures = "(STRING, BIGINT) -> STRING; (STRING, BIGINT, BIGINT) -> STRING";
constexpr std::string_view trim_signatures = "(STRING) -> STRING; (STRING, STRING) -> STRING";
constexpr std::string_view winkler_signatures =
    "(STRING, STRING) -> DOUBLE; (STRING, STRING, DOUBLE) -> DOUBLE; (STRING, STRING, DOUBLE, DOUBLE) -> DOUBLE";

constexpr auto string_family = std::to_array<Function>({
    {"substr substring", substring_signatures, substring,
     "substr over the bytes, with a guard for a position that is 0 or before the start."},
    {"utf8_substr utf8_substring", substring_signatures, substring,
     "substr, with a guard for a position that is 0 or before the start."},
    {"left strleft", of_text_and_count, left, "left over the bytes."},
    {"right strright", of_text_and_count, right, "right, or substr over the bytes."},
    {"split_part", "(STRING, STRING, BIGINT) -> STRING", split_part,
     "split_part, over the reversed text where a negative field meets delimiters that can overlap."},
    {"space", "(BIGINT) -> STRING", space, "The same."},
    {"repeat", of_text_and_count, repeat, "The same."},
    {"lpad rpad", "(STRING, BIGINT, STRING) -> STRING", pad,
     "The same over the bytes, and NULL for a negative length."},
    {"length", "(STRING) -> INT; (BINARY) -> INT; (CHAR) -> INT", length,
     "octet_length, for a CHAR without its padding."},
    {"char_length character_length", "(STRING) -> INT", length, "octet_length."},
    {"bytes", "(STRING) -> INT", [](Call& call) { return length_in(Unit::byte, call[0]); }, "octet_length."},
    {"utf8_length", "(STRING) -> INT", length, "length."},
    {"lower lcase lower_ascii lcase_ascii", of_text, lower, "translate of the ASCII letters."},
    {"upper ucase upper_ascii ucase_ascii", of_text, upper, "translate of the ASCII letters."},
    {"initcap initcap_ascii initcap_utf8", of_text, initcap, "A split into words at any white space."},
    {"lower_utf8 lcase_utf8", of_text, lower, "lower, with each letter changed by itself."},
    {"upper_utf8 ucase_utf8", of_text, upper, "upper of each character, unless that gives several."},
    {"replace", of_three_texts, replace, "The same."},
    {"reverse", of_text, reverse, "reverse over the bytes."},
    {"utf8_reverse", of_text, reverse, "reverse."},
    {"translate", of_three_texts, translate_bytes, "translate, over the bytes unless both lists are ASCII."},
    {"trim utf8_trim", of_text, trim, "trim."},
    {"ltrim rtrim btrim", trim_signatures, trim, "trim of that side, over the bytes unless the set is ASCII.",
     Use::scalar},
    {"utf8_ltrim utf8_rtrim utf8_btrim", trim_signatures, trim, "trim of that side.", Use::scalar},
    {"ascii", "(STRING) -> INT", first_byte, "ascii of the first byte."},
    {"chr", "(INT) -> STRING", byte_of, "chr as one byte, and empty outside 0 to 255."},
    {"instr", "(STRING, STRING) -> INT; (STRING, STRING, BIGINT) -> INT; (STRING, STRING, BIGINT, BIGINT) -> INT",
     instr, "instr or locate over the bytes, or a filter of all positions for a backward search or a later match."},
    {"locate", "(STRING, STRING) -> INT; (STRING, STRING, BIGINT) -> INT", locate, "instr or locate over the bytes."},
    {"concat", "(STRING...) -> STRING; (BINARY...) -> BINARY", concat, "The same."},
    {"concat_ws", "(STRING, STRING...) -> STRING", concat_ws, "The same.", Use::scalar},
    {"find_in_set", "(STRING, STRING) -> INT", find_in_set, "The same, without an empty last item."},
    {"levenshtein le_dst", "(STRING, STRING) -> INT", levenshtein, "levenshtein over the bytes."},
    {"damerau_levenshtein dle_dst", "(STRING, STRING) -> INT", damerau_levenshtein, "An aggregate over the bytes."},
    {"jaro_similarity jaro_sim", "(STRING, STRING) -> DOUBLE", jaro_similarity, "An aggregate over the bytes."},
    {"jaro_distance jaro_dst", "(STRING, STRING) -> DOUBLE", distance<jaro_similarity>, "An aggregate over the bytes."},
    {"jaro_winkler_similarity jw_sim", winkler_signatures, jaro_winkler_similarity, "An aggregate over the bytes.",
     Use::scalar},
    {"jaro_winkler_distance jw_dst", winkler_signatures, distance<jaro_winkler_similarity>,
     "An aggregate over the bytes.", Use::scalar},
    {"prettyprint_bytes", "(I) -> STRING", prettyprint_bytes, "A CASE with format_number."},
});

}  // namespace

std::span<const Function> string_functions() { return string_family; }

}  // namespace galley::translate
