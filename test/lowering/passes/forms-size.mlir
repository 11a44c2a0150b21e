// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms \
// RUN:   | FileCheck %s --implicit-check-not=waiops.reason --implicit-check-not=waiops.guard

// Sums that are too small, or too large, to be tiled.

!x = !waiops.tensor<16, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @fills_a_tile
module @fills_a_tile {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<256xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<15, [-128, 127]>
!c17 = !waiops.tensor<17>
// CHECK-LABEL: module @does_not_fill_a_tile
module @does_not_fill_a_tile {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "narrow"
    // CHECK-SAME: waiops.reason = "255 products at a position would not fill a tile"
    %y = waiops.conv %x {channels = 17, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<255xi8>} : (!x) -> !c17
    waiops.output %y : !c17
  }
}

// -----

!x = !waiops.tensor<1, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @taps_count
module @taps_count {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 16, 16>,
        weights = dense<1> : tensor<256xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// From 32 input channels on, any sum is tiled, even a depthwise one.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @many_channels
module @many_channels {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, groups = 32} : (!x) -> !c32
    waiops.output %y : !c32
  }
}

// -----

!x = !waiops.tensor<31, [-128, 127]>
!c31 = !waiops.tensor<31>
// CHECK-LABEL: module @too_few_channels
module @too_few_channels {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "narrow"
    // CHECK-SAME: waiops.reason = "31 products at a position would not fill a tile"
    %y = waiops.conv %x {channels = 31, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<31xi8>, groups = 31} : (!x) -> !c31
    waiops.output %y : !c31
  }
}

// -----

// A piece holds 132104 products of 127 · 128: 4718 channels of 28 taps.
!x = !waiops.tensor<37744, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @eight_pieces
module @eight_pieces {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 4, 7>,
        weights = dense<127> : tensor<1056832xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<37745, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_eight_pieces
module @past_eight_pieces {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard =
    // CHECK-SAME: waiops.reason = "its limbs' sums would pass 32 bits even in pieces;
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 4, 7>,
        weights = dense<127> : tensor<1056860xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @most_phases
module @most_phases {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv_transpose {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, stride = array<i64: 512, 512>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_most_phases
module @past_most_phases {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv_transpose {{.*}}waiops.form = "narrow"
    // CHECK-SAME: waiops.reason = "its phases or its window are too large to tile"
    %y = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, stride = array<i64: 512, 513>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A window that has no room in shared memory is unfolded, to a depth of at most 2^22.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @deepest_window
module @deepest_window {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 32, kernel = array<i64: 256, 512>,
        weights = dense<0> : tensor<4194304xi8>, groups = 32} : (!x) -> !c32
    waiops.output %y : !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @past_deepest_window
module @past_deepest_window {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "narrow"
    // CHECK-SAME: waiops.reason = "its phases or its window are too large to tile"
    %y = waiops.conv %x {channels = 32, kernel = array<i64: 256, 513>,
        weights = dense<0> : tensor<4202496xi8>, groups = 32} : (!x) -> !c32
    waiops.output %y : !c32
  }
}
