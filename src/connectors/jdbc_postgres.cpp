#include "connectors/jdbc_postgres.h"

#include <algorithm>
#include <charconv>
#include <map>

#include "base/unicode.h"
#include "connectors/postgres_snapshot.h"
#include "data/recipes.h"

namespace galley {
namespace {

/// JDBC's parameters that libpq has too.
const std::map<std::string_view, std::string_view> libpq_names{{"user", "user"},
                                                               {"password", "password"},
                                                               {"options", "options"},
                                                               {"sslmode", "sslmode"},
                                                               {"sslcert", "sslcert"},
                                                               {"sslkey", "sslkey"},
                                                               {"sslrootcert", "sslrootcert"},
                                                               {"sslpassword", "sslpassword"},
                                                               {"sslNegotiation", "sslnegotiation"},
                                                               {"gssEncMode", "gssencmode"},
                                                               {"channelBinding", "channel_binding"},
                                                               {"ApplicationName", "application_name"},
                                                               {"connectTimeout", "connect_timeout"},
                                                               {"loginTimeout", "connect_timeout"}};

const std::map<std::string_view, std::string_view> server_types{{"any", "any"},
                                                                {"primary", "primary"},
                                                                {"master", "primary"},
                                                                {"secondary", "standby"},
                                                                {"slave", "standby"},
                                                                {"preferSecondary", "prefer-standby"},
                                                                {"preferSlave", "prefer-standby"}};

/// As Java does it, so a plus is a blank.
std::string url_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<unsigned char>(text[at] == '+' ? ' ' : text[at]);
    if (byte == '%') {
      const char* const digits = text.data() + at + 1;
      if (text.size() - at < 3 || std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) {
        throw Error(Code::script, "the URL has a % without two hexadecimal digits").hint("write %25 for a % itself");
      }
      at += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

std::string url_encoded(std::string_view text) {
  std::string code;
  for (const unsigned char byte : text) code += formatted("%{:02x}", byte);
  return code;
}

struct Login {
  std::unique_ptr<PostgresConnection> connect(std::function<void()> check) const {
    auto connection = std::make_unique<PostgresConnection>(address, std::move(check));
    connection->execute("SET DateStyle = ISO; SET TimeZone = UTC; SET extra_float_digits = 3; SET bytea_output = hex");
    if (is_read_only) connection->execute("SET default_transaction_read_only = on");
    if (search_path) connection->query("SELECT set_config('search_path', $1, false)", {search_path});
    return connection;
  }

  PostgresAddress address;
  std::optional<std::string> search_path;
  bool is_read_only = false;
};

std::unique_ptr<JdbcQuery> prepare_in_snapshot(const Login& login, const std::string& snapshot,
                                               const std::string& query, const std::function<void()>& check) {
  std::unique_ptr<PostgresConnection> connection = login.connect(check);
  // A task may run twice, so its query must change nothing.
  connection->execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  import_snapshot(*connection, snapshot);
  make_order_repeatable(*connection);
  return postgres_query(std::move(connection), query);
}

class PostgresDatabase final : public JdbcDatabase {
 public:
  PostgresDatabase(std::string_view url, const JdbcLogin& login) {
    if (!login.user.empty()) settings_["user"] = login.user;
    if (!login.password.empty()) settings_["password"] = login.password;
    for (const auto& [name, value] : take_parameters(url)) apply(name, url_decoded(value));
    if (wants_ssl_) settings_.try_emplace("sslmode", trusts_any_server_ ? "require" : "verify-full");

    std::string_view hosts;
    if (url.starts_with("//")) {
      hosts = url.substr(2, url.find('/', 2) - 2);
      url.remove_prefix(2 + hosts.size());
    }
    if (url.starts_with('/')) url.remove_prefix(1);
    // It would end a password that has a slash, which must not be shown as the name of the database.
    if (url.contains('@')) throw Error(Code::script, "the URL has a stray @").hint("write %40 for @, and %2F for /");
    std::string own =
        formatted("postgresql://{}/{}?", hosts.empty() ? "localhost" : hosts, url_encoded(url_decoded(url)));
    for (const auto& [name, value] : settings_) own += formatted("{}={}&", name, url_encoded(value));
    own.pop_back();
    login_.address = PostgresAddress(own);
    name_ = login_.address.name();
  }

  std::unique_ptr<JdbcQuery> prepare(const std::string& query, bool /*by_declared_types*/,
                                     std::function<void()> check) const override {
    return postgres_query(login_.connect(std::move(check)), query);
  }

  std::unique_ptr<JdbcInsert> insert_into(const JdbcTableName& table, std::size_t batch_rows,
                                          std::function<void()> check) const override {
    return postgres_insert(login_.connect(std::move(check)), table, batch_rows, text_type_);
  }

  std::optional<Shared> share(const std::string& query, const std::function<void()>& check) const override {
    std::unique_ptr<PostgresConnection> owner = login_.connect(check);
    PostgresConnection& connection = *owner;
    const std::optional<PostgresAddress> address = connection.settled(login_.address);
    if (!address) return std::nullopt;
    // To a snapshot from before a TRUNCATE a table is empty. Preparing locks the tables, and at this level the snapshot
    // is taken anew after that.
    connection.execute(
        "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; SET LOCAL idle_in_transaction_session_timeout = 0");
    const std::shared_ptr<const JdbcQuery> held = postgres_query(std::move(owner), query);
    const std::string snapshot = export_snapshot(connection);
    // It may outlast the job.
    connection.set_check([] {});
    Login login = login_;
    login.address = *address;
    return Shared{
        portable<std::unique_ptr<JdbcQuery>(const std::function<void()>&)>(prepare_in_snapshot, login, snapshot, query),
        held};
  }

 private:
  void apply(const std::string& name, const std::string& value) {
    const bool is_on = equal_ignoring_case(value, "true");
    if (libpq_names.contains(name)) {
      settings_[libpq_names.at(name)] = value;
    } else if (name == "targetServerType" && server_types.contains(value)) {
      settings_["target_session_attrs"] = server_types.at(value);
    } else if (name == "loadBalanceHosts") {
      settings_["load_balance_hosts"] = is_on ? "random" : "disable";
    } else if (name == "ssl") {
      wants_ssl_ = is_on || value.empty();
    } else if (name == "sslfactory" && value.ends_with(".NonValidatingFactory")) {
      trusts_any_server_ = true;
    } else if (name == "currentSchema") {
      login_.search_path = value;
    } else if (name == "readOnly") {
      login_.is_read_only = is_on;
    } else if (name == "stringtype") {
      text_type_ = equal_ignoring_case(value, "varchar") ? jdbc_oid::varchar : jdbc_oid::unspecified;
    } else {
      ignored_parameters_.push_back(name);
    }
  }

  /// By libpq's names.
  std::map<std::string_view, std::string> settings_;
  Login login_;
  std::uint32_t text_type_ = jdbc_oid::unspecified;
  bool wants_ssl_ = false;
  bool trusts_any_server_ = false;
};

}  // namespace

std::unique_ptr<const JdbcDatabase> postgres_database(std::string_view url, const JdbcLogin& login) {
  return std::make_unique<PostgresDatabase>(url, login);
}

}  // namespace galley
