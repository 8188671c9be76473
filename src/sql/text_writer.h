#pragma once

#include <span>
#include <string>
#include <string_view>

#include "sql/statements.h"

namespace galley::sql {

/// What the parts of the printer share. `write` takes any number of texts, nodes, and lists of nodes.
class TextWriter {
 public:
  explicit TextWriter(std::span<const Comment> comments = {}) : comments_(comments) {}

  void write(const auto&... parts) { (put(parts), ...); }
  /// The same, at the start of a new line.
  void line(const auto&... parts) {
    std::uint32_t offset = 0;
    ((offset = offset > 0 ? offset : offset_of(parts)), ...);
    start_line(offset);
    write(parts...);
  }

  /// Writes the comments that stood before `offset`, and then begins a new line.
  void start_line(std::uint32_t offset);
  /// Says whether there were any.
  bool put_comments_before(std::uint32_t offset);

  /// Lines that `body` starts are a step further in.
  void indented(const auto& body) {
    ++depth_;
    body();
    --depth_;
  }

  std::string text() && { return std::move(text_); }

 private:
  /// Where a part stood in the text that the comments are from, or 0.
  template <class Part>
  static std::uint32_t offset_of(const Part& part) {
    if constexpr (requires { part.span; }) {
      return part.span.begin;
    } else if constexpr (requires { part.value; }) {
      return offset_of(part.value);
    } else if constexpr (requires { typename Part::allocator_type; }) {
      return part.empty() ? 0 : offset_of(part.front());
    } else {
      return 0;
    }
  }

  /// Whether it is better written on several lines.
  bool is_long(const Expr& expr) const;

  void put(std::string_view text) { text_ += text; }
  template <class Node>
  void put(const std::vector<Node>& list) {
    for (const Node& node : list) write(&node == list.data() ? "" : ", ", node);
  }

  // In expression_printer.cpp.
  void put(const Name& name);
  void put_connective(const Expr& operation);
  void put(const TypeName& type);
  void put(const Expr& expr);
  void put(const SortItem& item);
  void put(const FrameBound& bound);
  void put(const WindowSpec& window);
  void put_interval(const Expr& interval);
  void put_operation(const Expr& operation);
  void put_call(const Expr& call);
  void put_case(const Expr& choice);
  void put_in_parentheses_if(bool needed, const Expr& expr);
  void put_path(const std::vector<Name>& names);

  // In printer.cpp.
  void put(const Query& query);
  /// In parentheses, on lines of its own.
  void put(const Box<Query>& query);
  void put(const Select& select);
  void put(const Values& values);
  void put(const SetOperation& operation);
  void put(const Grouping& grouping);
  void put(const NamedWindow& window);
  void put(const Relation& relation);
  void put(const TableName& table);
  void put(const Files& files);
  void put(const Derived& derived);
  void put(const TableCall& call);
  void put(const Join& join);
  void put(const LateralView& view);
  void put(const Pivot& pivot);
  void put(const Unpivot& unpivot);
  void put(const Unpivot::Set& set);
  void put(const Option& option);
  void put(const CreateView& view);
  void put(const DropView& drop);
  void put(const Describe& describe);
  void put(const Copy& copy);
  void put(const Explain& explain);
  void put_alias(const Name& alias, const std::vector<Name>& columns);
  /// Ends its last line.
  void put_with(const std::vector<CommonTable>& with);

  // In statement_printer.cpp.
  void put(const Insert& insert);
  void put(const Clause& clause);
  void put(const Command& command);
  void put_columns(const std::vector<TypeName>& columns);
  void put_column_type(const TypeName& type);

  /// In parentheses unless there is just one.
  template <class Node>
  void put_tuple(const std::vector<Node>& list) {
    write(list.size() == 1 ? "" : "(", list, list.size() == 1 ? "" : ")");
  }

  std::string text_;
  std::span<const Comment> comments_;  ///< Those that are still to be written.
  std::size_t depth_ = 0;
};

/// A string literal.
std::string quoted_string(std::string_view value);

}  // namespace galley::sql
