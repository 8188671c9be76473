#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "formats/base64.h"
#include "translate/encodings.h"

namespace galley::translate {
namespace {

/// For a result that is ASCII, and NULL only if an argument is.
Value as_code(const Call& call, Value result) { return null_with_arguments(call, std::move(result).ascii()); }

Value base64encode(Call& call) {
  constexpr std::size_t bytes_per_line = 57;
  if (call.context.target.is_3_1() || (call[0].text && call[0].text->size() <= bytes_per_line))
    return as_code(call, call.spark("base64($1)"));
  return as_code(call, call.spark("replace(base64($1), $2, '')", "\r\n"));
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  std::string bytes;
  std::size_t bits = 0;
  int count = 0;
  for (const char c : text) {
    if (!base64_alphabet.contains(c)) return std::nullopt;
    bits = bits << 6 | base64_alphabet.find(c);
    count += 6;
    if (count >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

Value base64decode(Call& call) {
  if (!call[0].text) {
    return call.spark("CAST(unbase64(CASE WHEN length($1) % 4 = 0 AND $1 RLIKE $2 THEN $1 END) AS STRING)",
                      R"(^[A-Za-z0-9+/]*={0,2}\z)");
  }
  std::optional<std::string> bytes = from_base64(*call[0].text);
  if (!bytes) return null_of(Kind::string);
  Value value = call.spark("CAST(unbase64($1) AS STRING)").ascii(is_ascii(*bytes)).never_null();
  value.text = std::move(bytes);
  return value;
}

Value sha2(Call& call) {
  const std::optional<std::int64_t> bits = call[1].whole();
  if (bits && !std::ranges::contains(std::array{224, 256, 384, 512}, *bits))
    call.context.reject(formatted("sha2() has no digest of {} bits", *bits));
  Value digest = bits ? call.spark("sha2($1, $2)")
                      : call.spark(
                            "sha2($1, CASE WHEN $1 IS NOT NULL AND $2 NOT IN (224, 256, 384, 512) "
                            "THEN raise_error('Bit length is not supported') ELSE $2 END)");
  if (call.context.target.is_3_1() && bits.value_or(224) == 224) {
    call.context.remark("Spark 3.1 gives the bytes of SHA-224");
    digest = bits ? call.spark("lower(hex($3))", digest) : call.spark("if($2 = 224, lower(hex($3)), $3)", digest);
  }
  return as_code(call, std::move(digest));
}

constexpr auto encoding_family = std::to_array<Function>({
    {"base64encode", "(STRING) -> STRING", base64encode, "`base64`, without its line breaks."},
    {"base64decode", "(STRING) -> STRING", base64decode, "`unbase64` of a text that is checked first."},
    {"md5", "(STRING) -> STRING", [](Call& call) { return as_code(call, call.spark("md5($1)")); }, "The same."},
    {"sha1", "(STRING) -> STRING", [](Call& call) { return as_code(call, call.spark("sha1($1)")); }, "The same."},
    {"sha2", "(STRING, INT) -> STRING", sha2, "The same."},
    {"fnv_hash", "(N) -> BIGINT; (STRING) -> BIGINT; (TIMESTAMP) -> BIGINT; (DATE) -> BIGINT", fnv_hash,
     "`aggregate` over the bytes that Impala holds the value in."},
    {"murmur_hash", "(N) -> BIGINT; (STRING) -> BIGINT; (BINARY) -> BIGINT; (TIMESTAMP) -> BIGINT; (DATE) -> BIGINT",
     murmur_hash, "Arithmetic on the bytes that Impala holds the value in."},
    {"aes_encrypt", "(STRING, STRING, STRING, STRING) -> STRING", aes,
     "The same for GCM with an IV of 12 bytes, and else only for constants.", Function::Use::scalar},
    {"aes_decrypt", "(STRING, STRING, STRING, STRING) -> STRING", aes,
     "The same for ECB, and for GCM with an IV of 12 bytes, and else only for constants.", Function::Use::scalar},
    {"parse_url", "(STRING, STRING) -> STRING; (STRING, STRING, STRING) -> STRING", parse_url,
     "A regular expression, as Spark's own function takes only well-formed URLs."},
    {"get_json_object", "(STRING, STRING) -> STRING", get_json_object,
     "The same, with array functions for wildcards; constants are computed.", Function::Use::scalar},
});

}  // namespace

std::span<const Function> encoding_functions() { return encoding_family; }

}  // namespace galley::translate
