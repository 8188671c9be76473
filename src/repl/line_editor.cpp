#include "repl/line_editor.h"

#include <algorithm>
#include <csignal>
#include <map>

#include "base/unicode.h"
#include "session/cell.h"
#include "sql/lexer.h"

namespace galley {
namespace {

/// Names keys as `^A` and `M-b`. The arrows and the like get the names of those that do the same.
std::string name_of_key(const std::string& key) {
  static const std::map<std::string, std::string> synonyms{
      {"[A", "^P"}, {"OA", "^P"},  {"[B", "^N"},      {"OB", "^N"},     {"[C", "^F"},     {"OC", "^F"},
      {"[D", "^B"}, {"OD", "^B"},  {"[H", "^A"},      {"OH", "^A"},     {"[1~", "^A"},    {"[F", "^E"},
      {"OF", "^E"}, {"[4~", "^E"}, {"[3~", "Delete"}, {"[1;5D", "M-b"}, {"[1;5C", "M-f"}, {"\x7f", "M-^H"}};
  if (key == "\x7f") return "^H";
  if (key.starts_with('\x1b'))
    return synonyms.contains(key.substr(1)) ? synonyms.at(key.substr(1)) : "M-" + key.substr(1);
  return key.size() == 1 && static_cast<unsigned char>(key[0]) < ' ' ? std::string{'^', static_cast<char>(key[0] + '@')}
                                                                     : key;
}

bool is_printable(const std::string& key) {
  return !key.empty() && name_of_key(key) == key && find_invalid_utf8(key) == npos;
}

/// A control character, as from the history, is shown as a blank.
std::string visible(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return text;
}

struct ScreenPlace {
  std::size_t row = 0, column = 0;
};

ScreenPlace place_after(std::string_view text, std::size_t columns) {
  ScreenPlace place;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t begin = at;
    next_code_point(text, at);
    const std::size_t width = screen_width(text.substr(begin, at - begin));
    place = place.column + width > columns ? ScreenPlace{place.row + 1, width}
                                           : ScreenPlace{place.row, place.column + width};
  }
  return place.column == columns ? ScreenPlace{place.row + 1, 0} : place;
}

std::string in_columns(const std::vector<std::string>& words, std::size_t columns) {
  constexpr std::size_t most_words = 200;
  std::size_t width = 0;
  for (const std::string& word : words) width = std::max(width, Cell(word).width + 2);
  const std::size_t across = std::max(columns / width, 1UZ);
  std::string text;
  for (std::size_t at = 0; at < std::min(words.size(), most_words); ++at) {
    const Cell cell(words[at]);
    text +=
        cell.text + ((at + 1) % across == 0 || at + 1 == words.size() ? "\n" : std::string(width - cell.width, ' '));
  }
  return text + (words.size() > most_words ? formatted("\nand {} more\n", words.size() - most_words) : "");
}

}  // namespace

LineEditor::Ending LineEditor::read() {
  std::optional<Keyboard::RawMode> raw(std::in_place);
  while (true) {
    if (!keyboard_.has_more()) draw(setting_.prompt);
    std::string key = keyboard_.next_key();
    if (name_of_key(key) == "^R") key = search();
    if (name_of_key(key) == "^Z") {
      leave();
      raw.reset();
      std::raise(SIGTSTP);
      raw.emplace();
    } else if (const std::optional<Ending> ending = press(key)) {
      leave(*ending == Ending::dropped ? "^C" : "");
      return *ending;
    }
  }
}

std::optional<LineEditor::Ending> LineEditor::press(const std::string& key) {
  const std::string name = name_of_key(key);
  if (key.empty() || (name == "^D" && line_.empty())) return Ending::closed;
  if (name == "^M" || name == "^J") return Ending::entered;
  if (name == "^C") return Ending::dropped;
  if (is_printable(key) || (name == "^I" && keyboard_.is_pasting())) {
    replace(cursor_, cursor_, key);
  } else if (name == "^I") {
    complete();
  } else if (name == "^P" || name == "^N") {
    recall(name == "^P" ? -1 : 1);
  } else if (name == "^Y") {
    replace(cursor_, cursor_, killed_);
  } else if (name == "^L") {
    write_to_screen("\x1b[H\x1b[2J");
    cursor_row_ = 0;
  } else {
    move(name);
    erase(name);
  }
  return std::nullopt;
}

void LineEditor::move(const std::string& key) {
  if (key == "^A") cursor_ = 0;
  if (key == "^E") cursor_ = line_.size();
  if (key == "^B") cursor_ = character_before(cursor_);
  if (key == "^F") cursor_ = character_after(cursor_);
  if (key == "M-b") cursor_ = word_before();
  if (key == "M-f") cursor_ = word_after();
}

void LineEditor::erase(const std::string& key) {
  const auto kill = [&](std::size_t begin, std::size_t end) {
    killed_ = line_.substr(begin, end - begin);
    replace(begin, end, "");
  };
  if (key == "^H") replace(character_before(cursor_), cursor_, "");
  if (key == "^D" || key == "Delete") replace(cursor_, character_after(cursor_), "");
  if (key == "^K") kill(cursor_, line_.size());
  if (key == "^U") kill(0, cursor_);
  if (key == "^W" || key == "M-^H") kill(word_before(), cursor_);
  if (key == "M-d") kill(cursor_, word_after());
}

void LineEditor::recall(std::ptrdiff_t steps) {
  const std::vector<std::string>& history = setting_.history;
  if (recalled_ + steps > history.size()) return;
  if (recalled_ == history.size()) draft_ = line_;
  recalled_ += steps;
  replace(0, line_.size(), recalled_ == history.size() ? draft_ : history[recalled_]);
}

std::string LineEditor::search() {
  const std::vector<std::string>& history = setting_.history;
  const std::string before = line_;
  std::string sought;
  for (bool is_found = true;;) {
    draw(formatted("({}search) '{}': ", is_found ? "" : "failed ", sought));
    std::string key = keyboard_.next_key();
    const std::string name = name_of_key(key);
    if (name == "^G") replace(0, line_.size(), before);
    if (!is_printable(key) && name != "^R" && name != "^H") return key;
    if (is_printable(key)) sought += key;
    while (name == "^H" && !sought.empty()) {
      const bool is_inside = is_continuation(sought.back());
      sought.pop_back();
      if (!is_inside) break;
    }
    std::size_t end = name == "^R"   ? recalled_
                      : name == "^H" ? history.size()
                                     : std::min(recalled_ + 1, history.size());
    while (end > 0 && !lower_cased(history[end - 1]).contains(lower_cased(sought))) --end;
    is_found = end > 0;
    if (is_found) recall(static_cast<std::ptrdiff_t>(end - 1 - recalled_));
  }
}

void LineEditor::complete() {
  const auto [begin, end, words] = setting_.complete(line_, cursor_);
  if (words.empty()) return write_to_screen("\a");
  if (words.size() == 1) return replace(begin, end, words.front());
  std::size_t common = words.front().size();
  for (const std::string& word : words)
    common = std::min<std::size_t>(
        common, std::ranges::mismatch(word, words.front(), {}, ascii_lower, ascii_lower).in1 - word.begin());
  while (common > 0 && is_continuation(words.front()[common])) --common;
  if (common > cursor_ - begin) return replace(begin, end, words.front().substr(0, common));
  leave();
  write_to_screen(in_columns(words, screen_columns().value_or(1)));
}

std::size_t LineEditor::character_before(std::size_t at) const {
  if (at > 0) --at;
  while (at > 0 && is_continuation(line_[at])) --at;
  return at;
}

std::size_t LineEditor::character_after(std::size_t at) const {
  if (at < line_.size()) next_code_point(line_, at);
  return at;
}

std::size_t LineEditor::word_before() const {
  std::size_t at = cursor_;
  while (at > 0 && !sql::is_word_character(line_[at - 1])) --at;
  while (at > 0 && sql::is_word_character(line_[at - 1])) --at;
  return at;
}

std::size_t LineEditor::word_after() const {
  std::size_t at = cursor_;
  while (at < line_.size() && !sql::is_word_character(line_[at])) ++at;
  while (at < line_.size() && sql::is_word_character(line_[at])) ++at;
  return at;
}

void LineEditor::replace(std::size_t begin, std::size_t end, std::string_view text) {
  line_.replace(begin, end - begin, text);
  cursor_ = begin + text.size();
}

void LineEditor::draw(const std::string& prompt) {
  const std::size_t columns = screen_columns().value_or(1);
  const std::string shown = visible(line_);
  const ScreenPlace end = place_after(prompt + shown, columns);
  const ScreenPlace cursor = place_after(prompt + shown.substr(0, cursor_), columns);
  const auto up = [](std::size_t rows) { return rows == 0 ? "" : formatted("\x1b[{}A", rows); };
  std::string text = up(cursor_row_) + "\r\x1b[J" + prompt + setting_.coloured(shown);
  // A terminal wraps only when the next character comes.
  if (end.column == 0) text += '\n';
  if (!setting_.mark.empty() && end.row == 0 && end.column + setting_.mark.size() + 2 < columns)
    text += formatted("\x1b[{}G{}", columns - setting_.mark.size(), setting_.mark);
  write_to_screen(text + up(end.row - cursor.row) + formatted("\x1b[{}G", cursor.column + 1));
  cursor_row_ = cursor.row;
}

void LineEditor::leave(std::string_view last_words) {
  const std::size_t cursor = std::exchange(cursor_, line_.size());
  draw(setting_.prompt);
  write_to_screen(formatted("{}\n", last_words));
  cursor_ = cursor;
  cursor_row_ = 0;
}

}  // namespace galley
