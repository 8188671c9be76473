#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "data/batch.h"

namespace parquet::schema {
class Node;
}

// Parquet stores a group, a list or a map as a column for each of its leaves. This puts the values together again.
namespace galley {

/// A cursor over the entries of one stored column. An entry is a definition level, which says how much of the way to
/// the value is there, a repetition level, which says which list goes on, and the value if all of the way is there.
class ParquetLeaf {
 public:
  virtual ~ParquetLeaf() = default;

  int definition() {
    require_entry();
    return definitions_[entry_];
  }

  bool repeats_at(int level) { return (entry_ < entries_ || refill()) && repetitions_[entry_] == level; }

  /// Moves past an entry, which must have a value or must have none.
  void pass(bool with_value);

  /// Moves past an entry, and gives its value, which owns its text.
  virtual Value take() = 0;

 protected:
  static constexpr std::size_t run_length = default_batch_rows;

  explicit ParquetLeaf(int defined) : defined_(defined) {}

  /// Decodes the next run of entries. False at the end.
  virtual bool refill() = 0;
  void require_entry();

  std::array<std::int16_t, run_length> definitions_{};
  std::array<std::int16_t, run_length> repetitions_{};
  std::size_t entry_ = 0;
  std::size_t entries_ = 0;
  const int defined_;
};

/// A node of a file's schema, with what it stands for.
struct ParquetShape {
  /// A wrapper stands for its only field.
  enum class Form { scalar, object, wrapper, map };

  const parquet::schema::Node* node = nullptr;
  std::string name;
  Form form = Form::scalar;
  bool repeated = false;
  int depth = 0;
  int definition = 0;
  int repetition = 0;
  /// Counted from the first leaf of the top-level field.
  std::size_t first_leaf = 0;
  std::size_t end_leaf = 0;
  std::vector<ParquetShape> fields;
};

/// Of a top-level field. Without `unwraps_items`, the middle of a list's three levels is an object around each item.
ParquetShape shape_of(const parquet::schema::Node& field, bool unwraps_items);

class ParquetAssembler {
 public:
  /// What objects and maps become: TDL's Maps, or the arrays that SQL holds them in.
  enum class Groups { records, arrays };
  using OpenLeaf = std::function<std::unique_ptr<ParquetLeaf>(const ParquetShape&)>;

  ParquetAssembler(ParquetShape root, Groups groups, const OpenLeaf& open_leaf);

  Value next() { return next_field(root_); }

 private:
  void open_leaves(const ParquetShape& shape, const OpenLeaf& open_leaf);
  void for_each_occurrence(const ParquetShape& shape, auto action);
  Value next_field(const ParquetShape& shape);
  Value next_value(const ParquetShape& shape);

  ParquetShape root_;
  Groups groups_;
  std::vector<std::unique_ptr<ParquetLeaf>> leaves_;
};

}  // namespace galley
