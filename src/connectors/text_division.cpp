#include "connectors/text_division.h"

#include <algorithm>

#include "connectors/line_counter.h"
#include "connectors/remote_calls.h"
#include "connectors/scan_parts.h"
#include "data/recipes.h"

namespace galley {
namespace {

struct SentShare {
  FileVersion version;
  std::optional<std::string> encoding;
  TextSplits splits;
  std::uint64_t first = 0;
  std::uint64_t end = 0;
  LineMark known_line;
};

std::unique_ptr<Scan> scan_shares(const std::vector<SentShare>& sent, const Portable<ReadFields>& reading,
                                  std::size_t split_bytes, Console& console, const ScanRequest& request) {
  std::vector<TextShare> shares;
  shares.reserve(sent.size());
  for (const auto& [version, encoding, splits, first, end, known_line] : sent) {
    shares.push_back(
        {std::make_shared<TextFile>(std::make_shared<InputFile>(version), encoding, known_line), splits, first, end});
  }
  return scan_text_shares(shares, reading(request.fields), split_bytes, console);
}

std::vector<FileVersion> current_versions(const std::vector<TextRanges>& files) {
  std::vector<FileVersion> versions(files.size());
  const auto ask = [&](std::size_t place) {
    check_remote_interruption();
    versions[place] = files[place].file->input().current_version();
  };
  if (std::ranges::any_of(files, [](const TextRanges& ranges) { return ranges.file->input().is_remote(); })) {
    call_side_by_side(files.size(), ask);
  } else {
    for (std::size_t place = 0; place < files.size(); ++place) ask(place);
  }
  return versions;
}

}  // namespace

DividedFiles divide_text(const std::vector<TextRanges>& files, const Portable<ReadFields>& reading,
                         std::size_t split_bytes, const PartSizes& sizes, Console& console, bool tells_lines) {
  const std::vector<FileVersion> versions = current_versions(files);
  DividedFiles divided;
  std::vector<TextSplits> splits;
  std::vector<SplitRun> runs;
  for (const auto& [ranges, version] : std::views::zip(files, versions)) {
    splits.push_back(TextSplits::of(ranges, version.size, split_bytes));
    runs.push_back({splits.back().count(), version.size});
    divided.scan.splits += runs.back().splits;
  }
  std::optional<LineWalk> walk;
  for (const PartOfRuns& part : cut_into_parts(runs, sizes)) {
    std::vector<SentShare> shares;
    std::vector<const InputFile*>& inputs = divided.files.emplace_back();
    for (const auto& [file, first, end] : part.shares) {
      shares.push_back({versions[file], files[file].file->encoding(), splits[file], first, end});
      if (first == 0) {
        walk.reset();
      } else if (tells_lines) {
        if (!walk) walk.emplace(files[file].file->open());
        shares.back().known_line = walk->advance(splits[file].at(first).begin);
      }
      inputs.push_back(&files[file].file->input());
    }
    divided.scan.parts.push_back(
        {part.first_split, portable<StartScan>(scan_shares, shares, reading, split_bytes, console)});
  }
  return divided;
}

}  // namespace galley
