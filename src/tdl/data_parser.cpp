#include "tdl/data_parser.h"

#include "base/unicode.h"
#include "sql/parser.h"
#include "tdl/expression_parser.h"

namespace galley::tdl {
namespace {

using TokenKind = Token::Kind;

/// Where a scope stands, which decides where it ends.
struct ScopeRules {
  bool allows_many = false;
  Follower follower = Follower::none;
  /// In `INPUT a FROM JOIN x, y, b FROM z` the `b` is not a member of the join.
  bool among_roles = false;
};

Name read_stream(TokenReader& in) { return in.expect_name("a data set's name"); }

StreamName read_stream_or_prefix(TokenReader& in) { return {read_stream(in), in.accept("*")}; }

std::optional<Level> accept_level(TokenReader& in) {
  return in.accept_one<Level>({{"VALUE", Level::value},
                               {"POINT", Level::point},
                               {"POLYGON", Level::polygon},
                               {"TRACK", Level::track},
                               {"SEGMENT", Level::segment}});
}

std::optional<Expression> accept_clause(TokenReader& in, std::string_view word) {
  if (!in.accept(word)) return std::nullopt;
  return read_expression(in);
}

/// `keyword` is the one that counts as a name here.
Verb read_verb(TokenReader& in, std::string_view what, const std::string& keyword = "passthru") {
  Verb verb;
  if (in.at(TokenKind::keyword) && equal_ignoring_case(in.peek().text, keyword)) {
    in.take();
    verb.name = {keyword, in.span_from(in.position() - 1)};
  } else {
    verb.name = in.expect_name(what);
  }
  if (!in.accept("(") || in.accept(")")) return verb;
  verb.arguments = read_arguments(in);
  if (!in.accept(")")) in.fail("',' or ')'");
  return verb;
}

Verb read_adapter(TokenReader& in) { return read_verb(in, "an adapter's name", in.at("STRUCT") ? "json" : "passthru"); }

CreateAs read_create_as(TokenReader& in) {
  Name name = read_stream(in);
  in.expect("AS");
  in.take();
  const Span text = in.span_from(in.position() - 1);
  std::size_t offset = text.begin;
  return {std::move(name), std::make_shared<const sql::Query>(sql::parse_query(text.source, offset))};
}

AttributeList read_attribute_list(TokenReader& in) {
  const std::size_t first = in.position();
  in.accept("SET");
  const std::optional<Level> level = accept_level(in);
  if (!level) in.fail("VALUE, POINT, POLYGON, TRACK or SEGMENT");
  AttributeList list{.level = *level};
  in.accept("COLUMNS");
  in.expect("(");
  if (in.accept("$")) {
    list.variable = in.expect_name("a variable's name");
    in.expect(")");
  } else {
    list.names = in.comma_list([&] { return in.expect_name("an attribute's name"); });
    if (!in.accept(")")) in.fail("',' or ')'");
  }
  list.span = in.span_from(first);
  return list;
}

bool at_join_or_union(const TokenReader& in, std::size_t ahead) {
  return in.at_any({"INNER", "OUTER", "LEFT", "RIGHT", "JOIN", "UNION"}, ahead);
}

bool at_input_role(const TokenReader& in, std::size_t ahead) {
  return in.at(TokenKind::name, ahead) &&
         (in.at("FROM", ahead + 1) || in.at(TokenKind::name, ahead + 1) || at_join_or_union(in, ahead + 1));
}

Scope::Kind read_scope_kind(TokenReader& in) {
  using enum Scope::Kind;
  if (in.accept("UNION")) {
    return in.accept_one<Scope::Kind>({{"CONCAT", union_concat}, {"XOR", union_xor}, {"AND", union_and}})
        .value_or(union_concat);
  }
  if (!at_join_or_union(in, 0)) return single;
  Scope::Kind kind = inner_join;
  if (in.accept("LEFT")) {
    kind = in.accept("ANTI") ? left_anti_join : left_join;
  } else if (in.accept("RIGHT")) {
    kind = in.accept("ANTI") ? right_anti_join : right_join;
  } else if (in.accept("OUTER")) {
    kind = outer_join;
  } else {
    in.accept("INNER");
  }
  in.expect("JOIN");
  return kind;
}

Part read_part(TokenReader& in, bool allows_wildcard, Follower follower) {
  Part part{.stream = {read_stream(in), allows_wildcard && in.accept("*")}};
  // In ALTER, a PARTITION with no expression is the first change.
  const bool may_choose = follower != Follower::change || at_expression(in, follower, 1);
  if (may_choose && in.accept("PARTITION")) part.partitions = read_expression(in, follower);
  return part;
}

Scope read_scope(TokenReader& in, const ScopeRules& rules) {
  const std::size_t first = in.position();
  const bool is_union = in.at("UNION");
  Scope scope{.kind = read_scope_kind(in)};
  const bool is_single = scope.kind == Scope::Kind::single;
  scope.parts.push_back(read_part(in, is_union || (is_single && rules.allows_many), rules.follower));
  if (!is_single && !scope.parts.front().stream.wildcard) {
    if (!in.at(",")) in.fail("','", "JOIN and UNION take two or more data sets, with commas between");
    do {
      in.take();
      scope.parts.push_back(read_part(in, false, rules.follower));
    } while (in.at(",") && !at_join_or_union(in, 1) && !(rules.among_roles && at_input_role(in, 1)));
  }
  scope.span = in.span_from(first);
  return scope;
}

/// One `prefix *`, or a list of scopes.
std::vector<Scope> read_scopes(TokenReader& in, Follower follower) {
  std::vector<Scope> scopes;
  do {
    scopes.push_back(read_scope(in, {.allows_many = scopes.empty(), .follower = follower}));
  } while (!scopes.back().is_many() && in.accept(","));
  return scopes;
}

std::optional<Change> accept_change(TokenReader& in) {
  const std::size_t first = in.position();
  Change change;
  if (in.accept("KEY")) {
    change.node = Change::Key{read_expression(in, Follower::change)};
  } else if (in.accept("PARTITION")) {
    Change::Partition partition;
    if (at_expression(in, Follower::change)) partition.count = read_expression(in, Follower::change);
    change.node = std::move(partition);
  } else if (in.accept("TRANSFORM") || at_verb(in) || at_attributes(in)) {
    Change::Transform transform;
    if (!at_attributes(in)) transform.verb = read_verb(in, "a transform's name");
    transform.attributes = read_attribute_lists(in);
    change.node = std::move(transform);
  } else {
    return std::nullopt;
  }
  change.span = in.span_from(first);
  return change;
}

std::vector<Change> read_changes(TokenReader& in) {
  std::vector<Change> changes;
  while (std::optional<Change> change = accept_change(in)) changes.push_back(std::move(*change));
  return changes;
}

/// The PARTITION that was read as the end of the source is the first change after all.
void make_repartition(Alter& alter) {
  Part& last = alter.source.parts.back();
  const Span span = last.partitions->span;
  alter.changes.insert(alter.changes.begin(), {Change::Partition{std::exchange(last.partitions, {})}, span});
  alter.source.span.end = last.stream.name.span.end;
}

Item read_item(TokenReader& in) {
  Item item{.value = read_expression(in)};
  if (!in.accept("AS")) return item;
  // In `AS value FROM`, the message should be about a reserved word, not about FROM.
  if (!in.at_any({",", "FROM", "INTO"}, 1)) item.level = accept_level(in);
  item.alias = in.expect_name("a name for the item");
  return item;
}

void read_where_and_limit(TokenReader& in, Query& query) {
  if (in.accept("WHERE")) query.where = Where{accept_level(in), read_expression(in)};
  if (in.accept("LIMIT")) query.limit = Limit{read_expression(in, Follower::percent), in.accept("%")};
}

Call::Input read_input(TokenReader& in) {
  const std::size_t first = in.position() - 1;
  Call::Input input;
  if (at_input_role(in, 0)) {
    input.scopes = in.comma_list([&] {
      input.roles.push_back(in.expect_name("the name of an input"));
      in.accept("FROM");
      return read_scope(in, {.among_roles = true});
    });
  } else {
    in.accept("FROM");
    input.scopes = read_scopes(in, Follower::none);
  }
  input.span = in.span_from(first);
  return input;
}

Call::Output read_output(TokenReader& in) {
  const std::size_t first = in.position() - 1;
  Call::Output output;
  const bool named = in.at(TokenKind::name) && (in.at("INTO", 1) || in.at(TokenKind::name, 1));
  if (!named) in.accept("INTO");
  if (!named && in.at("*", 1)) {
    output.streams.push_back(read_stream_or_prefix(in));
  } else {
    output.streams = in.comma_list([&] {
      if (named) {
        output.roles.push_back(in.expect_name("the name of an output"));
        in.accept("INTO");
      }
      return StreamName{read_stream(in)};
    });
  }
  output.span = in.span_from(first);
  return output;
}

}  // namespace

std::vector<Argument> read_arguments(TokenReader& in) {
  return in.comma_list([&] {
    if (!in.accept("@")) in.fail("'@'", "an argument is written @name = value");
    Name name = in.expect_name("a parameter's name");
    in.expect("=");
    // The name of a mode, and the only reserved word that is one.
    if (in.at("COPY") && (in.at(",", 1) || in.at(")", 1))) {
      const std::size_t place = in.position();
      const std::string word(in.take().text);
      return Argument{std::move(name),
                      {{{Piece::String{word}, in.span_from(place)}}, word, false, in.span_from(place)}};
    }
    return Argument{std::move(name), read_expression(in)};
  });
}

std::vector<AttributeList> read_attribute_lists(TokenReader& in) {
  std::vector<AttributeList> lists;
  while (at_attributes(in)) lists.push_back(read_attribute_list(in));
  return lists;
}

Statement::Node read_create(TokenReader& in) {
  in.accept("DS");
  if (in.at(TokenKind::sql, 2)) return read_create_as(in);
  Create create{read_stream_or_prefix(in), read_adapter(in), read_attribute_lists(in)};
  in.expect("FROM");
  create.path = read_expression(in);
  create.partitions = accept_clause(in, "PARTITION");
  if (in.accept("BY")) {
    using enum Create::Keying;
    const auto keying = in.accept_one<Create::Keying>({{"HASHCODE", hashcode}, {"SOURCE", source}, {"RANDOM", random}});
    if (!keying) in.fail("HASHCODE, SOURCE or RANDOM");
    create.keying = *keying;
  }
  return create;
}

Copy read_copy(TokenReader& in) {
  in.accept("DS");
  Copy copy{read_scopes(in, Follower::adapter), read_adapter(in), read_attribute_lists(in)};
  in.expect("INTO");
  copy.path = read_expression(in);
  return copy;
}

Alter read_alter(TokenReader& in) {
  in.accept("DS");
  Alter alter{read_scope(in, {.allows_many = true, .follower = Follower::change}), read_changes(in)};
  if (alter.source.parts.back().partitions && (alter.changes.empty() || !in.at("INTO"))) make_repartition(alter);
  if (alter.changes.empty()) in.fail("a transform, an attribute list, KEY or PARTITION");
  if (in.accept("INTO")) {
    alter.into = StreamName{read_stream(in), alter.source.is_many()};
    if (alter.into->wildcard && !in.accept("*")) in.fail("'*'", "the data sets of `prefix *` go INTO `other *`");
  } else if (alter.source.kind != Scope::Kind::single) {
    in.fail("INTO", in.at(";") ? "the result of a JOIN or UNION needs a name" : "");
  }
  return alter;
}

Alter read_older_alter(TokenReader& in) {
  in.accept("DS");
  const std::size_t first = in.position();
  Alter alter;
  alter.source.parts.push_back({read_stream_or_prefix(in)});
  alter.source.span = in.span_from(first);
  if (!at_verb(in)) in.fail("a transform's name, or the FROM of a definition");
  alter.changes = read_changes(in);
  return alter;
}

Select read_select(TokenReader& in) {
  Select select;
  Query& query = select.query;
  query.distinct = in.accept("DISTINCT");
  // An operator may stand anywhere, so `* a b` is a product.
  if (in.at("*") && !at_expression(in, Follower::none, 1)) {
    in.take();
    if (in.at(",")) in.fail("FROM or INTO", "* stands alone; to add an item, list all the attributes");
  } else {
    query.items = in.comma_list([&] { return read_item(in); });
  }
  while (true) {
    if (in.accept("FROM")) {
      query.from.push_back(read_scope(in, {.allows_many = true}));
    } else if (in.accept("INTO")) {
      select.into.push_back(read_stream_or_prefix(in));
    } else {
      break;
    }
  }
  if (query.from.empty() && select.into.empty()) in.fail("FROM or INTO");
  read_where_and_limit(in, query);
  return select;
}

Query read_subquery(TokenReader& in) {
  Query query{.distinct = in.accept("DISTINCT")};
  query.items.push_back(read_item(in));
  if (!in.accept("FROM")) in.fail("FROM", in.at(",") ? "a SELECT that is assigned to a variable has one item" : "");
  query.from.push_back(read_scope(in, {}));
  read_where_and_limit(in, query);
  return query;
}

Call read_call(TokenReader& in) {
  Call call{.verb = read_verb(in, "the name of a procedure or an operation")};
  while (true) {
    if (in.accept("INPUT")) {
      call.inputs.push_back(read_input(in));
    } else if (in.accept("OUTPUT")) {
      call.outputs.push_back(read_output(in));
    } else {
      return call;
    }
  }
}

Analyze read_analyze(TokenReader& in) {
  in.accept("DS");
  return {read_stream_or_prefix(in), accept_clause(in, "KEY"), in.accept("PARTITION")};
}

}  // namespace galley::tdl
