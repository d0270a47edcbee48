#include "threads.hpp"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

namespace lightdal {
namespace {

int usable_cores() {
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, int(std::thread::hardware_concurrency()));
}

struct Job {
  const std::function<void(Index, int)>& run;
  const Index tasks;
  int seats;  // How many more helpers may join. Each takes this as its worker number.
  std::atomic<Index> next{0};
  std::atomic<int> helping{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure{};

  void work(int worker) {
    try {
      for (Index task; !failed && (task = next++) < tasks;) run(task, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  }
};

// Helpers sleep between calls: starting and joining one costs a tenth of tagging a whole corpus.
// The caller works too and waits only for helpers that turned up, so a job never depends on them.
class Pool {
 public:
  void run(Job& job) {
    std::unique_lock lock(mutex_);
    try {
      for (; helpers_ < job.seats; ++helpers_) std::thread(&Pool::help, this).detach();
    } catch (const std::exception&) {
      // The system has no more threads to give.
    }
    open_.push_back(&job);
    const int seats = job.seats;
    lock.unlock();
    for (int seat = 0; seat < seats; ++seat) posted_.notify_one();
    job.work(0);

    lock.lock();
    open_.erase(std::remove(open_.begin(), open_.end(), &job), open_.end());
    lock.unlock();
    // The last task usually ends sooner than a sleeping thread can be woken.
    using Clock = std::chrono::steady_clock;
    const auto patience = Clock::now() + std::chrono::microseconds(200);
    while (job.helping && Clock::now() < patience) std::this_thread::yield();
    lock.lock();
    finished_.wait(lock, [&] { return !job.helping; });
  }

 private:
  void help() {
    for (std::unique_lock lock(mutex_);;) {
      posted_.wait(lock, [&] { return !open_.empty(); });
      Job& job = *open_.back();
      const int worker = job.seats--;
      if (job.seats == 0) open_.pop_back();
      ++job.helping;
      lock.unlock();
      job.work(worker);
      lock.lock();
      --job.helping;
      finished_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  std::vector<Job*> open_;
  int helpers_ = 0;
};

// Never destroyed, since its helpers outlive main(). A forked child has none of the helpers, and
// may have inherited the mutex locked, so it starts afresh.
Pool* pool = (pthread_atfork(nullptr, nullptr, [] { pool = new Pool; }), new Pool);

}  // namespace

int threads_for(double cycles, int threads) {
  constexpr double kCyclesPerThread = 3e5;
  if (cycles < 2 * kCyclesPerThread) return 1;
  return int(std::min<double>(threads > 0 ? threads : usable_cores(), cycles / kCyclesPerThread));
}

void parallel_for(Index tasks, int workers, const std::function<void(Index, int)>& run) {
  Job job{run, tasks, int(std::min<Index>(workers, tasks)) - 1};
  if (job.seats > 0)
    pool->run(job);
  else
    job.work(0);
  if (job.failure) std::rethrow_exception(job.failure);
}

}  // namespace lightdal
