#include "formats/json.h"

#include <simdjson.h>

#include <algorithm>

#include "base/error.h"
#include "formats/unusual_json.h"

namespace galley {

namespace dom = simdjson::dom;
using Pick = Path::Step::Pick;

/// simdjson, kept to what it reads exactly as `parse_unusual_json` does.
class FastParser {
 public:
  FastParser() {
    if (parser_.allocate(first_capacity, most_depth)) throw std::bad_alloc();
  }

  /// False if it declines the text. The root lasts until the next call.
  bool parse(std::string_view text, dom::element& root) {
    return !text.empty() && !parser_.parse(text.data(), text.size()).get(root);
  }

 private:
  static constexpr std::size_t first_capacity = 4 << 10;
  /// The parser keeps buffers of over ten times the longest text that it has taken.
  static constexpr std::size_t most_capacity = 4 << 20;
  static constexpr std::size_t most_depth = max_value_depth / 2;

  dom::parser parser_{most_capacity};
};

namespace {

Value value_of(dom::element element);

Record members_of(dom::object object) {
  Record members;
  members.reserve(object.size());
  for (const auto [name, member] : object) members.put(name, value_of(member));
  return members;
}

Value value_of(dom::element element) {
  switch (element.type()) {
    case dom::element_type::OBJECT:
      return Value::record(Value::Tag::map, members_of(element.get_object().value_unsafe()));
    case dom::element_type::ARRAY: {
      const dom::array array = element.get_array().value_unsafe();
      std::vector<Value> items;
      items.reserve(array.size());
      for (const dom::element item : array) items.push_back(value_of(item));
      return Value::array(std::move(items));
    }
    case dom::element_type::STRING:
      return Value(element.get_string().value_unsafe());
    case dom::element_type::INT64:
      return Value(Number::whole(element.get_int64().value_unsafe()));
    case dom::element_type::UINT64:
      return Value(std::to_string(element.get_uint64().value_unsafe()));
    case dom::element_type::DOUBLE:
      return Value(element.get_double().value_unsafe());
    case dom::element_type::BOOL:
      return Value(element.get_bool().value_unsafe());
    default:
      return {};
  }
}

Value as_structured(Value document) {
  Record members;
  if (document.has_members()) {
    members = std::move(document.members());
  } else {
    members.put("", std::move(document));
  }
  return Value::record(Value::Tag::structured, std::move(members));
}

}  // namespace

Value parse_structured(std::string_view text) {
  thread_local FastParser parser;
  dom::element root;
  if (!parser.parse(text, root)) return as_structured(parse_unusual_json(text));
  if (!root.is_object()) return as_structured(value_of(root));
  return Value::record(Value::Tag::structured, members_of(root.get_object().value_unsafe()));
}

/// The paths as a tree in which common beginnings are shared, so that each object is searched once.
class JsonPaths::Walker {
 public:
  explicit Walker(std::span<const Path> paths) : paths_(paths.begin(), paths.end()) {
    for (std::size_t path = 0; path < paths_.size(); ++path) {
      Node* node = &root_;
      for (const Path::Step& step : paths_[path].steps()) node = &node->after(step);
      node->ending.push_back(path);
    }
  }

  std::vector<Vector> read(const Vector& texts) {
    outputs_.clear();
    for (std::size_t path = 0; path < paths_.size(); ++path) outputs_.emplace_back(texts.size());
    try {
      for (row_ = 0; row_ < texts.size(); ++row_) read_row(texts.cells<std::string_view>()[row_]);
    } catch (Error& error) {
      error.on_row(row_);
      throw;
    }
    std::vector<Vector> vectors;
    vectors.reserve(outputs_.size());
    for (auto& output : outputs_) vectors.push_back(output.finish());
    return vectors;
  }

 private:
  struct Node;

  /// The steps from one node that have the same name.
  struct Branch {
    std::string_view name;
    std::vector<Node> nodes;
    /// The member of that name in the object that is being walked.
    std::optional<dom::element> member;
  };

  struct Node {
    const Path::Step* step = nullptr;
    std::vector<std::size_t> ending;
    /// By name.
    std::vector<Branch> branches;

    Node& after(const Path::Step& next) {
      auto branch = std::ranges::lower_bound(branches, std::string_view(next.name), {}, &Branch::name);
      if (branch == branches.end() || branch->name != next.name) branch = branches.insert(branch, {next.name});
      const auto known = std::ranges::find_if(branch->nodes, [&](const Node& node) { return *node.step == next; });
      return known != branch->nodes.end() ? *known : branch->nodes.emplace_back(&next);
    }

    Branch* find(std::string_view name) {
      constexpr std::size_t most_searched_in_turn = 16;
      if (branches.size() > most_searched_in_turn) {
        const auto branch = std::ranges::lower_bound(branches, name, {}, &Branch::name);
        return branch != branches.end() && branch->name == name ? &*branch : nullptr;
      }
      for (Branch& branch : branches) {
        // Names are too short to pay for a call to `memcmp`.
        if (branch.name.size() == name.size() && std::ranges::mismatch(name, branch.name).in1 == name.end()) {
          return &branch;
        }
      }
      return nullptr;
    }
  };

  void read_row(std::string_view text) {
    dom::element root;
    if (!parser_.parse(text, root)) [[unlikely]] {
      const Value record = as_structured(parse_unusual_json(text));
      for (std::size_t path = 0; path < paths_.size(); ++path) outputs_[path][row_] = paths_[path].follow(record);
    } else if (root.is_object()) {
      walk_object(root_, root.get_object().value_unsafe());
    } else {
      if (Branch* const unnamed = root_.find("")) unnamed->member = root;
      take_branches(root_);
    }
  }

  void walk_object(Node& node, dom::object object) {
    for (auto at = object.begin(), end = object.end(); at != end; ++at) {
      if (Branch* const branch = node.find(at.key())) branch->member = at.value();
    }
    take_branches(node);
  }

  void take_branches(Node& node) {
    for (Branch& branch : node.branches) {
      for (Node& next : branch.nodes) take_step(next, branch.member);
      branch.member.reset();
    }
  }

  void take_step(Node& node, const std::optional<dom::element>& member) {
    const Path::Step& step = *node.step;
    if (step.pick == Pick::all || step.pick == Pick::slice) {
      const Value picked = step.pick_from(member ? value_of(*member) : Value());
      for (const std::size_t path : node.ending) outputs_[path][row_] = picked;
    } else if (!member) {
      return;
    } else if (step.pick == Pick::element && member->is_array()) {
      dom::element item;
      if (step.from >= 0 && !member->get_array().value_unsafe().at(step.from).get(item)) arrive(node, item);
    } else if (step.from == 0) {
      arrive(node, *member);
    }
  }

  /// Cells start as NULL, so a path that leads nowhere needs no work.
  void arrive(Node& node, dom::element element) {
    for (const std::size_t path : node.ending) {
      VectorWriter<Value>& output = outputs_[path];
      output[row_] = element.is_string() ? Value::borrowing(output.arena().copy(element.get_string().value_unsafe()))
                                         : value_of(element);
    }
    if (node.branches.empty() || element.is_null()) return;
    if (element.is_object()) return walk_object(node, element.get_object().value_unsafe());
    for (Branch& branch : node.branches) {
      for (Node& next : branch.nodes) {
        if (next.step->accepts_non_object) take_step(next, element);
      }
    }
  }

  /// The tree points into these.
  const std::vector<Path> paths_;
  Node root_;
  FastParser parser_;
  std::vector<VectorWriter<Value>> outputs_;
  std::size_t row_ = 0;
};

JsonPaths::JsonPaths(std::span<const Path> paths) : walker_(std::make_unique<Walker>(paths)) {}

JsonPaths::~JsonPaths() = default;

std::vector<Vector> JsonPaths::read(const Vector& texts) { return walker_->read(texts); }

}  // namespace galley
