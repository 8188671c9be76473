#include "connectors/jdbc_driver.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/unicode.h"

namespace galley {
namespace {

/// Only a word may be shown of a URL that is not understood.
bool is_word(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_sql_name_character); }

}  // namespace

void JdbcDatabase::warn_of_ignored_parameters(Console& console) const {
  for (const std::string& parameter : ignored_parameters_) {
    console.warn(formatted("{}: {} of the URL is ignored", name_,
                           is_word(parameter) ? "the parameter " + parameter : "a parameter"));
  }
}

std::vector<JdbcDatabase::Parameter> JdbcDatabase::take_parameters(std::string_view& url) {
  const std::size_t mark = url.find('?');
  if (mark == std::string_view::npos) return {};
  std::vector<Parameter> parameters;
  for (const auto& piece : url.substr(mark + 1) | std::views::split('&')) {
    const std::string_view item(piece);
    if (const std::size_t sign = item.find('='); sign != std::string_view::npos) {
      parameters.emplace_back(std::string(item.substr(0, sign)), std::string(item.substr(sign + 1)));
    } else if (item == "ssl") {
      parameters.emplace_back("ssl", "true");
    } else if (!item.empty()) {
      throw Error(Code::script, "a parameter of the URL has no =").hint("write %26 for an & in a value");
    }
  }
  url = url.substr(0, mark);
  return parameters;
}

std::vector<OptionSpec> jdbc_options(OptionSpec own) {
  return {{.name = "url",
           .doc = "The database: `jdbc:postgresql://host:port/database`, `jdbc:sqlite:FILE`, or `jdbc:odbc:` and a DSN "
                  "or a connection string.",
           .mandatory = true,
           .secret = true},
          {.name = "driver", .doc = "The name of a Java class. It has no effect, as the URL chooses the driver."},
          {.name = "user", .doc = "Who logs in, unless the URL says so."},
          {.name = "password", .doc = "The user's password, unless the URL has one.", .secret = true},
          std::move(own)};
}

std::unique_ptr<const JdbcDatabase> jdbc_database(const Options& options) {
  options.required("url");
  const std::string url = options.text("url");
  const auto text_or_empty = [&](std::string_view name) { return options.has(name) ? options.text(name) : ""; };
  const JdbcLogin login{text_or_empty("user"), text_or_empty("password")};

  constexpr std::string_view scheme = "jdbc:";
  const std::size_t colon = url.find(':', scheme.size());
  const std::string kind =
      url.starts_with(scheme) && colon != std::string::npos ? url.substr(scheme.size(), colon - scheme.size()) : "";
  if (!is_word(kind) || url.contains('\0')) {
    throw Error(Code::script, "the url of jdbcColumnar is no JDBC URL")
        .hint("write jdbc:postgresql://host:port/database, jdbc:sqlite:FILE or jdbc:odbc:DSN");
  }
  const std::string_view rest = std::string_view(url).substr(colon + 1);
  if (kind == "postgresql") return postgres_database(rest, login);
  if (kind == "sqlite") return sqlite_database(rest);
  if (kind == "odbc") return odbc_database(rest, login);
  throw Error(Code::script, "there is no driver for jdbc:{}: URLs, only for PostgreSQL, SQLite and ODBC", kind)
      .hint("install the database's ODBC driver, and write jdbc:odbc:DSN or jdbc:odbc:Driver=NAME;Server=HOST;...");
}

bool is_sql_name_character(char c) {
  return is_ascii_letter(c) || is_digit(c) || c == '_' || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

void spell_as_java_timestamp(std::string& text) {
  if (!text.contains(':') || !is_digit(text.back())) return;
  if (text.contains('.')) {
    text.erase(text.find_last_not_of('0') + 1);
  } else {
    text += '.';
  }
  if (text.ends_with('.')) text += '0';
}

}  // namespace galley
