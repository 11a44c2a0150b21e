// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels \
// RUN:   | FileCheck %s

// How a sum becomes a contraction: its taps, phases, limbs and terms.

!x = !waiops.tensor<32, [-128, 127]>
!c20 = !waiops.tensor<20>
// CHECK-LABEL: module @window
// CHECK: waiops.kernel "conv" "compute"{{.*}} columns [20, 32, 1, 1]
// CHECK-SAME: column_first = array<i64: -2>, column_step = 1 : i64, column_tap_step = 3 : i64, column_taps = array<i64: 2>
// CHECK-SAME: padded = 1
// CHECK-SAME: row_first = array<i64: -1>, row_step = 2 : i64, row_tap_step = 1 : i64, row_taps = array<i64: 3>
// CHECK-SAME: span = 32
module @window {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 20, kernel = array<i64: 3, 2>,
        weights = dense<1> : tensor<3840xi8>, stride = array<i64: 2, 1>,
        dilation = array<i64: 1, 3>, pad = array<i64: 1, 2, 0, 0>} : (!x) -> !c20
    waiops.output %y : !c20
  }
}

// -----

// The centre's product with the weights joins the bias: 128 · 3 · 32 + 5. The recentred sum has its
// own bound.
!x = !waiops.tensor<32, [0, 255]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @recentred
// CHECK: waiops.kernel "conv" "compute"{{.*}} columns [16, 16, 1, 1]
// CHECK-SAME:  limbs = 1 : i64, offset = 128 : i64, padded = 0
// CHECK: } body {
// CHECK: waiops.assume %arg2 in [-12288, 12288]
// CHECK: arith.constant 12293 :
module @recentred {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<3> : tensor<512xi8>, bias = dense<5> : tensor<16xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

// Two limbs by two give the body a sum for each of three powers of 256.
!x = !waiops.tensor<32, [-32768, 32767]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @limbs
// CHECK: waiops.kernel "conv" "compute"{{.*}} columns [16, 16, 1, 1]
// CHECK-SAME:  limbs = 2 : i64, offset = 0
// CHECK-SAME: terms = 1 : i64, weight_limbs = 2
// CHECK: } body {
// CHECK-NEXT: ^bb0(%arg0: i64, %arg1: i64, %arg2: i64, %arg3: i64, %arg4: i64):
module @limbs {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<300> : tensor<512xi16>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

// 132104 products of 127 · 128 fit 32 bits.
!x = !waiops.tensor<16513, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @one_piece
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: terms = 1 :
module @one_piece {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 2, 4>,
        weights = dense<127> : tensor<132104xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// 132105 do not.
!x = !waiops.tensor<8807, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @two_pieces
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: terms = 2 :
module @two_pieces {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 3, 5>,
        weights = dense<127> : tensor<132105xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Each column's weights begin at its group.
!x = !waiops.tensor<32, [-128, 127]>
!c4 = !waiops.tensor<4>
// CHECK-LABEL: module @groups
// CHECK: waiops.kernel "conv" "compute"{{.*}} columns [4, 4, 1, 1]
// CHECK-SAME: span = 16 : i64, start = array<i64: 0, 0, 16, 16>
module @groups {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<64xi8>, groups = 2} : (!x) -> !c4
    waiops.output %y : !c4
  }
}

// -----

// With many columns, each phase of a transposed convolution has its own taps.
!x = !waiops.tensor<32, [-128, 127]>
!c9 = !waiops.tensor<9>
// CHECK-LABEL: module @phases_apart
// CHECK: waiops.kernel "conv_transpose" "compute"{{.*}} columns [9, 16, 2, 2]
// CHECK-SAME: column_first = array<i64: -1, 0>
// CHECK-SAME: column_taps = array<i64: 2, 1>
// CHECK-SAME: row_taps = array<i64: 2, 1>
module @phases_apart {
  waiops.graph(%x: !x) {
    %y = waiops.conv_transpose %x {channels = 9, kernel = array<i64: 3, 3>,
        weights = dense<1> : tensor<2592xi8>, stride = array<i64: 2, 2>} : (!x) -> !c9
    waiops.output %y : !c9
  }
}

// -----

// With up to 32, they share one window.
!x = !waiops.tensor<32, [-128, 127]>
!c8 = !waiops.tensor<8>
// CHECK-LABEL: module @phases_together
// CHECK: waiops.kernel "conv_transpose" "compute"{{.*}} columns [8, 8, 2, 2]
// CHECK-SAME: column_first = array<i64: -1>
// CHECK-SAME: column_taps = array<i64: 2>
// CHECK-SAME: row_taps = array<i64: 2>
module @phases_together {
  waiops.graph(%x: !x) {
    %y = waiops.conv_transpose %x {channels = 8, kernel = array<i64: 3, 3>,
        weights = dense<1> : tensor<2304xi8>, stride = array<i64: 2, 2>} : (!x) -> !c8
    waiops.output %y : !c8
  }
}

// -----

// Each phase folds the centre into the bias by its own weights: two taps, and one.
!x = !waiops.tensor<32, [0, 255]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @centre_by_phase
// CHECK: waiops.kernel "conv_transpose" "compute"
// CHECK: } body {
// CHECK: waiops.per_column [8192, 4096]
module @centre_by_phase {
  waiops.graph(%x: !x) {
    %y = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 1, 3>,
        weights = dense<1> : tensor<96xi8>, stride = array<i64: 1, 2>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Up to 8 inputs have each row of their taps laid out along the depth.
!x = !waiops.tensor<8, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @unfolded
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: column_taps = array<i64: 1>
// CHECK-SAME: depth_channels = 8 : i64, depth_period = 8 : i64, depth_periods = 3
// CHECK-SAME: row_taps = array<i64: 3>, span = 24
module @unfolded {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 3, 3>,
        weights = dense<1> : tensor<1152xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<9, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @not_unfolded
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: column_taps = array<i64: 3>
// CHECK-SAME: depth_periods = 1 :
// CHECK-SAME: span = 9 :
module @not_unfolded {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 3, 3>,
        weights = dense<1> : tensor<1296xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @tallest_halo
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: depth_periods = 1 :
// CHECK-SAME: row_taps = array<i64: 8>
module @tallest_halo {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 8, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @past_tallest_halo
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: depth_periods = 9 :
// CHECK-SAME: row_taps = array<i64: 1>
module @past_tallest_halo {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 9, 1>,
        weights = dense<1> : tensor<4608xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @halo_too_wide
// CHECK: waiops.kernel "conv" "compute"
// CHECK-SAME: depth_periods = 2 :
module @halo_too_wide {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 1, 2>,
        weights = dense<1> : tensor<1024xi8>, dilation = array<i64: 1, 2000>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

// A merged pixel_shuffle becomes phases.
!x = !waiops.tensor<32, [-128, 127]>
!c27 = !waiops.tensor<27>
!c3 = !waiops.tensor<3>
// CHECK-LABEL: module @shuffle
// CHECK: waiops.kernel "conv" "compute"{{.*}} columns [3, 4, 3, 3]
// CHECK-NOT: "compute"
module @shuffle {
  waiops.graph(%x: !x) {
    %s = waiops.conv %x {channels = 27, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<864xi8>} : (!x) -> !c27
    %y = waiops.pixel_shuffle %s {factor = 3} : (!c27) -> !c3
    waiops.output %y : !c3
  }
}

// -----

// Merged takes become terms.
!x = !waiops.tensor<32, [-128, 127]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @takes
// CHECK: waiops.kernel "conv" "compute"{{.*}} columns [2, 2, 1, 1]
// CHECK-SAME: terms = 2 :
// CHECK-NOT: "compute"
module @takes {
  waiops.graph(%x: !x) {
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<128xi8>} : (!x) -> !c4
    %a = waiops.take %s {indices = array<i64: 0, 1>} : (!c4) -> !c2
    %b = waiops.take %s {indices = array<i64: 2, 3>} : (!c4) -> !c2
    %y = waiops.mul %a, %b : (!c2, !c2) -> !c2
    waiops.output %y : !c2
  }
}

// -----

// Weights that arrive with the decode are summed first, if the centre needs that.
!x = !waiops.tensor<32, [0, 255]>
!w = !waiops.tensor<8, [-128, 127]>
!c8 = !waiops.tensor<8>
// CHECK-LABEL: module @given_weights_centred
// CHECK: "compute"
// CHECK-NOT: contraction
// CHECK: waiops.write %[[SUMS:[0-9]+]],
// CHECK: "compute"{{.*}}contraction
// CHECK: } body {
// CHECK: waiops.read %[[SUMS]][
module @given_weights_centred {
  waiops.graph(%x: !x, %w: !w) {
    %y = waiops.fully_connected %x, %w {channels = 8} : (!x, !w) -> !c8
    waiops.output %y : !c8
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!w = !waiops.tensor<8, [-128, 127]>
!c8 = !waiops.tensor<8>
// CHECK-LABEL: module @given_weights_not_centred
// CHECK-NOT: "compute"
// CHECK: "compute"{{.*}}contraction
module @given_weights_not_centred {
  waiops.graph(%x: !x, %w: !w) {
    %y = waiops.fully_connected %x, %w {channels = 8} : (!x, !w) -> !c8
    waiops.output %y : !c8
  }
}

// -----

// Each row of sites is a piece of the plane, and a later kernel adds the pieces.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @gram
// CHECK: "compute"
// CHECK-SAME: span = 256 :
// CHECK-SAME: weights_by_row = 1
// CHECK: "compute"
// CHECK: scf.for
module @gram {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 32, max_w = 32>) {
    %y = waiops.gram %x, %x : (!x, !x) -> !c32
    waiops.output %y : !c32
  }
}
