#pragma once

#include <functional>
#include <vector>

#include "repl/keyboard.h"

namespace galley {

struct Completions {
  /// The bytes of the line that any of the words would replace.
  std::size_t begin = 0, end = 0;
  std::vector<std::string> words;
};

/// Reads one line from a terminal, with the keys of Emacs. libedit cannot colour a line while it is typed.
class LineEditor {
 public:
  struct Setting {
    std::string prompt;
    /// It stands at the right edge while there is room.
    std::string mark;
    const std::vector<std::string>& history;
    /// The line as it is shown. It must take the same room.
    std::function<std::string(const std::string& line)> coloured;
    std::function<Completions(const std::string& line, std::size_t cursor)> complete;
  };

  enum class Ending { entered, dropped, closed };

  LineEditor(Keyboard& keyboard, Setting setting) : keyboard_(keyboard), setting_(std::move(setting)) {}

  Ending read();
  const std::string& line() const { return line_; }

 private:
  std::optional<Ending> press(const std::string& key);
  void move(const std::string& key);
  void erase(const std::string& key);
  void recall(std::ptrdiff_t steps);
  /// Gives the key that has ended the search, which still has its usual effect.
  std::string search();
  void complete();

  std::size_t character_before(std::size_t at) const;
  std::size_t character_after(std::size_t at) const;
  std::size_t word_before() const;
  std::size_t word_after() const;
  void replace(std::size_t begin, std::size_t end, std::string_view text);

  void draw(const std::string& prompt);
  /// Goes to the start of the row below the line.
  void leave(std::string_view last_words = "");

  Keyboard& keyboard_;
  Setting setting_;
  std::string line_;
  std::size_t cursor_ = 0;
  std::size_t cursor_row_ = 0;
  /// The entry of the history that is shown. One past the last is the line that was being typed, which is in `draft_`.
  std::size_t recalled_ = setting_.history.size();
  std::string draft_;
  std::string killed_;
};

}  // namespace galley
