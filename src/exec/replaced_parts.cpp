#include "exec/replaced_parts.h"

#include "connectors/partition_names.h"

namespace galley {
namespace {

using Replaces = Destination::Replaces;

class Search {
 public:
  Search(const std::string& top, const Destination& destination, const Paths& written)
      : top_(top), destination_(destination), written_(written) {}

  /// Returns whether the folder loses all its entries, and at least one. The recursion is bounded by the system's limit
  /// on the length of a path.
  bool visit(const std::string& subfolder) {
    const bool loses_parts = destination_.replaces != Replaces::written_partitions || gets_parts(subfolder);
    const std::vector<FolderEntry> entries = list_entries(top_ + subfolder);
    std::size_t lost = 0;
    for (const FolderEntry& entry : entries) {
      const std::string below = subfolder + '/' + entry.name;
      if (!entry.is_folder) {
        if (loses_parts && destination_.is_part(entry.name)) lost += found.parts.insert(top_ + below).second;
      } else if (is_searched(entry.name, below) && visit(below) && !written_.contains(below)) {
        lost += found.emptied.insert(top_ + below).second;
      }
    }
    return lost > 0 && lost == entries.size();
  }

  ReplacedParts found;

 private:
  bool is_searched(const std::string& name, const std::string& subfolder) const {
    if (destination_.replaces != Replaces::all_partitions) return written_.contains(subfolder);
    return is_partition_folder(name);
  }

  /// Only the innermost folders do.
  bool gets_parts(const std::string& subfolder) const {
    return written_.contains(subfolder) && !has_any_below(written_, subfolder);
  }

  const std::string& top_;
  const Destination& destination_;
  const Paths& written_;
};

}  // namespace

Paths ReplacedParts::all() const {
  Paths both = parts;
  both.insert_range(emptied);
  return both;
}

ReplacedParts find_replaced_parts(const std::string& folder, const Destination& destination, const Paths& written) {
  Search search(folder, destination, written);
  search.visit("");
  return std::move(search.found);
}

}  // namespace galley
