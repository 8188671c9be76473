#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "plan/expr.h"

namespace galley {

/// The expressions of several steps as one graph, in which equal expressions are one vertex and constants are folded.
/// A vertex comes after its arguments.
class ValueGraph {
 public:
  using Index = std::size_t;

  struct Vertex {
    enum class Role {
      expression,
      json_document,  ///< Its one argument, a text, is parsed for the paths that use it.
      json_path,      ///< Its one argument is a document, and `expr` is the path, a constant.
    };

    Role role = Role::expression;
    /// For a call, all but its arguments counts.
    ExprPtr expr;
    std::vector<Index> arguments;
    /// Whether it can fail and is computed only for some rows, inside a CASE or the like. It must stay in its place.
    bool is_guarded = false;
  };

  /// With `objects_are_changed`, a later step may change an array or a record, so two equal ones must not become one.
  explicit ValueGraph(bool objects_are_changed) : objects_are_changed_(objects_are_changed) {}

  /// `may_be_excused` says that a test further out decides whether the uses as numbers in it count.
  Index add(const ExprPtr& expr, bool is_guarded = false, bool may_be_excused = false);

  /// From now on, `column` stands for the vertex.
  void define(ColumnId column, Index vertex) { columns_[column] = vertex; }

  const Vertex& operator[](Index index) const { return vertices_[index]; }
  std::size_t size() const { return vertices_.size(); }

 private:
  Index add_constant(const ExprPtr& expr);
  Index add_call(const ExprPtr& expr, std::vector<Index> arguments);
  Index add_number_use(const ExprPtr& use, Index value, bool may_be_excused);
  bool is_constant(Index index) const;
  /// The vertex that is equal to this one, which is added if there is none.
  Index intern(const void* what, Vertex vertex, Index detail = 0);
  Index append(Vertex vertex);

  bool objects_are_changed_;
  std::vector<Vertex> vertices_;
  std::unordered_map<ColumnId, Index> columns_;
  std::map<std::tuple<Kind, SqlType, std::string>, Index> constants_;
  std::map<std::tuple<const void*, std::vector<Index>, Index>, Index> calls_;
};

}  // namespace galley
