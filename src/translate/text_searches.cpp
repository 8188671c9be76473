#include <algorithm>

#include "translate/string_rewrites.h"

// Finding one text in another.
namespace galley::translate::texts {
namespace {

/// The two texts of a search, with one character for each unit that Impala counts.
struct Search {
  Search(const Call& call, const Value& whole, const Value& part) : text(whole), sought(part) {
    refuse_malformed_characters(call);
    if (unit_of(call) == Unit::character || whole.is_ascii) return;
    text = spread(call.context, whole);
    sought = spread(call.context, part);
  }

  Value text;
  Value sought;
};

/// Spark finds an empty text everywhere, and Impala nowhere.
Value position(const Call& call, const Value& sought, Value found) {
  if (may_be_empty(sought)) found = spark(Kind::integer, "if($1 = '', 0, 1) * $2", sought, found);
  return null_with_arguments(call, std::move(found).within(0, most_bytes));
}

/// `rest` is the start, if there is one. Before 1 nothing is found.
Value first_match(const Search& search, std::span<const Value> rest) {
  if (rest.empty()) return spark(Kind::integer, "instr($1, $2)", search.text, search.sought);
  return null_with(rest, spark(Kind::integer, "locate($1, $2, $3)", search.sought, search.text, clamped(rest[0])));
}

/// Matches may overlap. A negative start counts from the end, and the search runs backward from there.
Value nth_match(const Search& search, const Value& start, const Value& nth) {
  // Spark's slice() fails at 0, as Impala does for all that is not positive.
  const Value index = nth.range.low > 0 ? nth : spark(Kind::integer, "greatest($1, 0)", nth);
  const auto among = [&](const Value& is_in_reach, const Value& item) {
    return spark(Kind::integer,
                 "coalesce(array_max(slice(filter(sequence(1, length($1) + 1), "
                 "at_ -> $3 AND substr($1, at_, length($2)) = $2), $4, 1)), 0)",
                 search.text, search.sought, is_in_reach, item);
  };
  const Value forward = spark(Kind::boolean, "at_ >= $1", start);
  const Value backward = spark(Kind::boolean, "at_ - length($1) - 1 <= $2", search.text, start);
  if (start.range.low > 0) return among(forward, index);
  if (start.range.high < 0) return among(backward, opposite(index));
  return among(spark(Kind::boolean, "if($1 < 0, $2, $1 > 0 AND $3)", start, backward, forward),
               spark(Kind::integer, "if($1 < 0, -1, 1) * $2", start, index));
}

/// Whether two matches of it can overlap, so that it matters from which end they are sought.
bool may_overlap(const Value& delimiter) {
  if (!delimiter.text) return true;
  const std::string_view text = *delimiter.text;
  for (std::size_t size = 1; size < text.size(); ++size) {
    if (text.ends_with(text.substr(0, size))) return true;
  }
  return false;
}

Value spark_field(const Context& context, const Value& text, const Value& delimiter, const Value& number) {
  if (!context.target.is_3_1()) return spark(Kind::string, "split_part($1, $2, $3)", text, delimiter, number);
  return null_with(
      std::vector{text, delimiter, number},
      spark(Kind::string, R"(coalesce(element_at(split($1, regexp_replace($2, '\\W', '\\\\$0')), $3), ''))", text,
            delimiter, number));
}

Value field(Context& context, const Value& text, const Value& delimiter, const Value& number) {
  Value from_left = spark_field(context, text, delimiter, number);
  if (number.range.low > 0 || !may_overlap(delimiter)) return from_left;
  context.remark("Impala seeks the delimiters from the end");
  const auto reversed = [](const Value& forward) {
    return spark(Kind::string, "reverse($1)", forward).never_null(!forward.may_be_null);
  };
  const Value mirrored = opposite(number.whole() ? number : spark(Kind::integer, "greatest($1, -2147483647)", number));
  Value from_right = reversed(spark_field(context, reversed(text), reversed(delimiter), mirrored));
  return number.whole() ? from_right : spark(Kind::string, "if($1 < 0, $2, $3)", number, from_right, from_left);
}

}  // namespace

Value instr(Call& call) {
  const Search search(call, call[0], call[1]);
  const Value nth = call.size() > 3 ? clamped(call[3]) : literal(1);
  if (nth.range.high <= 0) call.context.reject("the occurrence that instr() seeks must be positive");
  if (call.size() == 2 || (call[2].range.low >= 0 && nth.whole() == 1))
    return position(call, call[1], first_match(search, std::span(call.args).subspan(2, call.size() > 2 ? 1 : 0)));
  return position(call, call[1], null_with(call.args, nth_match(search, call[2], nth)));
}

Value locate(Call& call) {
  return position(call, call[0], first_match(Search(call, call[1], call[0]), std::span(call.args).subspan(2)));
}

Value split_part(Call& call) {
  Context& context = call.context;
  Value number = wrapped(context, call[2]);
  // Spark fails for the least INT.
  if (number.whole() && *number.whole() < -most_bytes) number = literal(-most_bytes);
  if (number.whole() == 0) context.reject("split_part() counts its fields from 1, or from -1");
  Value result = is_malformed(call[0]) || is_malformed(call[1])
                     ? gathered(field(context, spread(context, call[0]), spread(context, call[1]), number))
                     : field(context, call[0], call[1], number);
  // Without a delimiter, each field is the whole text.
  if (may_be_empty(call[1])) result = call.spark("if($2 = '' AND $4 <> 0, $1, $5)", number, result);
  return made_of(call.args, std::move(result)).ascii(call[0].is_ascii);
}

Value find_in_set(Call& call) {
  Value list = call[1];
  if (may_be_empty(call[0]) && (!list.text || list.text->ends_with(','))) {
    call.context.remark("Impala ignores an empty last item");
    list = call.spark(R"(regexp_replace($2, ',\\z', ''))");
  }
  return spark(Kind::integer, "find_in_set($1, $2)", call[0], list)
      .within(0, most_bytes)
      .never_null(!call[0].may_be_null && !call[1].may_be_null);
}

}  // namespace galley::translate::texts
