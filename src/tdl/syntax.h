#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/source.h"
#include "data/value.h"

namespace galley::sql {
struct Query;
}

// The syntax tree of a TDL script.
namespace galley::tdl {

/// A name or a string: its doubled quotes are undone, but its `{…}` are not expanded yet.
struct Text {
  std::string text;
  Span span;
};
using Name = Text;

enum class Operator : std::uint8_t {
  to_int,
  to_long,
  to_double,
  to_bool,
  to_string,
  to_raw,
  to_struct,
  hashcode,
  random,
  complement,  ///< `~`
  power,
  multiply,
  divide,
  remainder,
  add,
  subtract,
  concatenate,
  shift_left,
  shift_right,
  bit_and,
  bit_xor,
  bit_or,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  equal,              ///< `=`, FALSE on NULL
  not_equal,          ///< `!=`, FALSE on NULL
  equal_or_null,      ///< `==`
  not_equal_or_null,  ///< `<>`
  like,
  digest,
  in,
  not_in,
  is_null,
  is_not_null,
  between,
  not_between,
  logical_not,
  logical_and,
  logical_or,
  logical_xor,
  when,       ///< `?`
  otherwise,  ///< `:` and DEFAULT
  unknown,    ///< A run of symbols that means nothing. It is an error only if its statement is executed.
};

/// One step of a postfix program.
struct Piece {
  /// A number, TRUE, FALSE or NULL. In a `LiteralArray` also a String, which is not expanded yet.
  struct Literal {
    Value value;
  };
  struct String {
    std::string text;
  };
  struct Variable {
    std::string name;
  };
  /// An attribute, or the String of that name, as the context decides.
  struct BareName {
    std::string name;
  };
  /// `[]` is one of these.
  struct LiteralArray {
    std::vector<Value> items;
  };
  struct NameArray {
    std::vector<Name> names;
  };
  struct Range {
    Number first;
    Number last;
  };
  /// It follows its arguments, each of which is a postfix program that need not leave exactly one value.
  struct Call {
    std::string name;
    std::size_t argument_count = 0;
  };
  struct Operation {
    Operator op;
    std::string spelling;  ///< For messages.
    Number low{0};         ///< Of BETWEEN and NOT BETWEEN, which take one operand.
    Number high{0};
  };
  using Node = std::variant<Literal, String, Variable, BareName, LiteralArray, NameArray, Range, Call, Operation>;

  Node node;
  Span span;
};

struct Expression {
  /// In postfix order, and not checked to leave one value. `()` is no expression, so there is at least one.
  std::vector<Piece> pieces;
  /// The tokens as written, without blanks.
  std::string text;
  /// True of `a`, but not of `(a)`.
  bool is_lone_name = false;
  Span span;
};

enum class Level : std::uint8_t { value, point, polygon, track, segment };
enum class StreamType : std::uint8_t { plain_text, columnar, structured, point, polygon, track, any };

/// `@name = e`
struct Argument {
  Name name;
  Expression value;
};

/// An adapter, transform, operation or procedure, with its arguments.
struct Verb {
  Name name;
  std::vector<Argument> arguments;
};

struct AttributeList {
  Level level = Level::value;
  std::vector<Name> names;
  std::optional<Name> variable;  ///< In place of the names.
  Span span;
};

/// `name`, or `prefix *`.
struct StreamName {
  Name name;
  bool wildcard = false;
};

/// A stream that is read, or all those with a prefix.
struct Part {
  StreamName stream;
  std::optional<Expression> partitions;
};

struct Scope {
  enum class Kind : std::uint8_t {
    single,
    inner_join,
    left_join,
    right_join,
    outer_join,
    left_anti_join,
    right_anti_join,
    union_concat,
    union_xor,
    union_and,
  };

  Kind kind = Kind::single;
  /// A wildcard is always the only part, of a `single` or a union.
  std::vector<Part> parts;
  Span span;

  /// Whether this is `prefix *`, which stands for several scopes. A union of a wildcard is one.
  bool is_many() const { return kind == Kind::single && parts.front().stream.wildcard; }
};

struct Statement;
using Block = std::vector<Statement>;

struct Create {
  enum class Keying : std::uint8_t { hashcode, source, random };

  StreamName stream;
  Verb adapter;
  std::vector<AttributeList> attributes;
  Expression path;
  std::optional<Expression> partitions;
  Keying keying = Keying::hashcode;
};

/// `CREATE name AS query`.
struct CreateAs {
  Name name;
  std::shared_ptr<const sql::Query> query;
};

struct Copy {
  std::vector<Scope> sources;
  Verb adapter;
  std::vector<AttributeList> attributes;
  Expression path;
};

/// One step of an ALTER.
struct Change {
  struct Transform {
    std::optional<Verb> verb;  ///< None for a bare attribute list.
    std::vector<AttributeList> attributes;
  };
  struct Key {
    Expression key;
  };
  struct Partition {
    std::optional<Expression> count;
  };

  std::variant<Transform, Key, Partition> node;
  Span span;
};

struct Alter {
  Scope source;  ///< Without `into`, a `single` that chooses no partitions.
  std::vector<Change> changes;
  std::optional<StreamName> into;  ///< A wildcard just if the source `is_many`.
};

struct Item {
  Expression value;
  std::optional<Level> level;
  std::optional<Name> alias;
};

struct Where {
  std::optional<Level> level;
  Expression condition;
};

struct Limit {
  Expression amount;
  bool percent = false;
};

/// What SELECT and a subquery have in common.
struct Query {
  bool distinct = false;
  std::vector<Item> items;  ///< None for `*`.
  std::vector<Scope> from;
  std::optional<Where> where;
  std::optional<Limit> limit;
};

struct Select {
  Query query;
  std::vector<StreamName> into;  ///< Not checked to pair up with the FROM clauses.
};

/// `$variable = SELECT …`, which has one item and one scope, and no `prefix *` but in a union.
struct Subquery {
  Name variable;
  Query query;
};

struct Call {
  /// One INPUT clause. `roles` is empty, or has the operation's name for each of the scopes.
  struct Input {
    std::vector<Name> roles;
    std::vector<Scope> scopes;
    Span span;
  };
  struct Output {
    std::vector<Name> roles;
    std::vector<StreamName> streams;
    Span span;
  };

  Verb verb;
  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

struct Analyze {
  StreamName stream;
  std::optional<Expression> key;
  bool by_partition = false;
};

struct Options {
  std::vector<Argument> arguments;
};

struct Drop {
  enum class Kind : std::uint8_t { procedure, function, transform };

  Kind kind = Kind::procedure;
  std::vector<Name> names;
};

struct Parameter {
  Name name;
  std::optional<Text> comment;
  std::optional<Expression> default_value;
  std::optional<Text> default_comment;
};

/// What every definition has.
struct Definition {
  Name name;
  bool replace = false;
  std::vector<Parameter> parameters;
  std::optional<Text> comment;
  Block body;
};

/// Nothing, `@record`, or `@key, @record`.
struct Bindings {
  std::optional<Name> key;
  std::optional<Name> record;
};

struct DefineProcedure {
  Definition definition;
};

/// A body that is one expression is given as one `Return`.
struct DefineFunction {
  Definition definition;
  std::optional<Bindings> record;  ///< Present for a RECORD function.
};

struct DefineTransform {
  Definition definition;
  std::vector<StreamType> from;
  StreamType into = StreamType::any;
  std::vector<AttributeList> attributes;
};

struct Let {
  std::optional<Name> variable;  ///< None if the value is only evaluated.
  Expression value;
};

struct Raise {
  enum class Severity : std::uint8_t { info, warning, error };

  Severity severity = Severity::error;
  Expression message;
};

struct If {
  Expression condition;
  Block then_body;
  Block else_body;
};

struct Loop {
  Name variable;
  Expression elements;
  Block body;
  Block else_body;
};

/// Only in bodies: with a value in a function, and without in a transform.
struct Return {
  std::optional<Expression> value;
};

/// Only in a transform.
struct Fetch {
  Bindings bindings;
};

/// Only in a transform.
struct Yield {
  Expression key;
  Expression record;
};

struct Statement {
  /// The body of a function or transform holds only those from `Let` on.
  using Node =
      std::variant<Create, CreateAs, Copy, Alter, Select, Subquery, Call, Analyze, Options, Drop, DefineProcedure,
                   DefineFunction, DefineTransform, Let, Raise, If, Loop, Return, Fetch, Yield>;

  Node node;
  Span span;  ///< Without the `;`.
};

}  // namespace galley::tdl
