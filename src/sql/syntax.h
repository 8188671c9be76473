#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/source.h"

/// SQL's syntax tree, for every dialect. It is a plain value: a copy is deep, and may be rewritten in place.
namespace galley::sql {

/// How deep a tree can be, so code may recurse over one. AND, OR, ||, lists and runs of one set operator are flat.
constexpr int max_nesting = 1000;

/// An optional part that is held apart, for types that contain themselves.
template <class T>
class Box {
 public:
  Box() = default;
  Box(T value) : held_(std::make_unique<T>(std::move(value))) {}
  Box(const Box& other) : held_(other ? std::make_unique<T>(*other) : nullptr) {}
  Box(Box&&) noexcept = default;
  Box& operator=(Box other) noexcept {
    held_.swap(other.held_);
    return *this;
  }
  ~Box() = default;

  explicit operator bool() const { return held_ != nullptr; }
  T& operator*() { return *held_; }
  const T& operator*() const { return *held_; }
  T* operator->() { return held_.get(); }
  const T* operator->() const { return held_.get(); }

 private:
  std::unique_ptr<T> held_;
};

/// An identifier, without its quotes and in the letter case that it was written in. One that is left out is empty.
struct Name {
  std::string text;
  Span span;
  bool quoted = false;

  explicit operator bool() const { return quoted || !text.empty(); }
};

/// A type as it was written. The parser does not know which names exist.
struct TypeName {
  /// In upper case: `INT`, `VARCHAR`, `DECIMAL`, `ARRAY`, `INTERVAL DAY`, `INTERVAL YEAR TO MONTH`.
  std::string name;
  std::vector<int> parameters;    ///< The 15 and 2 of `DECIMAL(15, 2)`.
  std::vector<TypeName> members;  ///< An ARRAY's element, a MAP's key and value, a STRUCT's fields.
  Name field;                     ///< For a field of a STRUCT or a column of a schema, its name.
  Span span;
  std::optional<std::string> comment;  ///< Of a field or a column.
};

struct Query;
struct CallClauses;

struct Expr {
  enum class Form : std::uint8_t {
    null,
    boolean,  ///< `text` is `true` or `false`.
    /// `text` as written but in upper case, with a minus sign and suffix if any: `-1`, `.5`, `1E3`, `2L`, `1.5BD`.
    number,
    string,  ///< `text` is the value: escapes are undone, and adjacent strings joined.
    binary,  ///< `X'..'`. `text` has the bytes.
    typed,   ///< `DATE '..'`, TIMESTAMP, TIMESTAMP_NTZ or TIMESTAMP_LTZ: `type` and `text`.
    /// `args` are strings, a value and a unit in turn. Units are singular and in upper case: YEAR, MONTH, WEEK, DAY,
    /// HOUR, MINUTE, SECOND, MILLISECOND, MICROSECOND, or a lone range such as `YEAR TO MONTH`. A value has its sign:
    /// `INTERVAL -'1-2' YEAR TO MONTH` is `-1-2`. `INTERVAL '3 days 1 hour'` is taken apart into 3, DAY, 1, HOUR.
    /// Impala's has one value, which is any expression, and knows NANOSECOND too.
    interval,
    parameter,  ///< `$text`.
    /// `a.b.c` in `names`: a column, with a table before it or fields after it. CURRENT_DATE, CURRENT_TIMESTAMP,
    /// CURRENT_USER and USER without parentheses are names too, since a column of that name comes first.
    name,
    star,       ///< `*`, or `t.*` with `names`. In a select list, or as an argument: `count(*)`.
    field,      ///< `args[0].text`, where the left side is no plain name.
    subscript,  ///< `args[0][args[1]]`.
    /// `text` is the operator, and `args` the operands. Every `NOT IN`, `IS NOT`, `NOT LIKE` ... is a NOT around it.
    ///
    /// | two or more | `AND` `OR` `||`                                                                          |
    /// | one         | `NOT` `-` `+` `~` `IS NULL` `IS TRUE` `IS FALSE` `IS UNKNOWN`                            |
    /// | two         | `=` `<>` `<` `<=` `>` `>=` `<=>` `IS DISTINCT FROM` `+` `-` `*` `/` `%` `DIV` `&` `|` `^` |
    /// |             | `RLIKE`, and `LIKE` `ILIKE` with the ESCAPE string as a third                            |
    /// | three       | `BETWEEN`                                                                                |
    /// | x and list  | `IN` `LIKE ANY` `LIKE ALL` `ILIKE ANY` `ILIKE ALL`                                       |
    ///
    /// `x NOT LIKE ANY (a, b)` means that one of them does not match, so it is `NOT (x LIKE ALL (a, b))`.
    /// Impala has `IREGEXP` too, and its `x!` is the call `factorial(x)`.
    operation,
    /// `text(args)`, with the name as written, and `clauses` if there are any. Special forms are the calls that they
    /// equal:
    ///
    /// | EXTRACT(year FROM d)                  | extract('year', d)                                 |
    /// | SUBSTRING(s FROM a FOR b)             | substring(s, a, b)                                 |
    /// | TRIM(BOTH, LEADING, TRAILING c FROM s) | btrim(s, c), ltrim(c, s), rtrim(c, s)              |
    /// | POSITION(a IN s)                      | position(a, s)                                     |
    /// | OVERLAY(s PLACING r FROM a FOR b)     | overlay(s, r, a, b)                                |
    /// | TIMESTAMPADD, DATEADD(day, n, t)      | timestampadd('DAY', n, t), and so timestampdiff    |
    call,
    cast,        ///< `args[0]` to `type`. `text` is `CAST` or `TRY_CAST`. `args[1]` is Impala's FORMAT.
    case_when,   ///< `args` are a condition and a result in turn, and then the ELSE if their number is odd.
    case_value,  ///< `CASE args[0] WHEN ...`: the rest of `args` as above, with values for conditions.
    row,         ///< `(a, b)`: two or more `args`.
    alias,     ///< `args[0] AS names[0]`. In a select list, a row, `struct(...)` and PIVOT. `AS (a, b)` has more names.
    lambda,    ///< `names -> args[0]`.
    subquery,  ///< `(query)` as a value.
    exists,    ///< `EXISTS (query)`.
    in_query,  ///< `args IN (query)`: several `args` for `(a, b) IN`.
  };

  Form form = Form::null;
  Span span;
  std::string text;
  std::vector<Expr> args;
  std::vector<Name> names;
  Box<TypeName> type;
  Box<Query> query;
  Box<CallClauses> clauses;
};

struct SortItem {
  Expr value;
  bool descending = false;
  std::optional<bool> nulls_first;  ///< Only if it was said.
};

struct FrameBound {
  enum class Form : std::uint8_t { unbounded_preceding, preceding, current_row, following, unbounded_following };
  Form form = Form::current_row;
  std::optional<Expr> offset;
};

struct Frame {
  bool rows = false;  ///< ROWS, else RANGE.
  FrameBound start;
  FrameBound end;
  Span span;
};

struct WindowSpec {
  Name base;  ///< `OVER w`. Then the other parts are empty.
  std::vector<Expr> partition_by;
  std::vector<SortItem> order_by;
  std::optional<Frame> frame;
  Span span;
};

/// What an aggregate or a window function may have beside its arguments.
struct CallClauses {
  bool distinct = false;
  std::optional<bool> ignore_nulls;  ///< False for RESPECT NULLS.
  std::vector<SortItem> within_group;
  std::optional<Expr> filter;
  std::optional<WindowSpec> over;
};

struct Relation;

/// A view, a data set or a name from WITH. More than one part only for `db.t`.
struct TableName {
  std::vector<Name> parts;
  Box<Expr> timestamp_as_of;
  Box<Expr> version_as_of;
  Box<Expr> sample_percent;
};

/// `FROM 'data/*.parquet'`, or ``parquet.`path` `` with `format` in lower case.
struct Files {
  std::string path;
  std::string format;
};

/// `(query)`, and `VALUES ...` in FROM.
struct Derived {
  Box<Query> query;
  bool lateral = false;
};

struct TableCall {
  Expr call;
  bool lateral = false;
};

struct Join {
  /// A comma is a cross join. The last two are Impala's.
  enum class Form : std::uint8_t { inner, cross, left, right, full, semi, anti, right_semi, right_anti };
  Form form = Form::inner;
  Box<Relation> left;
  Box<Relation> right;
  bool natural = false;
  std::optional<Expr> on;
  std::vector<Name> using_columns;
  /// Printed as a comma, which in Spark binds more loosely than a JOIN after it.
  bool comma = false;
  std::vector<Name> hints;  ///< Impala's: `JOIN [SHUFFLE] t`.
};

/// `input LATERAL VIEW [OUTER] call table [AS columns]`.
struct LateralView {
  Box<Relation> input;
  Expr call;
  bool outer = false;
  Name table;
  std::vector<Name> columns;
};

/// `input PIVOT (aggregates FOR columns IN (values))`. Aggregates and values may be aliases, and values rows.
struct Pivot {
  Box<Relation> input;
  std::vector<Expr> aggregates;
  std::vector<Expr> columns;
  std::vector<Expr> values;
};

/// `input UNPIVOT (value_columns FOR name_column IN (sets))`. Each set has a column for each value column.
struct Unpivot {
  struct Set {
    std::vector<Expr> columns;
    Name alias;
  };
  Box<Relation> input;
  bool include_nulls = false;
  std::vector<Name> value_columns;
  Name name_column;
  std::vector<Set> sets;
};

/// What FROM holds. A Join has an alias only in parentheses, and a LateralView or a Pivot has none.
struct Relation {
  std::variant<TableName, Files, Derived, TableCall, Join, LateralView, Pivot, Unpivot> form;
  Span span;
  Name alias;
  std::vector<Name> column_aliases;
};

/// An element of GROUP BY. `a, b WITH ROLLUP` is the one element ROLLUP(a, b), and so for CUBE.
struct Grouping {
  enum class Form : std::uint8_t {
    set,            ///< `keys`: one for a plain key, any number for `(a, b)` and `()` within the other forms.
    rollup,         ///< Of `parts`, each a set.
    cube,           ///< Of `parts`, each a set.
    grouping_sets,  ///< Of `parts`, in any form. `keys` are those of `GROUP BY keys GROUPING SETS (...)`.
  };
  Form form = Form::set;
  std::vector<Expr> keys;
  std::vector<Grouping> parts;
  Span span;
};

struct NamedWindow {
  Name name;
  WindowSpec spec;
};

/// `TABLE t` is `SELECT * FROM t`. In `GROUP BY ALL` and `ORDER BY ALL` the only key is the unquoted name ALL, since a
/// column of that name comes first. Ordinals are numbers.
struct Select {
  bool distinct = false;
  std::vector<Expr> items;
  Box<Relation> from;
  std::optional<Expr> where;
  std::vector<Grouping> group_by;
  std::optional<Expr> having;
  std::vector<NamedWindow> windows;
  std::vector<Expr> hints;  ///< Calls: `/*+ BROADCAST(t) */`.
};

struct Values {
  std::vector<std::vector<Expr>> rows;
  /// Of `VALUES ... AS t(a, b)` outside FROM. In FROM they are the Relation's.
  Name alias;
  std::vector<Name> column_aliases;
};

/// Two or more inputs, combined from left to right.
struct SetOperation {
  enum class Form : std::uint8_t { unite, intersect, except };
  Form form = Form::unite;
  bool all = false;
  std::vector<Query> inputs;
};

struct CommonTable {
  Name name;
  std::vector<Name> columns;
  Box<Query> query;
};

struct Query {
  std::vector<CommonTable> with;
  /// A query within a query only where both have clauses of their own: `(SELECT ... LIMIT 5) ORDER BY x`.
  std::variant<Select, Values, SetOperation, Box<Query>> body;
  std::vector<SortItem> order_by;
  /// `CLUSTER BY x` is `DISTRIBUTE BY x SORT BY x`.
  std::vector<Expr> distribute_by;
  std::vector<SortItem> sort_by;
  std::optional<Expr> limit;  ///< None for LIMIT ALL too.
  std::optional<Expr> offset;
  Span span;
};

/// The tree holds no comments. The printer puts them back by where they stood.
struct Comment {
  std::uint32_t offset = 0;
  std::string text;  ///< With its `--`, or its `/*` and `*/`.
  bool starts_line = false;
};

}  // namespace galley::sql
