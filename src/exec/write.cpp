#include "exec/write.h"

#include <algorithm>
#include <ranges>

#include "base/ledger.h"
#include "exec/lanes.h"
#include "exec/partition_order.h"
#include "exec/step.h"
#include "spi/large_chunks.h"
#include "spi/late_writing.h"
#include "spi/waiting_rows.h"

namespace galley {
namespace {

/// How much of one morsel a thread encodes before it hands that in.
constexpr std::size_t most_encoded_bytes = 4 << 20;

/// What that much weighs in the lanes' queue. Less weighs less, so threads go on while one writes a whole row group.
constexpr std::size_t full_weight = 8;

/// Rows are sorted into partitions once there are this many for each, so that the pieces are worth a call.
constexpr std::size_t rows_for_each_partition = 32;
constexpr std::size_t most_unsorted_rows = 1 << 16;

/// Whether the parts are too many to be open all at once, as each holds some rows until they are worth a write.
bool is_crowded(const Job& job, const Sink& sink, std::size_t partitions) {
  constexpr std::size_t text_part_bytes = 128 << 10;
  if (partitions == 1 || sink.destination().folder.empty() || dynamic_cast<const WritesLate*>(&sink)) return false;
  if (partitions * text_part_bytes > job.budget().spill_limit() / 4) return true;
  return dynamic_cast<const HoldsWaitingRows*>(&sink) &&
         partitions * HoldsWaitingRows::least_part_bytes > HoldsWaitingRows::share_of(job.budget().limit());
}

/// The parts of one data set. A part is opened when its first rows come. Each is a lane, or else a morsel.
class Parts {
 public:
  Parts(Job& job, const Sink& sink, std::int32_t partitions, Transaction& transaction)
      : job_(job),
        sink_(sink),
        transaction_(transaction),
        writers_(static_cast<std::size_t>(partitions)),
        progress_(writers_.size()),
        lanes_(job, 2 * job.settings().threads * full_weight,
               job.budget().limit() / 16 / (2 * chunk_bytes()) * full_weight) {
    if (late_) late_->start_gathering({job.console(), [&job] { job.check(); }, job.settings().memory_limit});
  }

  void write(const Node& plan);

  const Sink& sink() const { return sink_; }

  /// How many parts one morsel has rows for.
  std::size_t parts_in_morsel() const { return morsels_are_parts_ ? 1 : writers_.size(); }

  void count(std::uint64_t rows) const {
    if (Ledger* const ledger = job_.console().ledger()) ledger->count({.rows_written = rows});
  }

  std::size_t chunk_bytes() const {
    if (writers_.size() > 1 || !dynamic_cast<const PrefersLargeChunks*>(&sink_)) return most_encoded_bytes;
    return std::clamp(job_.budget().limit() / 32, most_encoded_bytes, PrefersLargeChunks::chunk_bytes);
  }

  void append(std::size_t morsel, std::map<std::int32_t, std::unique_ptr<Chunk>> chunks, bool last) {
    std::vector<Lanes::Task> tasks;
    std::size_t bytes = 0;
    for (auto& [partition, chunk] : chunks) {
      bytes += chunk->bytes();
      chunk->seal();
      if (morsels_are_parts_) {
        writer(partition).append(*chunk);
        continue;
      }
      tasks.push_back(
          {partition, [this, partition, chunk = std::move(chunk)](std::size_t) { writer(partition).append(*chunk); }});
    }
    if (!morsels_are_parts_) {
      lanes_.submit(morsel, std::move(tasks), last, std::min(1 + bytes * full_weight / chunk_bytes(), full_weight));
    } else if (last && morsel < writers_.size() && writers_[morsel]) {
      finish_part(static_cast<std::int32_t>(morsel), false);
    }
  }

  std::vector<std::int32_t> all() const {
    return {std::from_range, std::views::iota(0, static_cast<std::int32_t>(writers_.size()))};
  }

  std::vector<std::int32_t> with_rows() const {
    std::vector<std::int32_t> partitions = all();
    std::erase_if(partitions, [&](std::int32_t partition) { return progress_[partition] == Progress::none; });
    return partitions;
  }

  void finish(const std::vector<std::int32_t>& partitions, bool data_set_is_empty) {
    job_.parallel_for(partitions.size(), [&](std::size_t at) {
      if (progress_[partitions[at]] != Progress::finished) finish_part(partitions[at], data_set_is_empty);
    });
    if (late_) late_->write_files(transaction_, std::bind_front(&Job::parallel_for, &job_));
  }

 private:
  enum class Progress : std::uint8_t { none, open, finished };

  void finish_part(std::int32_t partition, bool data_set_is_empty) {
    writer(partition).finish(data_set_is_empty);
    writers_[partition].reset();
    progress_[partition] = Progress::finished;
  }

  PartWriter& writer(std::int32_t partition) {
    require(progress_[partition] != Progress::finished, "rows came for a finished part");
    progress_[partition] = Progress::open;
    std::unique_ptr<PartWriter>& writer = writers_[partition];
    if (!writer) writer = sink_.open_part(transaction_, partition);
    return *writer;
  }

  Job& job_;
  const Sink& sink_;
  const WritesLate* const late_ = dynamic_cast<const WritesLate*>(&sink_);
  Transaction& transaction_;
  bool morsels_are_parts_ = false;
  std::vector<std::unique_ptr<PartWriter>> writers_;
  std::vector<Progress> progress_;
  Lanes lanes_;
};

class WriteInlet final : public Inlet {
 public:
  WriteInlet(Parts& parts, std::size_t morsel) : parts_(parts), morsel_(morsel) {}

  void push(Batch batch) override {
    batch.origins.clear();
    rows_ += batch.rows;
    unsorted_rows_ += batch.rows;
    unsorted_.push_back(std::move(batch));
    if (unsorted_rows_ >= std::min(parts_.parts_in_morsel() * rows_for_each_partition, most_unsorted_rows)) encode();
    if (encoded_bytes_ >= parts_.chunk_bytes()) hand_in(false);
  }

  void close() override {
    if (!unsorted_.empty()) encode();
    hand_in(true);
    parts_.count(rows_);
  }

 private:
  void encode() {
    Batch batch = concatenate(std::exchange(unsorted_, {}));
    unsorted_rows_ = 0;
    const Vector partitions = std::move(batch.columns.back());
    batch.columns.pop_back();
    for (const auto& [partition, rows] : split_by_partition(batch, partitions)) {
      std::unique_ptr<Chunk>& chunk = chunks_[partition];
      const std::size_t bytes_before = chunk ? chunk->bytes() : 0;
      if (!chunk) chunk = parts_.sink().make_chunk();
      chunk->add(rows);
      encoded_bytes_ += chunk->bytes() - bytes_before;
    }
  }

  void hand_in(bool last) {
    encoded_bytes_ = 0;
    parts_.append(morsel_, std::exchange(chunks_, {}), last);
  }

  Parts& parts_;
  std::size_t morsel_;
  std::uint64_t rows_ = 0;
  std::vector<Batch> unsorted_;
  std::size_t unsorted_rows_ = 0;
  std::map<std::int32_t, std::unique_ptr<Chunk>> chunks_;
  std::size_t encoded_bytes_ = 0;
};

void Parts::write(const Node& plan) {
  const bool are_in_order = morsels_are_partitions(plan, plan.columns.back().id);
  morsels_are_parts_ = are_in_order || is_crowded(job_, sink_, writers_.size());
  if (const auto* holder = dynamic_cast<const HoldsWaitingRows*>(&sink_)) {
    holder->limit_waiting_rows(
        HoldsWaitingRows::share_of(job_.budget().limit()),
        morsels_are_parts_ ? std::min(writers_.size(), job_.settings().threads) : writers_.size());
  }
  const Outlet out = [this](std::size_t morsel) { return std::make_unique<WriteInlet>(*this, morsel); };
  if (morsels_are_parts_ && !are_in_order) {
    run_by_partition(job_, plan, plan, plan.columns.size() - 1, out);
  } else {
    job_.run(plan, out);
  }
}

}  // namespace

void write_parts(Job& job, const Node& plan, const Sink& sink, std::int32_t partitions, Transaction& transaction) {
  Parts parts(job, sink, partitions, transaction);
  parts.write(plan);
  parts.finish(parts.all(), parts.with_rows().empty());
  write_the_rest(job, sink, {}, false, transaction);
}

std::vector<std::int32_t> write_parts_with_rows(Job& job, const Node& plan, const Sink& sink, std::int32_t partitions,
                                                Transaction& transaction) {
  Parts parts(job, sink, partitions, transaction);
  parts.write(plan);
  std::vector<std::int32_t> written = parts.with_rows();
  if (!written.empty()) parts.finish(written, false);
  return written;
}

void write_the_rest(Job& job, const Sink& sink, const std::vector<std::int32_t>& empty, bool data_set_is_empty,
                    Transaction& transaction) {
  if (!empty.empty()) Parts(job, sink, empty.back() + 1, transaction).finish(empty, data_set_is_empty);
  if (const auto* late = dynamic_cast<const WritesLate*>(&sink)) late->complete(transaction, job.console());
}

}  // namespace galley
