// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms --waiops-fuse \
// RUN:   | FileCheck %s --implicit-check-not=waiops.stored --implicit-check-not=waiops.terms

// Element-wise operators join the kernel that makes their operand. An operator is stored, or has
// terms, only where a check says so.

// The 32-bit sum never reaches memory.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @chain
module @chain {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r = waiops.rescale %s {shift = array<i64: 5>} : (!c32) -> !c32
    // CHECK: waiops.leaky {{.*}}waiops.kernel = 0 :
    %l = waiops.leaky %r {mul = array<i64: 3>, shift = array<i64: 4>} : (!c32) -> !c32
    // CHECK: waiops.clamp {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.clamp %l {lo = -100, hi = 100} : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @residual
module @residual {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r = waiops.rescale %s {shift = array<i64: 5>} : (!c32) -> !c32
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %r, %x : (!c32, !x) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// Of two sums, the earlier is stored and the later reads it.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @latest_producer
module @latest_producer {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    %b = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<2> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.add {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %b, %a : (!c32, !c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @two_results
module @two_results {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.rescale %s {shift = array<i64: 5>} : (!c32) -> !c32
    // CHECK: waiops.abs {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %z = waiops.abs %s : (!c32) -> !c32
    waiops.output %y, %z : !c32, !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @sum_after_sum
module @sum_after_sum {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %r = waiops.rescale %a {shift = array<i64: 5>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// What loops or divides stays out of a tile's epilogue.
!x = !waiops.tensor<32, [-128, 127]>
!d = !waiops.tensor<32, [1, 9]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @costly_after_tiled
module @costly_after_tiled {
  waiops.graph(%x: !x, %d: !d) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.div {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.div %s, %d : (!c32, !d) -> !c32
    // CHECK: waiops.bucketize {{.*}}waiops.kernel = 2 :
    // CHECK-SAME: waiops.stored
    %z = waiops.bucketize %s {thresholds = dense<[0, 5]> : tensor<2xi16>} : (!c32) -> !c32
    waiops.output %y, %z : !c32, !c32
  }
}

// -----

!x = !waiops.tensor<1, [-128, 127]>
!d = !waiops.tensor<1, [1, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @costly_after_untiled
module @costly_after_untiled {
  waiops.graph(%x: !x, %d: !d) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<1xi8>}
        : (!x) -> !c1
    // CHECK: waiops.div {{.*}}waiops.kernel = 0 :
    %y = waiops.div %s, %d : (!c1, !d) -> !c1
    // CHECK: waiops.bucketize {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %z = waiops.bucketize %y {thresholds = dense<[0, 5]> : tensor<2xi16>} : (!c1) -> !c1
    waiops.output %z : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 1]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @narrow_root
module @narrow_root {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>, bias = dense<2147483615> : tensor<32xi32>}
        : (!x) -> !c32
    // CHECK: waiops.isqrt {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.isqrt %s : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

!x = !waiops.tensor<32, [0, 1]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @wide_root
module @wide_root {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>, bias = dense<2147483616> : tensor<32xi32>}
        : (!x) -> !c32
    // CHECK: waiops.isqrt {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.isqrt %s : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// An operator that reads other positions starts a kernel, which takes an epilogue of its own.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @other_position
module @other_position {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.max_pool {{.*}}waiops.kernel = 1 :
    %p = waiops.max_pool %s {kernel = array<i64: 2, 2>} : (!c32) -> !c32
    // CHECK: waiops.abs {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.abs %p : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// A kernel reads and writes at most five tensors.
!a = !waiops.tensor<1, [0, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @five_tensors
module @five_tensors {
  waiops.graph(%a: !a, %b: !a, %c: !a, %d: !a) {
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    %p = waiops.add %a, %b : (!a, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    %q = waiops.add %p, %c : (!c1, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %q, %d : (!c1, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [0, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @six_tensors
module @six_tensors {
  waiops.graph(%a: !a, %b: !a, %c: !a, %d: !a, %e: !a) {
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    %p = waiops.add %a, %b : (!a, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    %q = waiops.add %p, %c : (!c1, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %r = waiops.add %q, %d : (!c1, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %r, %e : (!c1, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<8, [-1073741824, 1073741824]>
!a = !waiops.tensor<1, [0, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @guard_takes_a_binding
module @guard_takes_a_binding {
  waiops.graph(%x: !x, %a: !a, %b: !a, %c: !a) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!x) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    %p = waiops.add %s, %a : (!c1, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %q = waiops.add %p, %b : (!c1, !a) -> !c1
    // CHECK: waiops.add {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %q, %c : (!c1, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// What no output needs gets no kernel, and does not make its operand be stored.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @dead_operators
module @dead_operators {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.conv
    // CHECK-NOT: waiops.kernel
    %dead = waiops.conv %s {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!c32) -> !c32
    // CHECK: waiops.abs {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.abs %s : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// Nor does an operator whose result only lends its shape.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @shape_only
module @shape_only {
  waiops.graph(%x: !x) {
    // CHECK: waiops.max_pool
    // CHECK-NOT: waiops.kernel
    %ref = waiops.max_pool %x {kernel = array<i64: 2, 2>} : (!x) -> !c32
    // CHECK: waiops.crop_to {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.crop_to %x, %ref : (!x, !c32) -> !c32
    waiops.output %y : !c32
  }
}
