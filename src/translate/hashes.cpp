#include "translate/conversions.h"
#include "translate/encodings.h"
#include "translate/nanoseconds.h"

// fnv_hash() and murmur_hash(), which read a value's bytes as they lie in Impala's memory, the lowest first.
namespace galley::translate {
namespace {

constexpr std::uint64_t fnv_seed = 0x811C9DC5;
constexpr std::uint64_t fnv_prime = 0x100000001B3;
constexpr std::uint64_t murmur_prime = 0xC6A4A7935BD1E995;
constexpr int murmur_shift = 47;
constexpr int word_size = 8;

/// Up to eight bytes of a value, as the lowest of an integer.
struct Word {
  Value bits;
  int size;
};

Value bigint(Context& context, std::uint64_t bits) {
  return exact(convert(context, literal(static_cast<std::int64_t>(bits)), Kind::bigint));
}

/// The lowest 64 bits of a whole DECIMAL.
Value low_bits(const Value& number) {
  return spark(Kind::bigint, "CAST(conv(CAST(pmod($1, 18446744073709551616) AS STRING), 10, -10) AS BIGINT)", number);
}

/// The product's lowest 64 bits.
Value times(Context& context, const Value& number, std::uint64_t factor) {
  if (!context.target.ansi) return spark(Kind::bigint, "$1 * $2", number, bigint(context, factor));
  return low_bits(
      spark(Type::decimal(max_precision, 0), "CAST($1 AS DECIMAL(19, 0)) * $2", number, bigint(context, factor)));
}

/// The bits of IEEE 754. Java's `%a` tells the exponent without rounding.
Word floating_word(const Call& call) {
  const bool is_double = call[0].type.is(Kind::float64);
  const int fraction_bits = is_double ? 52 : 23;
  const int bias = is_double ? 1023 : 127;
  if (call[0].may_be_nan) call.warn("it differs for a NaN whose sign is set, such as that of 0 / 0");
  const Value size = spark(Kind::float64, "abs(CAST($1 AS DOUBLE))", call[0]);
  const Value exponent =
      spark(Kind::integer, "CAST(substring_index(format_string('%a', greatest($1, pow(2, $2))), 'p', -1) AS INT)", size,
            1 - bias);
  const Value finite =
      spark(Kind::bigint, "shiftleft(CAST($2 + $3 AS BIGINT), $4) + CAST($1 / pow(2, $2) * pow(2, $4) AS BIGINT)", size,
            exponent, bias - 1, fraction_bits);
  const std::int64_t infinity = (2LL * bias + 1) << fraction_bits;
  return {
      spark(Kind::bigint,
            "CASE WHEN isnan($1) THEN $3 WHEN $1 = double('Infinity') THEN $4 ELSE $2 END "
            "| if(CAST($5 AS STRING) LIKE '-%', shiftleft(1L, $6), 0)",
            size, finite, infinity | std::int64_t{1} << (fraction_bits - 1), infinity, call[0], is_double ? 63 : 31),
      is_double ? 8 : 4};
}

/// Of the digits without the point.
std::vector<Word> decimal_words(const Value& number) {
  const Value digits =
      spark(Type::decimal(max_precision, 0), "CAST(translate(format_number($1, $2), ',.', '') AS DECIMAL(38, 0))",
            number, number.type.scale);
  if (number.type.precision <= 18) return {{spark_cast(digits, Kind::bigint), number.type.precision <= 9 ? 4 : 8}};
  return {{low_bits(digits), 8},
          {spark(Kind::bigint, "$1 DIV 18446744073709551616 - if($1 % 18446744073709551616 < 0, 1, 0)", digits), 8}};
}

std::vector<Word> words_of(const Call& call) {
  const Value& value = call[0];
  if (value.type.is_floating()) return {floating_word(call)};
  switch (value.type.kind) {
    case Kind::decimal:
      return decimal_words(value);
    case Kind::date:
      return {{spark(Kind::integer, "unix_date($1)", value), 4}};
    case Kind::timestamp:
      // The nanoseconds of the day, and the Julian day number.
      return {{spark(Kind::bigint, "pmod(unix_micros($1), 86400000000) * 1000 + $2", without_nanoseconds(value),
                     extra_nanoseconds(value)),
               8},
              {spark(Kind::integer, "unix_date(CAST($1 AS DATE)) + 2440588", without_nanoseconds(value)), 4}};
    default:
      return {{value, value.type.bits() / 8}};
  }
}

bool has_bytes(const Value& value) { return value.type.is_text() || value.type.is(Kind::binary); }

std::optional<std::string> constant_bytes(const Value& value) {
  if (has_bytes(value)) return value.text;
  if (!value.type.is_integer() || !value.whole()) return std::nullopt;
  std::string bytes;
  for (int shift = 0; shift < value.type.bits(); shift += 8) bytes += static_cast<char>(*value.whole() >> shift);
  return bytes;
}

std::uint64_t murmur_of(std::string_view bytes, std::uint64_t seed) {
  const auto mixed = [](std::uint64_t bits) { return bits ^ bits >> murmur_shift; };
  std::uint64_t hash = seed ^ (bytes.size() * murmur_prime);
  for (std::size_t at = 0; at < bytes.size(); at += word_size) {
    const std::string_view part = bytes.substr(at, word_size);
    std::uint64_t word = 0;
    for (std::size_t byte = part.size(); byte-- > 0;) word = word << 8 | static_cast<unsigned char>(part[byte]);
    hash = (hash ^ (part.size() == word_size ? mixed(word * murmur_prime) * murmur_prime : word)) * murmur_prime;
  }
  return mixed(mixed(hash) * murmur_prime);
}

Value exclusive_or(const Value& a, const Value& b) { return spark(Kind::bigint, "$1 ^ $2", a, b); }

Value mixed(Context& context, Value bits) {
  return evaluating_once(context, values_of(std::move(bits)), [](std::vector<Value>& only) {
    return spark(Kind::bigint, "$1 ^ shiftrightunsigned($1, $2)", only[0], murmur_shift);
  });
}

Value scrambled(Context& context, const Value& word) {
  return times(context, mixed(context, times(context, word, murmur_prime)), murmur_prime);
}

/// MurmurHash2 before its last mixing.
Value murmur_of_text(Context& context, const Value& text, std::uint64_t seed) {
  const Value start = times(context, spark(Kind::integer, "octet_length($1)", text), murmur_prime);
  const Value word =
      spark(Kind::bigint, "CAST(conv(array_join(reverse(regexp_extract_all(w_, '..', 0)), ''), 16, -10) AS BIGINT)");
  const Value part = spark(Kind::bigint, "if(length(w_) = 16, $1, $2)", scrambled(context, word), word);
  return spark(Kind::bigint, "aggregate(regexp_extract_all(hex($1), '.{1,16}', 0), $2, (h_, w_) -> $3)", text,
               seed == 0 ? start : exclusive_or(start, bigint(context, seed)),
               times(context, spark(Kind::bigint, "h_ ^ $1", part), murmur_prime));
}

Value murmur_of_words(Context& context, const std::vector<Word>& words, std::uint64_t seed) {
  std::uint64_t size = 0;
  for (const Word& word : words) size += word.size;
  Value hash = bigint(context, seed ^ (size * murmur_prime));
  for (const auto& [bits, bytes] : words) {
    const Value part = bytes == word_size
                           ? scrambled(context, bits)
                           : spark(Kind::bigint, "$1 & $2", bits, bigint(context, (1ULL << 8 * bytes) - 1));
    hash = times(context, exclusive_or(hash, part), murmur_prime);
  }
  return hash;
}

}  // namespace

Value fnv_hash(Call& call) {
  Context& context = call.context;
  context.remark("fnv_hash");
  if (const std::optional<std::string> bytes = constant_bytes(call[0])) {
    std::uint64_t hash = fnv_seed;
    for (const unsigned char byte : *bytes) hash = (hash ^ byte) * fnv_prime;
    return bigint(context, hash);
  }
  Value hash = bigint(context, fnv_seed);
  if (has_bytes(call[0])) {
    return call.spark("aggregate(regexp_extract_all(hex($1), '..', 0), $2, (h_, b_) -> $3)", hash,
                      times(context, spark(Kind::bigint, "h_ ^ CAST(conv(b_, 16, 10) AS INT)"), fnv_prime));
  }
  for (const auto& [bits, size] : words_of(call)) {
    hash = spark(Kind::bigint, "aggregate(sequence(0, $1, 8), $2, (h_, s_) -> $3)", 8 * (size - 1), hash,
                 times(context, spark(Kind::bigint, "h_ ^ (shiftright($1, s_) & 255)", bits), fnv_prime));
  }
  return hash;
}

Value murmur_hash(Call& call) {
  call.context.remark("murmur_hash");
  return seeded_murmur_hash(call, 0);
}

Value seeded_murmur_hash(const Call& call, std::uint64_t seed) {
  Context& context = call.context;
  if (const std::optional<std::string> bytes = constant_bytes(call[0])) return bigint(context, murmur_of(*bytes, seed));
  Value hash =
      has_bytes(call[0]) ? murmur_of_text(context, call[0], seed) : murmur_of_words(context, words_of(call), seed);
  return mixed(context, times(context, mixed(context, std::move(hash)), murmur_prime));
}

}  // namespace galley::translate
