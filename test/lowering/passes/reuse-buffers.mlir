// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels --waiops-reuse-buffers \
// RUN:   | FileCheck %s

// Buffers that are never live together share a slot.

// The host's copy of the input is free once it is imported. The input itself is never reused before
// the last compute kernel.
!x = !waiops.tensor<4, [-128, 127]>
!c4 = !waiops.tensor<4>
// CHECK-LABEL: module @chain
// CHECK: waiops.buffer "x" "input"{{.*}} slot {{[01]}}
// CHECK: waiops.buffer "x" "transfer"{{.*}} slot [[EVEN:[0-9]+]]
// CHECK: waiops.buffer "max_pool" "working"{{.*}} slot [[EVEN]]
// CHECK: waiops.buffer "max_pool" "working"{{.*}} slot 2
// CHECK: waiops.buffer "max_pool" "working"{{.*}} slot [[EVEN]]
// CHECK: waiops.buffer "max_pool" "output"{{.*}} slot 2
module @chain {
  waiops.graph(%x: !x) {
    %a = waiops.max_pool %x {kernel = array<i64: 2, 2>} : (!x) -> !c4
    %b = waiops.max_pool %a {kernel = array<i64: 2, 2>} : (!c4) -> !c4
    %c = waiops.max_pool %b {kernel = array<i64: 2, 2>} : (!c4) -> !c4
    %d = waiops.max_pool %c {kernel = array<i64: 2, 2>} : (!c4) -> !c4
    waiops.output %d : !c4
  }
}

// -----

// `a` is live to the end, so `b` and `c` each need a slot.
!x = !waiops.tensor<4, [-128, 127]>
!c4 = !waiops.tensor<4>
!c8 = !waiops.tensor<8>
// CHECK-LABEL: module @skip_connection
// CHECK: waiops.buffer "max_pool" "working"{{.*}} slot {{[01]}}
// CHECK: waiops.buffer "max_pool" "working"{{.*}} slot 2
// CHECK: waiops.buffer "max_pool" "working"{{.*}} slot 3
// CHECK: waiops.buffer "concat" "output"{{.*}} slot 2
module @skip_connection {
  waiops.graph(%x: !x) {
    %a = waiops.max_pool %x {kernel = array<i64: 1, 1>} : (!x) -> !c4
    %b = waiops.max_pool %a {kernel = array<i64: 1, 1>} : (!c4) -> !c4
    %c = waiops.max_pool %b {kernel = array<i64: 1, 1>} : (!c4) -> !c4
    %y = waiops.concat %a, %c : (!c4, !c4) -> !c8
    waiops.output %y : !c8
  }
}
