// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms --waiops-fuse --waiops-choose-storage \
// RUN:   | FileCheck %s

// Storage is a pair: an element's bytes, and the offset that it is stored less. The graph has a
// pair for each input.

!a = !waiops.tensor<1, [-128, 127]>
!b = !waiops.tensor<1, [0, 128]>
!c = !waiops.tensor<1, [1000, 1255]>
!d = !waiops.tensor<1, [1000, 1256]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @one_byte
// CHECK: waiops.storage = array<i64: 1, 0, 1, 128, 1, 1128, 2, 0>
module @one_byte {
  waiops.graph(%a: !a, %b: !b, %c: !c, %d: !d) {
    %y = waiops.max %a, %a : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [-32768, 32767]>
!b = !waiops.tensor<1, [0, 65535]>
!c = !waiops.tensor<1, [0, 65536]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @two_bytes
// CHECK: waiops.storage = array<i64: 2, 0, 2, 32768, 4, 0>
module @two_bytes {
  waiops.graph(%a: !a, %b: !b, %c: !c) {
    %y = waiops.max %a, %a : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A narrow interval outside 32 bits is not recentred.
!a = !waiops.tensor<1, [-2147483648, 2147483647]>
!b = !waiops.tensor<1, [0, 2147483648]>
!c = !waiops.tensor<1, [1099511627776, 1099511627777]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @four_bytes
// CHECK: waiops.storage = array<i64: 4, 0, 8, 0, 8, 0>
module @four_bytes {
  waiops.graph(%a: !a, %b: !b, %c: !c) {
    %y = waiops.max %a, %a : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The stored range stays inside 32 bits.
!a = !waiops.tensor<1, [2147483646, 2147483647]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @offset_near_the_top
// CHECK: waiops.storage = array<i64: 1, 2147483520>
module @offset_near_the_top {
  waiops.graph(%a: !a) {
    %y = waiops.max %a, %a : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @results
module @results {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv
    // CHECK-NOT: waiops.storage
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.clamp {{.*}}waiops.storage = array<i64: 1, 128>
    %y = waiops.clamp %s {lo = 0, hi = 255} : (!c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// The stored form of 0 must exist.
!a = !waiops.tensor<32, [1, 255]>
!b = !waiops.tensor<32, [1, 256]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @padded_by_a_tiled_sum
// CHECK: waiops.storage = array<i64: 1, 128, 2, 0>
module @padded_by_a_tiled_sum {
  waiops.graph(%a: !a, %b: !b) {
    %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, pad = array<i64: 1, 0, 0, 0>} : (!a) -> !c1
    %z = waiops.conv %b {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, pad = array<i64: 1, 0, 0, 0>} : (!b) -> !c1
    waiops.output %y, %z : !c1, !c1
  }
}

// -----

!x = !waiops.tensor<1, [1, 256]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @padded_by_an_untiled_sum
// CHECK: waiops.storage = array<i64: 1, 129>
module @padded_by_an_untiled_sum {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<1xi8>,
        pad = array<i64: 1, 0, 0, 0>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}
