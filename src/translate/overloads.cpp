#include "translate/overloads.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "sql/token_reader.h"

namespace galley::translate {
namespace {

using Overloads = std::unordered_map<std::string_view, std::vector<Overload>>;

std::vector<Kind> kinds_for(std::string_view letter) {
  using enum Kind;
  std::vector kinds{tinyint, smallint, integer, bigint};
  if (letter != "I") kinds.insert(kinds.end(), {float32, float64, decimal});
  if (letter == "T") kinds.insert(kinds.end(), {boolean, timestamp, string, binary, date});
  return kinds;
}

Kind kind_of_word(const std::string& word, Kind for_letter) {
  if (word.size() == 1) return for_letter;
  if (word == "ANY") return Kind::unknown;
  return word == "CHAR" ? Kind::character : word == "VARCHAR" ? Kind::varchar : type_of({word}).kind;
}

void add_overloads(std::vector<Overload>& overloads, const Function& function, std::string_view signature) {
  std::vector<std::string> words;
  for (sql::Token& token : sql::tokenize(signature, 0, {})) {
    if (token.kind == sql::Token::Kind::word) words.push_back(std::move(token.word));
  }
  const auto letter = std::ranges::find(words, 1UZ, &std::string::size);
  for (const Kind kind : letter == words.end() ? std::vector{Kind::unknown} : kinds_for(*letter)) {
    Overload& overload = overloads.emplace_back(&function);
    for (const std::string& word : words) overload.parameters.push_back(kind_of_word(word, kind));
    overload.result = overload.parameters.back();
    overload.parameters.pop_back();
    overload.repeats_last = signature.contains("...");
    overload.is_for_all_types = letter != words.end() && *letter == "T";
  }
}

Overloads read_all() {
  Overloads all;
  for (const Family& family : all_families()) {
    for (const Function& function : family.functions) {
      std::vector<Overload> overloads;
      for (const auto signature : std::views::split(function.signatures, ';')) {
        add_overloads(overloads, function, std::string_view(signature));
      }
      if (overloads.empty()) overloads.push_back({&function});
      for (const auto name : std::views::split(function.names, ' '))
        all[std::string_view(name)].append_range(overloads);
    }
  }
  for (auto& [name, overloads] : all) std::ranges::stable_sort(overloads, {}, &Overload::parameters);
  return all;
}

const Overloads& all_overloads() {
  static const Overloads all = read_all();
  return all;
}

bool converts(const Type& from, Kind to, bool lossless) {
  if (from.kind <= Kind::null || to == Kind::unknown) return true;
  if (to == Kind::decimal) return from.is_integer();
  if (to == Kind::character || to == Kind::varchar) return false;
  const std::optional<Type> both = common_type(from, to, lossless);
  return both && both->is(to);
}

/// How many arguments have the very type, or -1 if one does not fit.
int score(const Overload& overload, std::span<const Value> args, bool lossless) {
  if (overload.repeats_last ? args.size() < overload.parameters.size() : args.size() != overload.parameters.size())
    return -1;
  int matches = 0;
  for (std::size_t at = 0; at < args.size(); ++at) {
    if (args[at].type.is(overload.parameter(at))) {
      ++matches;
    } else if (!converts(args[at].type, overload.parameter(at), lossless)) {
      return -1;
    }
  }
  return matches;
}

}  // namespace

std::vector<Family> all_families() {
  return {{"Mathematics", math_functions()},
          {"Bits", bit_functions()},
          {"Conditions", conditional_functions()},
          {"Strings", string_functions()},
          {"Encodings, URLs and JSON", encoding_functions()},
          {"Masking", mask_functions()},
          {"Regular expressions", regex_functions()},
          {"Dates and times", time_functions()},
          {"Date patterns and Unix time", time_format_functions()},
          {"Aggregates", aggregate_functions()},
          {"Statistics", statistic_functions()},
          {"Window functions", analytic_functions()},
          {"Others", other_functions()}};
}

std::span<const Overload> overloads_of(std::string_view name) {
  const auto found = all_overloads().find(name);
  return found == all_overloads().end() ? std::span<const Overload>() : found->second;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& [name, overloads] : all_overloads()) names.emplace_back(name);
  std::ranges::sort(names);
  return names;
}

std::vector<const Overload*> best_overloads(std::span<const Overload> overloads, std::span<const Value> args) {
  // With an unknown type, no overload is known to be better than another.
  const bool are_known = std::ranges::none_of(args, [](const Value& arg) { return arg.type.is(Kind::unknown); });
  std::vector<const Overload*> best;
  for (const bool lossless : {true, false}) {
    int best_score = 0;
    for (const Overload& overload : overloads) {
      const int own =
          std::min(score(overload, args, lossless && are_known), are_known ? std::numeric_limits<int>::max() : 0);
      if (own > best_score) best.clear();
      if (own >= best_score) best.push_back(&overload);
      best_score = std::max(best_score, own);
    }
    if (!best.empty()) break;
  }
  return best;
}

}  // namespace galley::translate
