#include <array>

#include "base/error.h"
#include "translate/encodings.h"
#include "translate/matching.h"

// parse_url(). Impala only looks for delimiters, so it finds parts in texts that Spark takes for no URL.
namespace galley::translate {
namespace {

struct Part {
  std::string_view name;
  /// Its one group is the part. Without a match the part is NULL.
  std::string_view pattern;
};

constexpr auto parts = std::to_array<Part>({
    {"PROTOCOL", R"((?s)^(.*?)://)"},
    {"AUTHORITY", R"(://([^/?]*))"},
    {"USERINFO", R"((?s)^(?>.*?://)([/?][^@]*|[^/?@]*)@)"},
    {"HOST", R"(://(?:[^/?@]*@)?([^/?:]*))"},
    {"FILE", R"(://[^/]*([^#]*))"},
    {"PATH", R"(://[^/]*([^?]*(?=\?)|[^#]*))"},
    {"QUERY", R"(://[^?]*\?([^#]*))"},
    {"REF", R"((?s)://[^#]*#(.*))"},
});

Value first_group(const Call& call, const Value& pattern) {
  return spark(Kind::string,
               call.context.target.ansi ? Template("get(regexp_extract_all(trim($1), $2, 1), 0)")
                                        : Template("regexp_extract_all(trim($1), $2, 1)[0]"),
               call[0], pattern)
      .ascii(call[0].is_ascii);
}

/// The pattern of a part whose name is no constant. An unknown name gives NULL then.
Value pattern_by_name(const Value& name) {
  std::vector<Operand> branches;
  for (const Part& part : parts) {
    branches.emplace_back(spark(Kind::boolean, "$1 = $2", name, part.name));
    branches.emplace_back(part.pattern);
  }
  return spark_case(Kind::string, std::move(branches));
}

/// Impala looks for the key in the whole text, and never finds an empty one.
Value query_value(const Call& call) {
  if ((call[1].text && call[1].text != "QUERY") || call[2].text == "") return null_of(Kind::string);
  const Value pattern = call[2].text
                            ? literal(formatted("[?&]{}=([^#&]*)", regex::quoted(*call[2].text)))
                            : spark(Kind::string, "concat('[?&]', regexp_replace(nullif($1, ''), $2, $3), '=([^#&]*)')",
                                    call[2], R"(\W)", R"(\\$0)");
  const Value value = first_group(call, pattern);
  return call[1].text ? value : call.spark("CASE WHEN $2 = 'QUERY' THEN $4 END", value);
}

}  // namespace

Value parse_url(Call& call) {
  if (std::ranges::any_of(call.args, is_malformed))
    call.refuse("Spark cannot search a text that is not UTF-8", "write its bytes with percent signs");
  const auto part = std::ranges::find(parts, call[1].text.value_or(""), &Part::name);
  if (call[1].text && part == parts.end()) call.context.reject(formatted("a URL has no part {}", shown(*call[1].text)));
  call.context.remark(call[1].text ? formatted("the URL's {}", part->name) : "a part of the URL");
  if (call.size() == 3) return query_value(call);
  return first_group(call, call[1].text ? literal(part->pattern) : pattern_by_name(call[1]));
}

}  // namespace galley::translate
