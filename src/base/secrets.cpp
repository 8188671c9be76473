#include "base/secrets.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/unicode.h"

namespace galley {
namespace {

constexpr std::string_view blanks = " \t\r\n";
constexpr std::array<std::string_view, 5> secret_names{"password", "pwd", "secret_key", "access_key", "session_token"};

bool is_quote(char c) { return c == '\'' || c == '"'; }

/// What is inside the brackets or quotes that `text` starts with. A closing sign counts only if it is not doubled.
std::string_view enclosed(std::string_view text) {
  const char closing = text[0] == '{' ? '}' : text[0];
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    if (text[end] == closing && !text.substr(end + 1).starts_with(closing)) break;
    // In TDL a backslash escapes nothing, and then more is hidden than need be.
    if (text[end] == closing || text[end] == '\\') ++end;
  }
  return text.substr(1, end - 1);
}

/// `rest` follows the name of a secret.
std::string_view value_after_name(std::string_view rest, bool is_name_quoted) {
  if (is_name_quoted) rest.remove_prefix(1);
  const std::size_t start = rest.find_first_not_of("=: \t\r\n");
  if (start == 0 || start == npos) return {};
  const std::string_view value = rest.substr(start);
  const bool is_setting = start == 1 && rest[0] == '=';
  // Within a string of a script, the quotes of a connection string are doubled.
  if (is_setting && value.starts_with("''") && value.size() > 2 && !std::string_view(",) ;").contains(value[2]))
    return value.substr(2, value.find("''", 2) - 2);
  if (is_quote(value[0]) || (is_setting && value[0] == '{')) return enclosed(value);
  return is_setting && value[0] != '$' ? value.substr(0, value.find_first_of("&;'\" \t\r\n")) : "";
}

/// `rest` follows `://`. A password that is not escaped as it should be is hidden too.
std::string_view password_of_url(std::string_view rest) {
  rest = rest.substr(0, rest.find("://"));
  rest = rest.substr(0, std::min(rest.find_first_of("\r\n"), rest.find("',")));
  const std::string_view word = rest.substr(0, rest.find_first_of(blanks));
  const std::size_t colon = word.find_first_of(":/'\"");
  if (colon == npos || word[colon] != ':') return {};
  // Unless a port follows the colon, a blank may be part of the password.
  const bool has_port = colon + 1 < word.size() && is_digit(word[colon + 1]);
  const std::size_t sign = word.contains('@') || has_port ? word.rfind('@') : rest.find('@');
  return sign == npos || sign < colon ? "" : rest.substr(colon + 1, sign - colon - 1);
}

/// `rest` follows `jdbc:oracle:thin:`, as in `user/password@host`.
std::string_view password_of_oracle_url(std::string_view rest) {
  rest = rest.substr(0, rest.find_first_of("@' \t\r\n"));
  return rest.contains('/') ? rest.substr(rest.find('/') + 1) : "";
}

std::string_view secret_from(std::string_view text, std::size_t at) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("://")) return password_of_url(rest.substr(3));
  if (constexpr std::string_view oracle = "jdbc:oracle:thin:"; rest.starts_with(oracle)) {
    return password_of_oracle_url(rest.substr(oracle.size()));
  }
  for (const std::string_view name : secret_names) {
    if (!equal_ignoring_case(rest.substr(0, name.size()), name)) continue;
    const std::string_view after = rest.substr(name.size());
    const char before = at > 0 ? text[at - 1] : ' ';
    return value_after_name(after, (is_quote(before) || before == '`') && after.starts_with(before));
  }
  return {};
}

/// Those that are introduced before `end`, in their order.
std::vector<std::string_view> secrets_in(std::string_view text, std::size_t end) {
  std::vector<std::string_view> secrets;
  for (std::size_t at = 0; at < end; ++at) {
    const std::string_view secret = secret_from(text, at);
    if (secret.empty()) continue;
    secrets.push_back(secret);
    at = secret.end() - text.begin() - 1;
  }
  return secrets;
}

}  // namespace

std::string without_secrets(std::string_view text) {
  std::string safe;
  const char* done = text.begin();
  for (const std::string_view secret : secrets_in(text, text.size())) {
    safe.append(done, secret.begin()).append("***");
    done = secret.end();
  }
  return safe.append(done, text.end());
}

std::string with_secrets_starred(std::string_view text, std::string_view part) {
  const std::vector<std::string_view> secrets = secrets_in(text, part.end() - text.begin());
  std::string safe;
  auto secret = secrets.begin();
  for (const char& c : part) {
    secret = std::find_if(secret, secrets.end(), [&](std::string_view next) { return &c < next.end(); });
    if (secret == secrets.end() || &c < secret->begin() || c == '\t') {
      safe += c;
    } else if (!is_continuation(c)) {
      safe += '*';
    }
  }
  return safe;
}

}  // namespace galley
