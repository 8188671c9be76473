#include <array>

#include "base/error.h"
#include "base/unicode.h"
#include "translate/regex.h"

// The sets of characters that a pattern can name.
namespace galley::translate::regex {
namespace {

using namespace std::string_view_literals;

constexpr char32_t last_code_point = 0x10FFFF;

struct Named {
  std::string_view name;
  /// The first and the last character of each span of its ASCII members.
  std::string_view ends;
};

constexpr auto classes = std::to_array<Named>({
    {"d", "09"},
    {"s", "\t\n\f\r  "},
    {"w", "09AZ__az"},
    {"alnum", "09AZaz"},
    {"alpha", "AZaz"},
    {"ascii", "\0\x7F"sv},
    {"blank", "\t\t  "},
    {"cntrl", "\0\x1F\x7F\x7F"sv},
    {"digit", "09"},
    {"graph", "!~"},
    {"lower", "az"},
    {"print", " ~"},
    {"upper", "AZ"},
    {"space", "\t\r  "},
    {"punct", "!/:@[`{~"},
    {"word", "09AZ__az"},
    {"xdigit", "09AFaf"},
});

constexpr auto properties = std::to_array<Named>({
    {"Lu", "AZ"},
    {"Ll", "az"},
    {"Nd", "09"},
    {"Zs", "  "},
    {"Pc", "__"},
    {"Pd", "--"},
    {"Ps", "(([[{{"},
    {"Pe", "))]]}}"},
    {"Sc", "$$"},
    {"Sk", "^^``"},
    {"Sm", "++<>||~~"},
    {"Po", R"(!#%'**,,./:;?@\\)"},
    {"Latin", "AZaz"},
    {"Any", "\0\x7F"sv},
    {"Cc", "\0\x1F\x7F\x7F"sv},
    {"Common", "\0@[`{\x7F"sv},
});

constexpr std::string_view categories =
    "Cc Cf Co Cs Ll Lm Lo Lt Lu Mc Me Mn Nd Nl No Pc Pd Pe Pf Pi Po Ps Sc Sk Sm So Zl Zp Zs";

void add_other_case(std::vector<Span>& spans, Span span) {
  for (const auto& [from, to] : {Span{'A', 'a'}, Span{'a', 'A'}}) {
    const char32_t first = std::max(span.first, from);
    const char32_t last = std::min<char32_t>(span.second, from + 'z' - 'a');
    if (first <= last) spans.emplace_back(first - from + to, last - from + to);
  }
}

void add_spans(std::vector<Span>& spans, std::string_view ends, bool ignores_case) {
  for (std::size_t at = 0; at < ends.size(); at += 2) {
    const Span span = spans.emplace_back(ends[at], ends[at + 1]);
    if (ignores_case) add_other_case(spans, span);
  }
}

std::string in_brackets(Span span) {
  if (span.first == span.second) return quoted(span.first, true);
  return quoted(span.first, true) + (span.first + 1 == span.second ? "" : "-") + quoted(span.second, true);
}

}  // namespace

std::vector<Span> complement(std::vector<Span> spans) {
  std::ranges::sort(spans);
  std::vector<Span> gaps;
  char32_t next = 0;
  for (const auto& [first, last] : spans) {
    if (first > next) gaps.emplace_back(next, first - 1);
    next = std::max<char32_t>(next, last + 1);
  }
  if (next <= last_code_point) gaps.emplace_back(next, last_code_point);
  return gaps;
}

CharSet set_of(Span span, bool ignores_case) {
  CharSet set{{span}, ignores_case && span.second >= 0x80, in_brackets(span)};
  if (ignores_case) add_other_case(set.spans, span);
  return set;
}

std::optional<CharSet> named_set(std::string_view name, bool negated, bool ignores_case) {
  const auto found = std::ranges::find(classes, name, &Named::name);
  if (found == classes.end()) return std::nullopt;
  CharSet set;
  add_spans(set.spans, found->ends, ignores_case);
  set.spans = complement(negated ? std::move(set.spans) : complement(std::move(set.spans)));
  // Java's `\s` has the vertical tab too.
  if (name == "d" || name == "w") {
    set.java = {'\\', negated ? ascii_upper(name[0]) : name[0]};
  } else {
    for (const Span& span : set.spans) set.java += in_brackets(span);
  }
  return set;
}

std::optional<CharSet> unicode_set(std::string_view name, bool negated, bool ignores_case) {
  const auto is_in_name = [](char c) { return c == '_' || is_ascii_letter(c); };
  const bool is_category = name.size() <= 2 && name != "Yi";
  if (name.empty() || name[0] == ascii_lower(name[0]) || !std::ranges::all_of(name, is_in_name)) return std::nullopt;
  if (is_category && !categories.contains(name)) return std::nullopt;
  CharSet set{.is_vague = true};
  for (const Named& property : properties) {
    if (property.name == name || (property.name.size() == 2 && property.name.starts_with(name)))
      add_spans(set.spans, property.ends, ignores_case);
  }
  if (negated) set.spans = complement(std::move(set.spans));
  const std::string in_braces = name == "Any" ? "all" : formatted("{}{}", is_category ? "" : "sc=", name);
  set.java = formatted("\\{}{{{}}}", negated ? 'P' : 'p', in_braces);
  return set;
}

}  // namespace galley::translate::regex
