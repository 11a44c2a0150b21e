// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix mode=wide" --waiops-build-kernels --waiops-narrow \
// RUN:   | FileCheck %s

// Mode wide keeps sums in 64 bits, however small they are.

!x = !waiops.tensor<4, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @small_sum
// CHECK: "compute"
// CHECK: scf.for {{.*}} -> (i64)
module @small_sum {
  waiops.graph(%x: !x) {
    %s = waiops.conv %x {channels = 1, kernel = array<i64: 3, 3>,
        weights = dense<1> : tensor<36xi8>} : (!x) -> !c1
    %y = waiops.rescale %s {shift = array<i64: 4>} : (!c1) -> !c1
    waiops.output %y : !c1
  }
}
