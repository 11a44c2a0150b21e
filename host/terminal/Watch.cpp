#include "host/terminal/Watch.h"

#include "host/terminal/Activity.h"
#include "runtime/core/Interruption.h"

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <system_error>
#include <thread>

#include <semaphore.h>

namespace waiops::host {
namespace {

// A handler may touch both.
sem_t arrival;
std::atomic<int> caught = 0;

void catchSignal(int number) {
  caught = number;
  sem_post(&arrival);
}

void awaitSignal(bool draws) {
  constexpr long kSecond = 1'000'000'000, kDrawEvery = kSecond / 10;
  while (caught == 0) {
    if (!draws) {
      sem_wait(&arrival);
      continue;
    }
    drawActivities();
    timespec until{};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += (until.tv_nsec + kDrawEvery) / kSecond;
    until.tv_nsec = (until.tv_nsec + kDrawEvery) % kSecond;
    sem_timedwait(&arrival, &until);
  }
}

void watch(bool draws) {
  awaitSignal(draws);
  removeLeftovers();
  wipeActivities();
  // A shell stops its loop only if the program died of the signal.
  std::signal(caught, SIG_DFL);
  std::raise(caught);
  std::_Exit(128 + caught); // The first process of a container survives that.
}

} // namespace

void watchProgram() {
  sem_init(&arrival, 0, 0);
  try {
    std::thread(watch, showActivities()).detach();
  } catch (const std::system_error &) {
    return; // The signals keep their own effect.
  }
  for (int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action = {};
    // Under nohup, or in a script's background job, it is to stay ignored.
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN)
      continue;
    action.sa_handler = catchSignal;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
  }
}

void endAtOnce(int status) {
  std::fflush(nullptr);
  std::_Exit(status);
}

} // namespace waiops::host
