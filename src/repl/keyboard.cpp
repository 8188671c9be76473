#include "repl/keyboard.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cstdio>

namespace galley {
namespace {

constexpr int milliseconds_between_checks = 50;

}  // namespace

bool Keyboard::fill(int milliseconds) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  if (has_more() || is_closed_ || ::poll(&input, 1, milliseconds) != 1) return has_more();
  std::array<char, 4096> block;
  const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
  is_closed_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
  read_.assign(block.data(), std::max<ssize_t>(count, 0));
  taken_ = 0;
  return has_more();
}

std::optional<char> Keyboard::next_byte() {
  while (!end_.requested() && !is_closed_) {
    if (fill(milliseconds_between_checks)) return read_[taken_++];
  }
  return std::nullopt;
}

std::string Keyboard::next_key() {
  const std::optional<char> first = next_byte();
  if (!first) return {};
  std::string key(1, *first);
  // The rest of a key comes at once, so an Escape that nothing follows is that key itself.
  const auto take = [&] { return fill(milliseconds_between_checks) ? (key += read_[taken_++]).back() : '\0'; };
  for (int left = std::countl_one(static_cast<unsigned char>(*first)); left > 1; --left) take();
  if (*first != '\x1b') return key;
  if (const char second = take(); second == '[' || second == 'O') {
    for (char last = take(); last >= ' ' && last < '@';) last = take();
  }
  if (key == "\x1b[200~" || key == "\x1b[201~") is_pasting_ = key == "\x1b[200~";
  return key;
}

Keyboard::RawMode::RawMode() {
  ::tcgetattr(STDIN_FILENO, &usual_);
  termios raw = usual_;
  raw.c_iflag &= ~(ICRNL | IXON);
  raw.c_lflag &= ~(ECHO | ICANON | IEXTEN | ISIG);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
  write_to_screen("\x1b[?2004h");
}

Keyboard::RawMode::~RawMode() {
  write_to_screen("\x1b[?2004l");
  ::tcsetattr(STDIN_FILENO, TCSADRAIN, &usual_);
}

void write_to_screen(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

std::optional<std::size_t> screen_columns() {
  constexpr std::size_t usual = 80;
  winsize size{};
  if (::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return std::nullopt;
  return size.ws_col == 0 ? usual : size.ws_col;
}

}  // namespace galley
