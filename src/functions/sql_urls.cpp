#include <charconv>
#include <ranges>

#include "functions/java_string.h"
#include "functions/sql_characters.h"
#include "functions/sql_library.h"
#include "functions/sql_signatures.h"

namespace galley {
namespace {

using enum SqlType::Id;
using Text = std::string_view;
using MaybeText = std::optional<Text>;

/// Whether each character is a letter, a digit or one of `others`.
bool is_made_of(Text text, Text others) {
  return std::ranges::all_of(text, [&](char c) { return is_ascii_letter(c) || is_digit(c) || others.contains(c); });
}

/// The byte of the `%` at `offset` and its two digits.
std::optional<char> escaped_byte(Text text, std::size_t offset) {
  if (offset + 3 > text.size()) return std::nullopt;
  const char* const digits = text.data() + offset + 1;
  unsigned char byte = 0;
  return std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2 ? std::optional<char>(byte) : std::nullopt;
}

Text url_encoded(Text text, TextArena& arena) {
  constexpr Text digits = "0123456789ABCDEF";
  const auto needs_escape = [](char c) { return !is_made_of({&c, 1}, " .-*_"); };
  const std::size_t size = text.size() + 2 * std::ranges::count_if(text, needs_escape);
  check_text_size(size);
  char* out = arena.begin(size);
  for (const char c : text) {
    if (needs_escape(c)) {
      out = std::ranges::copy(std::array{'%', digits[c >> 4 & 0xF], digits[c & 0xF]}, out).out;
    } else {
      *out++ = c == ' ' ? '+' : c;
    }
  }
  return arena.finish(out);
}

std::string url_decoded(Text text) {
  std::string bytes;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      bytes += text[i] == '+' ? ' ' : text[i];
    } else if (const auto byte = escaped_byte(text, i)) {
      bytes += *byte;
      i += 2;
    } else {
      throw Error(Code::data, "cannot decode {}: two hexadecimal digits must follow each %", shown(text));
    }
  }
  std::string decoded = from_utf8_lossy(bytes);
  check_text_size(decoded.size());
  return decoded;
}

/// Cuts the text at the first `mark`, and gives what came after it.
MaybeText cut_from(Text& text, char mark) {
  const std::size_t at = text.find(mark);
  if (at == Text::npos) return std::nullopt;
  return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

bool is_ipv4_address(Text text) {
  const auto is_byte = [](auto range) {
    const Text digits(range);
    unsigned char byte = 0;
    const char* const end = digits.data() + digits.size();
    return std::from_chars(digits.data(), end, byte) == std::from_chars_result{end, {}};
  };
  return std::ranges::count(text, '.') == 3 && std::ranges::all_of(std::views::split(text, '.'), is_byte);
}

bool is_host_name(Text text) {
  if (text.ends_with('.')) text.remove_suffix(1);
  const auto is_label = [](auto range) {
    const Text label(range);
    return !label.empty() && is_made_of(label, "-") && !label.starts_with('-') && !label.ends_with('-');
  };
  return !text.empty() && std::ranges::all_of(std::views::split(text, '.'), is_label) &&
         (!text.contains('.') || is_ascii_letter(text[text.rfind('.') + 1]));
}

/// The parts of a URI by RFC 2396, as Java has them: still escaped.
class Url {
 public:
  explicit Url(Text text) : text_(text) {
    check_characters();
    fragment_ = cut_from(text, '#');
    refuse_if(fragment_ && fragment_->contains('#'), "it has a second #");
    if (const std::size_t end = text.find_first_of(":/?"); end != Text::npos && text[end] == ':') {
      scheme_ = text.substr(0, end);
      refuse_if(!is_ascii_letter(text[0]) || !is_made_of(*scheme_, "+-."), "its scheme is malformed");
      text.remove_prefix(end + 1);
      refuse_if(text.empty(), "nothing follows its scheme");
      if (!text.starts_with('/')) return;
    }
    const Text file = text.starts_with("//") ? after_authority(text.substr(2)) : text;
    Text path = file;
    query_ = cut_from(path, '?');
    refuse_if(path.contains('[') || path.contains(']'), "its path has a bracket");
    file_ = file;
    path_ = path;
  }

  MaybeText part(Text name) const {
    if (name == "HOST") return host_;
    if (name == "PATH") return path_;
    if (name == "QUERY") return query_;
    if (name == "REF") return fragment_;
    if (name == "PROTOCOL") return scheme_;
    if (name == "FILE") return file_;
    if (name == "AUTHORITY") return authority_;
    return name == "USERINFO" ? user_ : std::nullopt;
  }

  MaybeText parameter(Text key) const {
    for (const auto range : std::views::split(query_.value_or(""), '&')) {
      const Text pair(range);
      if (pair.starts_with(key) && pair.substr(key.size()).starts_with('=')) return pair.substr(key.size() + 1);
    }
    return std::nullopt;
  }

 private:
  void refuse_if(bool malformed, Text cause) const {
    if (malformed) throw Error(Code::data, "{} is not a URL: {}", shown(text_), cause);
  }

  void check_characters() const {
    for (std::size_t i = 0; i < text_.size(); ++i) {
      const Text c = text_.substr(i, 1);
      refuse_if(is_ascii(c) && !is_made_of(c, "-_.!~*'();/?:@&=+$,[]%#"), "it has a character that must be escaped");
      refuse_if(c == "%" && !escaped_byte(text_, i), "two hexadecimal digits must follow each %");
    }
  }

  Text after_authority(Text text) {
    refuse_if(text.empty() && !fragment_, "nothing follows its //");
    const Text authority = text.substr(0, text.find_first_of("/?"));
    if (!authority.empty()) authority_ = authority;
    read_server(authority);
    refuse_if(!host_ && (authority.contains('[') || authority.contains(']')), "its IPv6 address is malformed");
    return text.substr(authority.size());
  }

  /// An authority of any other form than `user@host:port` has neither a user nor a host.
  void read_server(Text authority) {
    const MaybeText after_user = cut_from(authority, '@');
    const Text server = after_user.value_or(authority);
    const bool is_ipv6 = server.starts_with('[') && server.contains(']');
    const Text host = server.substr(0, is_ipv6 ? server.find(']') + 1 : server.find(':'));
    const Text port = server.substr(host.size());
    if (!port.empty() && (port[0] != ':' || !std::ranges::all_of(port.substr(1), is_digit))) return;
    if (is_ipv6 ? !host.contains(':') : !is_ipv4_address(host) && !is_host_name(host)) return;
    host_ = host;
    if (after_user) user_ = authority;
  }

  Text text_;
  MaybeText scheme_;
  MaybeText authority_;
  MaybeText user_;
  MaybeText host_;
  MaybeText file_;
  MaybeText path_;
  MaybeText query_;
  MaybeText fragment_;
};

}  // namespace

void add_sql_urls(Registry& registry) {
  registry.add(
      {{"url_encode"},
       "url_encode(text): the text as a web form sends it, with + for a space and %XX for other bytes.",
       {"url_encode('a b&c')", "a+b%26c"},
       one_of({signature({string}, string, [](Text text, TextArena& arena) { return url_encoded(text, arena); })})});
  registry.add({{"url_decode"},
                "url_decode(text): the reverse of url_encode.",
                {"url_decode('a+b%26c')", "a b&c"},
                one_of({signature({string}, string, [](Text text) { return url_decoded(text); }, Effect::may_fail)})});
  const auto part = [](Text url, Text name) { return Url(url).part(name); };
  const auto parameter = [](Text url, Text name, Text key) {
    return name == "QUERY" ? Url(url).parameter(key) : std::nullopt;
  };
  registry.add(
      {{"parse_url"},
       "parse_url(url, part[, key]): the PROTOCOL, AUTHORITY, USERINFO, HOST, FILE, PATH, QUERY or REF, or the "
       "value of a key in the QUERY. NULL if there is none.",
       {"parse_url('https://example.org/a?k=1', 'QUERY', 'k')", "1"},
       one_of({signature({string, string}, string, part, Effect::may_fail),
               signature({string, string, string}, string, parameter, Effect::may_fail)})});
}

}  // namespace galley
