// Plain threads, started per call. A pool or OpenMP would not survive a fork.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <exception>
#include <thread>
#include <vector>
#if defined(__linux__)
#include <sched.h>
#endif

#include "api.hpp"

namespace lightdal {

// OMP_NUM_THREADS is how joblib, torchrun and clusters give a process its share of the cores.
inline int default_threads() {
  if (const char* text = std::getenv("OMP_NUM_THREADS"))
    if (long count = std::strtol(text, nullptr, 10); count > 0) return int(std::min(count, 1024L));
#if defined(__linux__)
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return std::max(1, int(std::thread::hardware_concurrency()));
}

// How many threads work of about so many cycles deserves: each must repay its start.
inline int threads_for(double cycles, int threads) {
  constexpr double kCyclesPerThread = 4e5;
  if (cycles < 2 * kCyclesPerThread) return 1;
  return int(
      std::min<double>(threads > 0 ? threads : default_threads(), cycles / kCyclesPerThread));
}

// Calls run(task, worker) for every task. The first exception is rethrown here.
template <class Run>
void parallel_for(Index tasks, int workers, const Run& run) {
  std::atomic<Index> next{0};
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  auto work = [&](int worker) {
    try {
      for (Index task; !failed && (task = next++) < tasks;) run(task, worker);
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };
  std::vector<std::thread> others;
  try {
    for (int worker = 1; worker < std::min<Index>(workers, tasks); ++worker)
      others.emplace_back(work, worker);
  } catch (const std::exception&) {
    // The system has no more threads to give, so those already started do all the work.
  }
  work(0);
  for (std::thread& other : others) other.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace lightdal
