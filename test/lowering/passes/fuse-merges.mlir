// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms --waiops-fuse \
// RUN:   | FileCheck %s --implicit-check-not=waiops.stored --implicit-check-not=waiops.terms

// A tiled convolution merges into the one kernel that reads it through `take` or `pixel_shuffle`.
// An operator is stored, or has terms, only where a check says so.

// Each take needs the sum at its own channels, which is one term.
!x = !waiops.tensor<32, [-128, 127]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @two_takes
module @two_takes {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.terms = 2 :
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<128xi8>} : (!x) -> !c4
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c4) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c4) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    waiops.output %m1 : !c2
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c8 = !waiops.tensor<8>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @four_takes
module @four_takes {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.terms = 4 :
    %s = waiops.conv %x {channels = 8, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<256xi8>} : (!x) -> !c8
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c8) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c8) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t2 = waiops.take %s {indices = array<i64: 4, 5>} : (!c8) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t3 = waiops.take %s {indices = array<i64: 6, 7>} : (!c8) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 0 :
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 0 :
    %m2 = waiops.max %m1, %t2 : (!c2, !c2) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %m3 = waiops.max %m2, %t3 : (!c2, !c2) -> !c2
    waiops.output %m3 : !c2
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c10 = !waiops.tensor<10>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @five_takes
module @five_takes {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 10, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<320xi8>} : (!x) -> !c10
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c10) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c10) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t2 = waiops.take %s {indices = array<i64: 4, 5>} : (!c10) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t3 = waiops.take %s {indices = array<i64: 6, 7>} : (!c10) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t4 = waiops.take %s {indices = array<i64: 8, 9>} : (!c10) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    %m2 = waiops.max %m1, %t2 : (!c2, !c2) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    %m3 = waiops.max %m2, %t3 : (!c2, !c2) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %m4 = waiops.max %m3, %t4 : (!c2, !c2) -> !c2
    waiops.output %m4 : !c2
  }
}

// -----

// Two limbs by three make four powers for each term.
!x = !waiops.tensor<32, [0, 65535]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @eight_accumulators
module @eight_accumulators {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.terms = 2 :
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<32640> : tensor<128xi16>} : (!x) -> !c4
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c4) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c4) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    waiops.output %m1 : !c2
  }
}

// -----

!x = !waiops.tensor<32, [0, 65535]>
!c6 = !waiops.tensor<6>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @nine_accumulators
module @nine_accumulators {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 6, kernel = array<i64: 1, 1>,
        weights = dense<128> : tensor<192xi16>} : (!x) -> !c6
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c6) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c6) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t2 = waiops.take %s {indices = array<i64: 4, 5>} : (!c6) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %m2 = waiops.max %m1, %t2 : (!c2, !c2) -> !c2
    waiops.output %m2 : !c2
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @grouped
module @grouped {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<64xi8>, groups = 2} : (!x) -> !c4
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c4) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c4) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    waiops.output %m1 : !c2
  }
}

// -----

!x = !waiops.tensor<1, [-128, 127]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @untiled
module @untiled {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<4xi8>}
        : (!x) -> !c4
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t0 = waiops.take %s {indices = array<i64: 0, 1>} : (!c4) -> !c2
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t1 = waiops.take %s {indices = array<i64: 2, 3>} : (!c4) -> !c2
    // CHECK: waiops.max {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %m1 = waiops.max %t0, %t1 : (!c2, !c2) -> !c2
    waiops.output %m1 : !c2
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @sum_is_an_output
module @sum_is_an_output {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<128xi8>} : (!x) -> !c4
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t = waiops.take %s {indices = array<i64: 1, 0>} : (!c4) -> !c2
    // CHECK: waiops.abs {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.abs %t : (!c2) -> !c2
    waiops.output %s, %y : !c4, !c2
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c4 = !waiops.tensor<4>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @costly_user
module @costly_user {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 4, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<128xi8>} : (!x) -> !c4
    // CHECK: waiops.take {{.*}}waiops.kernel = 1 :
    %t = waiops.take %s {indices = array<i64: 1, 0>} : (!c4) -> !c2
    // CHECK: waiops.bucketize {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.bucketize %t {thresholds = dense<[0, 5]> : tensor<2xi16>} : (!c2) -> !c2
    waiops.output %y : !c2
  }
}

// -----

// The epilogue goes on, before the shuffle and after it.
!x = !waiops.tensor<32, [-128, 127]>
!skip = !waiops.tensor<4, [0, 255]>
!c16 = !waiops.tensor<16>
!c4 = !waiops.tensor<4>
// CHECK-LABEL: module @shuffle
module @shuffle {
  waiops.graph(%x: !x, %skip: !skip) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<512xi8>} : (!x) -> !c16
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r = waiops.rescale %s {shift = array<i64: 5>} : (!c16) -> !c16
    // CHECK: waiops.pixel_shuffle {{.*}}waiops.kernel = 0 :
    %p = waiops.pixel_shuffle %r {factor = 2} : (!c16) -> !c4
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %p, %skip : (!c4, !skip) -> !c4
    waiops.output %y : !c4
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
!c4 = !waiops.tensor<4>
// CHECK-LABEL: module @shuffle_and_another_user
module @shuffle_and_another_user {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<512xi8>} : (!x) -> !c16
    // CHECK: waiops.pixel_shuffle {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.pixel_shuffle %s {factor = 2} : (!c16) -> !c4
    // CHECK: waiops.max_pool {{.*}}waiops.kernel = 2 :
    // CHECK-SAME: waiops.stored
    %z = waiops.max_pool %s {kernel = array<i64: 2, 2>} : (!c16) -> !c16
    waiops.output %y, %z : !c4, !c16
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
!c4 = !waiops.tensor<4>
// CHECK-LABEL: module @shuffle_after_transpose
module @shuffle_after_transpose {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv_transpose {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %s = waiops.conv_transpose %x {channels = 16, kernel = array<i64: 2, 2>,
        weights = dense<1> : tensor<2048xi8>, stride = array<i64: 2, 2>} : (!x) -> !c16
    // CHECK: waiops.pixel_shuffle {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.pixel_shuffle %s {factor = 2} : (!c16) -> !c4
    waiops.output %y : !c4
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
!c4 = !waiops.tensor<4>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @second_shuffle
module @second_shuffle {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<512xi8>} : (!x) -> !c16
    // CHECK: waiops.pixel_shuffle {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %p = waiops.pixel_shuffle %s {factor = 2} : (!c16) -> !c4
    // CHECK: waiops.pixel_shuffle {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.pixel_shuffle %p {factor = 2} : (!c4) -> !c1
    waiops.output %y : !c1
  }
}
