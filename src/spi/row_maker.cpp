#include "spi/row_maker.h"

#include "base/error.h"

namespace galley {
namespace {

/// Gathers rows, and passes them on in batches.
class RowBuffer {
 public:
  RowBuffer(std::span<const Field> fields, std::size_t most_rows, const TableFunction::Emit& emit)
      : fields_(fields), most_rows_(most_rows), emit_(emit), columns_(fields.size()) {}

  void add(std::uint32_t source, std::span<const Value> row) {
    for (std::size_t place = 0; place < row.size(); ++place) columns_[place].push_back(row[place]);
    sources_.push_back(source);
    if (sources_.size() == most_rows_) flush();
  }

  void flush() {
    if (sources_.empty()) return;
    std::vector<Vector> vectors;
    vectors.reserve(columns_.size());
    for (std::size_t place = 0; place < columns_.size(); ++place) {
      vectors.push_back(vector_of(fields_[place].type.kind, columns_[place]));
      columns_[place].clear();
    }
    is_emitting = true;
    emit_(std::move(vectors), sources_);
    is_emitting = false;
    sources_.clear();
  }

  /// An error that comes meanwhile is about the rows of a later step.
  bool is_emitting = false;

 private:
  std::span<const Field> fields_;
  std::size_t most_rows_;
  const TableFunction::Emit& emit_;
  std::vector<std::vector<Value>> columns_;
  std::vector<std::uint32_t> sources_;
};

}  // namespace

TableFunctionPtr row_maker(std::string name, std::vector<Field> columns,
                           std::function<void(std::span<const Value>, const AddRow&)> code, double usual_rows) {
  TableFunction function{.name = std::move(name), .columns = std::move(columns), .usual_rows = usual_rows};
  function.run = [fields = function.columns, code = std::move(code)](std::span<const Vector> arguments,
                                                                     std::size_t rows, std::size_t most_rows,
                                                                     const TableFunction::Emit& emit) {
    RowBuffer buffer(fields, most_rows, emit);
    std::vector<Value> given(arguments.size());
    std::uint32_t source = 0;
    const AddRow add = [&](std::span<const Value> row) { buffer.add(source, row); };
    try {
      for (; source < rows; ++source) {
        for (std::size_t place = 0; place < given.size(); ++place) given[place] = arguments[place].borrow(source);
        code(given, add);
      }
    } catch (Error& error) {
      if (!buffer.is_emitting) error.on_row(source);
      throw;
    }
    buffer.flush();
  };
  return std::make_shared<const TableFunction>(std::move(function));
}

}  // namespace galley
