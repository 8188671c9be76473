#include "cluster/messages.h"

#include "plan/body.h"
#include "plan/extension.h"
#include "spi/function_wire.h"

namespace galley {

template <>
struct Wire<std::shared_ptr<const Source>> {
  static void put(Encoder& out, const std::shared_ptr<const Source>& source) {
    require(source != nullptr, "a scan has no source");
    out.put(source->metadata());
  }
  static void fill(Decoder& in, std::shared_ptr<const Source>& source) {
    source = source_of_part(in.get<SourceMetadata>(), {});
  }
};

template <>
struct Wire<std::shared_ptr<const ExtensionNode>> {
  using Pointer = std::shared_ptr<const ExtensionNode>;

  static void put(Encoder& out, const Pointer& node) { out.put(node->recipe()); }
  static void fill(Decoder& in, Pointer& node) {
    const auto make = in.get<Portable<Pointer()>>();
    require(static_cast<bool>(make), "a plug-in's node came without its recipe");
    node = make();
  }
};

template <>
struct Wire<Settings> {
  /// The rest are for planning, or are each process's own.
  static void with_those_of_tasks(auto& settings, const auto& use) {
    use(settings.batch_rows, settings.optimize, settings.pushes_down, settings.always_spills, settings.jit,
        settings.seed);
  }
  static void put(Encoder& out, const Settings& settings) {
    with_those_of_tasks(settings, [&](const auto&... members) { out.put(members...); });
  }
  static void fill(Decoder& in, Settings& settings) {
    with_those_of_tasks(settings, [&](auto&... members) { in.fill(members...); });
  }
};

namespace {

class PartSource final : public Source {
 public:
  PartSource(SourceMetadata metadata, ScanPart part) : metadata_(std::move(metadata)), part_(std::move(part)) {}

  const SourceMetadata& metadata() const override { return metadata_; }
  std::unique_ptr<Scan> scan(const ScanRequest& request) const override { return part_.start(request); }

 private:
  SourceMetadata metadata_;
  ScanPart part_;
};

void add_nodes(const Node& node, std::vector<const Node*>& nodes) {
  nodes.push_back(&node);
  for (const Rel& input : node.inputs) add_nodes(*input, nodes);
}

}  // namespace

std::vector<const Node*> nodes_of(const Node& plan) {
  std::vector<const Node*> nodes;
  add_nodes(plan, nodes);
  return nodes;
}

std::string encoded_stage(const StageCode& stage, SharedObjects& shared) {
  Encoder out;
  out.put(stage);
  shared = out.shared();
  return out.finish();
}

StageCode decoded_stage(std::string_view bytes, const Host& host, SharedObjects& shared) {
  Decoder in(bytes, host);
  auto stage = in.get<StageCode>();
  shared = in.shared();
  return stage;
}

std::shared_ptr<const Source> source_of_part(SourceMetadata metadata, ScanPart part) {
  return std::make_shared<const PartSource>(std::move(metadata), std::move(part));
}

}  // namespace galley
