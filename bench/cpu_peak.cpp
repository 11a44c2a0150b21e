// The most that one x86 core can do with its best exact inner product, with no memory traffic.
//
//   clang++ -O2 bench/cpu_peak.cpp -o cpu_peak && ./cpu_peak

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace {

constexpr int kTurns = 200'000, kSums = 12;

// Each turn adds to registers 0 to 11. In assembly, as a compiler would lift the products out.
#define EACH_SUM(step) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" step "\n.endr"
#define CLOBBERED                                                                                  \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10",         \
      "xmm11", "xmm12"

void pairs() {
  for (int turn = 0; turn < kTurns; ++turn)
    asm volatile(
        EACH_SUM("vpmaddwd %%ymm14, %%ymm15, %%ymm12; vpaddd %%ymm12, %%ymm\\n, %%ymm\\n")::
            : CLOBBERED);
}

void quads() {
  for (int turn = 0; turn < kTurns; ++turn)
    asm volatile(EACH_SUM("vpdpbusd %%zmm14, %%zmm15, %%zmm\\n")::: CLOBBERED);
}

void report(const char *name, void (*kernel)(), int productsInStep) {
  using Clock = std::chrono::steady_clock;
  double best = 1e9;
  for (int trial = 0; trial < 500; ++trial) {
    Clock::time_point start = Clock::now();
    kernel();
    best = std::min(best, std::chrono::duration<double>(Clock::now() - start).count());
  }
  std::printf("%s: %.0f GOP/s\n", name, 2e-9 * kTurns * kSums * productsInStep / best);
}

} // namespace

int main() {
  if (__builtin_cpu_supports("avx512vnni"))
    report("vpdpbusd", quads, 64);
  else if (__builtin_cpu_supports("avx2"))
    report("vpmaddwd and vpaddd", pairs, 16);
  else
    std::puts("this processor has neither AVX2 nor AVX-512 VNNI");
}
