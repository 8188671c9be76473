#pragma once

#include <variant>

#include "base/ledger.h"
#include "cluster/sending.h"
#include "data/wire.h"
#include "exec/profile.h"
#include "exec/settings.h"
#include "spi/sink.h"

// What a driver and its tasks tell each other. A node is named by its place in `nodes_of` the stage's plan.
namespace galley {

/// What the tasks of a stage have in common.
struct StageCode {
  /// The plan's last column is the partition, unless each task writes the part of its own number.
  struct Writing {
    std::string adapter;
    SinkHandle handle;
    bool is_by_task = false;
    Transaction::Delegation begin;
  };

  std::uint32_t number = 0;
  /// It has no Exchange. The rows of each Kept come from the task's inputs, and a Scan's source is only its metadata.
  Rel plan;
  std::variant<Route, Writing> output;

  /// The driver's. Only those that its `Wire` lists reach a task.
  Settings settings;
  bool profiles = false;
};

/// What one task does with the plan.
struct Assignment {
  struct Part {
    std::uint32_t node = 0;
    ScanPart part;
    std::uint64_t all_splits = 0;
  };
  struct Partitions {
    std::uint32_t node = 0;
    std::int32_t first = 0;
    std::int32_t end = 0;
  };

  std::uint32_t task = 0;
  /// The nodes that give no rows here, as other tasks run them.
  std::vector<std::uint32_t> idle;
  /// For each Scan.
  std::vector<Part> parts;
  /// For each Transform with state.
  std::vector<Partitions> partitions;
  /// For each of the task's inputs, the Kept that gets its rows.
  std::vector<std::uint32_t> readers;
};

/// A call of the console.
struct Message {
  enum class Sort { print, note, warn };

  Sort sort = Sort::print;
  std::string text;
};

struct TaskNotes {
  std::uint32_t stage = 0;
  std::uint32_t task = 0;
  /// Of the blocks that it has sent.
  std::uint64_t checksum = 0;
  std::vector<Message> messages;
  std::vector<std::pair<std::uint32_t, Profile::Entry>> profile;
  Tally tally;
};

/// The one block of a task that writes.
struct Receipt {
  std::uint32_t task = 0;
  /// Those that had rows. No other was written.
  std::vector<std::int32_t> partitions;
  std::string of_attempt;
};

/// Each node before its inputs.
std::vector<const Node*> nodes_of(const Node& plan);

/// `shared` is set to what a fault can refer to.
std::string encoded_stage(const StageCode& stage, SharedObjects& shared);
StageCode decoded_stage(std::string_view bytes, const Host& host, SharedObjects& shared);

/// A source of which a task reads one part.
std::shared_ptr<const Source> source_of_part(SourceMetadata metadata, ScanPart part);

}  // namespace galley
