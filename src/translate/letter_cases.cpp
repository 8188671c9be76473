#include "base/unicode.h"
#include "translate/string_rewrites.h"

// Upper and lower case. Impala changes only ASCII letters, or with UTF-8 each character into one other. Spark also
// makes two of one, and looks at the neighbours.
namespace galley::translate::texts {
namespace {

constexpr std::string_view small_letters = "abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
constexpr std::string_view other_blanks = "\t\n\v\f\r";

Value ascii_translated(const Call& call, const Value& text, std::string_view from, std::string_view to) {
  if (!is_known(call[0])) call.context.remark("only ASCII letters change case");
  return spark(Kind::string, "translate($1, $2, $3)", text, from, to);
}

/// These two take the argument, or a part of it.
Value in_lower_case(const Call& call, const Value& text) {
  if (call[0].is_ascii) return spark(Kind::string, "lower($1)", text);
  if (unit_of(call) == Unit::byte) return ascii_translated(call, text, capitals, small_letters);
  call.context.remark("each letter changes case by itself");
  return spark(Kind::string, "lower(translate($1, 'İΣ', 'iσ'))", text);
}

/// With UTF-8 it must be one character.
Value in_upper_case(const Call& call, const Value& text) {
  if (call[0].is_ascii) return spark(Kind::string, "upper($1)", text);
  if (unit_of(call) == Unit::byte) return ascii_translated(call, text, small_letters, capitals);
  call.context.remark("each letter changes case by itself");
  // Until Spark 4, initcap() makes one character of one.
  if (!call.context.target.is_4())
    return spark(Kind::string, "if(length(upper($1)) = 1, upper($1), initcap($1))", text);
  return spark(Kind::string, "if(length(upper($1)) = 1, upper($1), translate($1, $2, $3))", text,
               "ᾀᾁᾂᾃᾄᾅᾆᾇᾐᾑᾒᾓᾔᾕᾖᾗᾠᾡᾢᾣᾤᾥᾦᾧᾳῃῳ", "ᾈᾉᾊᾋᾌᾍᾎᾏᾘᾙᾚᾛᾜᾝᾞᾟᾨᾩᾪᾫᾬᾭᾮᾯᾼῌῼ");
}

/// `change` is given each byte of a known text, and the one before it.
Value with_proofs(const Call& call, Value result, char (*change)(char byte, char before)) {
  refuse_malformed_characters(call);
  if (!is_known(call[0]) || (unit_of(call) == Unit::character && !call[0].is_ascii))
    return made_of(call.args, std::move(result));
  std::string text = *call[0].text;
  char before = ' ';
  for (char& byte : text) before = byte = change(byte, before);
  return known_as(std::move(result), text);
}

Value capitalized_words(const Call& call) {
  if (call[0].is_ascii && call[0].text && call[0].text->find_first_of(other_blanks) == std::string::npos)
    return call.spark("initcap($1)");
  const std::string_view word_start =
      unit_of(call) == Unit::byte ? R"((?<=\s))" : R"((?<=[\p{javaWhitespace}&&[^\x1C-\x1F]]))";
  return call.spark("array_join(transform(split($1, $2), word_ -> concat($3, $4)), '')", word_start,
                    in_upper_case(call, spark(Kind::string, "left(word_, 1)")),
                    in_lower_case(call, spark(Kind::string, "substr(word_, 2)")));
}

}  // namespace

Value lower(Call& call) {
  return with_proofs(call, in_lower_case(call, call[0]), [](char byte, char) { return ascii_lower(byte); });
}

Value upper(Call& call) {
  Value result = unit_of(call) == Unit::byte || call[0].is_ascii
                     ? in_upper_case(call, call[0])
                     : call.spark("array_join(transform(regexp_extract_all($1, '(?s).', 0), letter_ -> $2), '')",
                                  in_upper_case(call, spark(Kind::string, "letter_")));
  return with_proofs(call, std::move(result), [](char byte, char) { return ascii_upper(byte); });
}

Value initcap(Call& call) {
  return with_proofs(call, capitalized_words(call), [](char byte, char before) {
    return before == ' ' || other_blanks.contains(before) ? ascii_upper(byte) : ascii_lower(byte);
  });
}

}  // namespace galley::translate::texts
