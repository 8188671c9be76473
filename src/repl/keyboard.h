#pragma once

#include <termios.h>

#include <optional>
#include <string>

#include "base/cancellation.h"

namespace galley {

/// Standard input, byte by byte or key by key.
class Keyboard {
 public:
  /// A request to `end` is as the end of the input.
  explicit Keyboard(const Cancellation& end) : end_(end) {}

  std::optional<char> next_byte();
  /// A character, a control character, or a whole escape sequence. Empty at the end.
  std::string next_key();

  /// Whether more has come already, as when text is pasted.
  bool has_more() const { return taken_ < read_.size(); }
  /// Whether the keys are between the marks that a terminal puts around pasted text.
  bool is_pasting() const { return is_pasting_; }

  /// While it lives, the terminal passes on each key as it is, and echoes none.
  class RawMode {
   public:
    RawMode();
    RawMode(const RawMode&) = delete;
    ~RawMode();

   private:
    termios usual_{};
  };

 private:
  bool fill(int milliseconds);

  const Cancellation& end_;
  std::string read_;
  std::size_t taken_ = 0;
  bool is_closed_ = false;
  bool is_pasting_ = false;
};

void write_to_screen(std::string_view text);

/// Of standard output, if that is a terminal.
std::optional<std::size_t> screen_columns();

}  // namespace galley
