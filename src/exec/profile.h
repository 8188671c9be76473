#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

namespace galley {

struct Node;
class Reservation;

/// What each node of a plan did, for EXPLAIN ANALYZE. Threads may add to it at once.
class Profile {
 public:
  struct Entry {
    std::uint64_t rows = 0;
    /// Processor time on all threads, without that of the node's inputs and of those that take its rows.
    std::chrono::nanoseconds time{};
    std::vector<std::string> notes;
    /// The sum of the most that each of its holders has reserved. On a cluster, in the task that took most.
    std::uint64_t memory_bytes = 0;
    std::uint64_t spilled_bytes = 0;
  };

  /// Nothing for a node that never ran. The right input of a lateral join counts as part of the join.
  std::optional<Entry> of(const Node& node) const;

  /// What a task of a cluster has done.
  void add(const Node& node, const Entry& entry);
  void add_rows(const Node& node, std::uint64_t rows);
  /// A note that the node already has is not repeated.
  void add_note(const Node& node, std::string note);

  /// While it lives, this thread's time goes to one node, or with null to none.
  class Charge {
   public:
    Charge(Profile* profile, const Node* node);
    Charge(const Charge&) = delete;
    ~Charge();

    static const Node* current_node();
    static void add_spilled(std::uint64_t bytes);

   private:
    static void note_growth(const Reservation& grown);
    void switch_to(Profile* profile, const Node* node);

    Profile* profile_;
    Profile* outer_profile_;
    const Node* outer_;
  };

 private:
  mutable std::mutex mutex_;
  std::unordered_map<const Node*, Entry> entries_;
  std::map<std::pair<const Node*, const Reservation*>, std::size_t> peaks_;
};

}  // namespace galley
