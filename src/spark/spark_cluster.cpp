#include "spark/spark_cluster.h"

#include <filesystem>
#include <mutex>

#include "base/file.h"
#include "base/secrets.h"
#include "cluster/driver.h"
#include "exec/kept_rows.h"

namespace galley::spark {
namespace {

/// The other side is java/galley/Driver.java. Any thread may call it.
class SparkScheduler final : public Scheduler {
 public:
  SparkScheduler(Call& call, Console& console) : call_(call), console_(console) {}

  TaskSizes start(const Application& application) {
    Outgoing request("start", application.name, application.memory, application.settings.size());
    for (const auto& [key, value] : application.settings) request.add(key, value);
    request.add(build_of_engine());
    for (const std::string& path : application.plugins)
      request.add(std::filesystem::path(path).filename().string(), File::open(path).read_all());

    TaskSizes sizes;
    const std::vector<std::string> given = awaited(request, [this] { call_.cancellation().check(); });
    for (std::size_t at = 0; std::uint64_t* size :
                             {&sizes.least_bytes, &sizes.most_bytes, &sizes.most_broadcast_bytes, &sizes.partitions}) {
      if (const std::int64_t value = std::stoll(given.at(at++)); value >= 0) *size = value;
    }
    sizes.most_bytes = std::max(sizes.most_bytes, 1UZ);
    sizes.least_bytes = std::clamp(sizes.least_bytes, 1UZ, sizes.most_bytes);
    most_broadcast_bytes_ = sizes.most_broadcast_bytes;
    return sizes;
  }

  std::size_t slots() override { return number_for(Outgoing("slots")); }
  void describe(const std::string& statement) override { ask(Outgoing("describe", without_secrets(statement))); }

  Id shuffle(Stage stage, std::size_t partitions, const Check& /*check*/) override {
    return define(Outgoing("shuffle", partitions), std::move(stage));
  }

  Id broadcast(Stage stage, const Check& /*check*/) override {
    return define(Outgoing("broadcast", most_broadcast_bytes_), std::move(stage));
  }

  Id share(std::vector<std::string> blocks) override {
    Outgoing request("share");
    for (std::string& block : blocks) request.add(std::move(block));
    return number_for(request);
  }

  Id store(Stage stage, const std::string& level, const Check& check) override {
    const Id id = define(Outgoing("store", level), std::move(stage));
    settle(id, [&] { awaited(Outgoing("await", id), check); });
    return id;
  }

  void run(Stage stage, const std::function<void(std::string)>& take, const Check& check) override {
    const Id id = define(Outgoing("run"), std::move(stage));
    settle(id, [&] {
      for (std::vector<std::string> blocks; !(blocks = awaited(Outgoing("fetch", id), check)).empty();) {
        for (std::string& block : blocks) take(std::move(block));
      }
    });
    release(id);
  }

  std::vector<std::string> take_notes() override { return ask(Outgoing("notes")).parts; }

  void release(Id id) noexcept override {
    try {
      ask(Outgoing("release", id));
    } catch (...) {  // NOLINT(bugprone-empty-catch): Spark frees it at the end of the application.
    }
  }

 private:
  struct Reply {
    /// Whether the work goes on. The parts are then lines for the user.
    bool is_waiting = false;
    std::vector<std::string> parts;
  };

  static Error error_of(std::string_view text) {
    constexpr std::string_view mark = "\nhint: ";
    const std::size_t end = text.find(mark);
    Error error(Code::io, "{}", without_secrets(text.substr(0, end)));
    return end == std::string_view::npos ? error : error.hint(std::string(text.substr(end + mark.size())));
  }

  Reply ask(const Outgoing& request) {
    const std::scoped_lock lock(mutex_);
    Incoming reply = call_.ask(request);
    if (reply.verb() == "failed") throw TaskFailed{std::string(reply.bytes())};
    if (reply.verb() == "error") throw error_of(reply.bytes());
    return {reply.verb() == "waiting", reply.rest()};
  }

  Id number_for(const Outgoing& request) { return static_cast<Id>(std::stoul(ask(request).parts.at(0))); }

  std::vector<std::string> awaited(const Outgoing& request, const Check& check) {
    const std::scoped_lock lock(waiting_mutex_);
    check();
    Reply reply = ask(request);
    for (; reply.is_waiting; reply = ask(Outgoing("wait"))) {
      for (const std::string& line : reply.parts) console_.note(line);
      check();
    }
    return std::move(reply.parts);
  }

  Id define(Outgoing request, Stage stage) {
    request.add(without_secrets(stage.name), std::move(stage.code));
    for (Task& task : stage.tasks) {
      request.add(std::move(task.assignment), task.inputs.size());
      for (const auto& [from, partition] : task.inputs) request.add(from, partition);
      request.add(task.hosts.size());
      for (std::string& host : task.hosts) request.add(std::move(host));
    }
    return number_for(request);
  }

  /// Leaves no task running if the wait for a stage fails.
  void settle(Id id, const std::function<void()>& wait) {
    try {
      wait();
    } catch (...) {
      ask(Outgoing("abandon"));
      release(id);
      // Ctrl-C reaches the executors of a local cluster too, and their end is then not the cause.
      call_.cancellation().check();
      throw;
    }
  }

  Call& call_;
  Console& console_;
  std::uint64_t most_broadcast_bytes_ = 0;
  std::mutex mutex_;
  /// Java keeps one request that takes its time.
  std::mutex waiting_mutex_;
};

auto with_own_hints(const auto& work) {
  try {
    return work();
  } catch (Error& error) {
    if (error.code() == Code::limit && std::string_view(error.what()).contains("memory budget"))
      error.hint(
          "raise a task's budget with spark.executor.memory or spark.galley.taskMemory, and the driver's with -m");
    throw;
  }
}

class SparkCluster final : public Cluster {
 public:
  SparkCluster(Call& call, Application application, Console& console)
      : application_(std::move(application)), scheduler_(call, console) {}

  std::size_t workers() override { return driver().workers(); }

  void describe(const std::string& statement) override {
    statement_ = statement;
    is_described_ = false;
  }

  std::size_t run(Job& job, const Node& plan, const Outlet& out) override {
    return with_own_hints([&] { return driver().run(job, plan, out); });
  }

  std::unique_ptr<KeptRows> keep(Job& job, const Node& plan, const std::string& level) override {
    return with_own_hints([&] { return driver().keep(job, plan, level); });
  }

  void write(Job& job, const Output& output, Transaction& transaction) override {
    with_own_hints([&] { driver().write(job, output, transaction); });
  }

 private:
  Cluster& driver() {
    if (!driver_) driver_ = make_driver(scheduler_, scheduler_.start(application_));
    if (!std::exchange(is_described_, true)) driver_->describe(statement_);
    return *driver_;
  }

  const Application application_;
  SparkScheduler scheduler_;
  std::unique_ptr<Cluster> driver_;
  std::string statement_;
  bool is_described_ = false;
};

}  // namespace

std::unique_ptr<Cluster> make_cluster(Call& call, Application application, Console& console) {
  return std::make_unique<SparkCluster>(call, std::move(application), console);
}

}  // namespace galley::spark
