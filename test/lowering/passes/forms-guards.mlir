// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms \
// RUN:   | FileCheck %s --implicit-check-not=waiops.guard

// A sum that is too small to tile and too wide for 32 bits runs narrow while its activations stay
// within its guard, which is (2^31 - 1 - |bias|) / Σ|w|.

!x = !waiops.tensor<8, [-1073741824, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @long_enough
module @long_enough {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard = 268435455 :
    // CHECK-SAME: waiops.reason = "8 products at a position would not fill a tile; its values, [-8589934592, 8589934592], pass 32 bits"
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<7, [-1073741824, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @too_short
module @too_short {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<7xi8>}
        : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Signs do not cancel, and the heaviest output decides.
!x = !waiops.tensor<2, [-1073741824, 1073741824]>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @heaviest_output
module @heaviest_output {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard = 29826161 :
    %y = waiops.conv %x {channels = 2, kernel = array<i64: 2, 2>,
        weights = dense<[1, 1, 1, 1, 1, 1, 1, 1, 9, -9, 9, -9, 9, -9, 9, -9]> : tensor<16xi8>}
        : (!x) -> !c2
    waiops.output %y : !c2
  }
}

// -----

!x = !waiops.tensor<8, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @least_guard
module @least_guard {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard = 15 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<17895697> : tensor<8xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    %z = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<17895698> : tensor<8xi32>} : (!x) -> !c1
    waiops.output %y, %z : !c1, !c1
  }
}

// -----

!x = !waiops.tensor<8, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @bias_takes_room
module @bias_takes_room {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard = 15 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>,
        bias = dense<-2147483527> : tensor<1xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    %z = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>,
        bias = dense<-2147483528> : tensor<1xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    %w = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>,
        bias = dense<4294967296> : tensor<1xi64>} : (!x) -> !c1
    waiops.output %y, %z, %w : !c1, !c1, !c1
  }
}

// -----

// A guard that no value could pass is of no use.
!a = !waiops.tensor<8, [268435455, 1073741824]>
!b = !waiops.tensor<8, [-1073741824, -268435455]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @guard_touches_interval
module @guard_touches_interval {
  waiops.graph(%a: !a, %b: !b) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard = 268435455 :
    %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!a) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard = 268435455 :
    %z = waiops.conv %b {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!b) -> !c1
    waiops.output %y, %z : !c1, !c1
  }
}

// -----

!a = !waiops.tensor<8, [268435456, 1073741824]>
!b = !waiops.tensor<8, [-1073741824, -268435456]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @guard_misses_interval
module @guard_misses_interval {
  waiops.graph(%a: !a, %b: !b) {
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!a) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    %z = waiops.conv %b {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!b) -> !c1
    waiops.output %y, %z : !c1, !c1
  }
}

// -----

!x = !waiops.tensor<8, [-1073741824, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @transposed
module @transposed {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv_transpose {{.*}}waiops.form = "guarded", waiops.guard = 268435455 :
    %y = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<8xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Weights that arrive with the decode give no guard.
!x = !waiops.tensor<8, [-1073741824, 1073741824]>
!w = !waiops.tensor<1, [-1, 1]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @given_weights
module @given_weights {
  waiops.graph(%x: !x, %w: !w) {
    // CHECK: waiops.fully_connected {{.*}}waiops.form = "wide"
    %y = waiops.fully_connected %x, %w {channels = 1} : (!x, !w) -> !c1
    waiops.output %y : !c1
  }
}
