#include "repl/recording.h"

#include <algorithm>

#include "base/unicode.h"
#include "sql/lexer.h"
#include "tdl/lexer.h"

namespace galley {
namespace {

/// In any letter case, as SQL may name it, and not as a part of a longer word.
bool has_word(const std::string& text, const std::string& word) {
  const std::string lower = ' ' + lower_cased(text) + ' ';
  for (std::size_t at = 1; (at = lower.find(lower_cased(word), at)) != npos; ++at) {
    if (!sql::is_word_character(lower[at - 1]) && !sql::is_word_character(lower[at + word.size()])) return true;
  }
  return false;
}

}  // namespace

void Recording::add(const std::string& text, std::vector<std::string> new_data_sets) {
  inputs_.push_back({text.ends_with('\n') ? text : text + '\n', std::move(new_data_sets)});
}

bool Recording::take_back(const std::string& data_set) {
  const auto makes_it = [&](const Input& input) { return std::ranges::contains(input.new_data_sets, data_set); };
  const auto maker = std::ranges::find_if(inputs_, makes_it);
  if (maker == inputs_.end()) return true;
  const auto names_it = [&](const Input& input) { return has_word(input.text, data_set); };
  const bool is_one_statement = std::ranges::count(tdl::tokenize(maker->text), ";", &tdl::Token::word) == 1;
  if (!is_one_statement || maker->new_data_sets.size() > 1 || std::any_of(maker + 1, inputs_.end(), names_it))
    return false;
  inputs_.erase(maker);
  return true;
}

std::string Recording::text() const {
  std::string all;
  for (const Input& input : inputs_) all += input.text;
  return all;
}

}  // namespace galley
