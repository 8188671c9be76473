#include "operations/storage.h"

#include "base/error.h"
#include "functions/operators.h"

namespace galley {

Stream load(std::string name, const InputAdapter& adapter, const SourceHandle& handle,
            std::shared_ptr<const Source> source, Keying keying) {
  const SourceMetadata& metadata = source->metadata();
  const Type integer{Kind::int32, false};
  Stream stream{.name = std::move(name),
                .type = adapter.type,
                .declared = metadata.declared,
                .partition = new_column("partition", integer),
                .attributes = std::vector<Stream::Attribute>(),
                .partitions = metadata.own_partitions.value_or(handle.partitions)};
  op::Scan scan{.source = std::move(source),
                .description = formatted("{} {}", adapter.name, handle.path),
                .partition = stream.partition,
                .partitions = handle.partitions,
                .source_hash = new_column("source", integer)};
  for (const Field& field : metadata.fields) {
    scan.fields.push_back({new_column(field.name, field.type), scan.fields.size()});
    stream.attributes->push_back({field.name, scan.fields.back().column});
  }
  stream.plan = make_node(scan, {}, defined_columns(scan));
  stream.key = stream.define("key", keying == Keying::source   ? reference(scan.source_hash)
                                    : keying == Keying::random ? call(kernels::random_integer(), {})
                                                               : stream.record_hash());
  stream.has_new_work = false;
  return stream;
}

Rel rows_to_write(Stream stream, const std::vector<std::string>& names) {
  std::vector<NamedExpr> values;
  if (stream.type == RecordType::plain_text) {
    values.push_back({"_value", stream.line()});
  } else {
    for (const std::string& name : names) values.push_back({name, stream.attribute(name)});
  }
  std::vector<Column> columns = stream.define(values);
  columns.push_back(stream.partition);
  return select(stream.plan, std::move(columns));
}

}  // namespace galley
