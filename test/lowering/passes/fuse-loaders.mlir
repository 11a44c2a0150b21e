// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms --waiops-fuse \
// RUN:   | FileCheck %s --implicit-check-not=waiops.stored --implicit-check-not=waiops.terms

// What a kernel computes as it reads, so that it need not be stored. An operator is stored, or has
// terms, only where a check says so.

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @pad
module @pad {
  waiops.graph(%x: !x) {
    // CHECK: waiops.pad {{.*}}waiops.kernel = 0 :
    %v = waiops.pad %x {pad = array<i64: 1, 1, 1, 1>, mode = "reflect"} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!c32) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @pad_same
module @pad_same {
  waiops.graph(%x: !x) {
    // CHECK: waiops.pad_same {{.*}}waiops.kernel = 0 :
    %v = waiops.pad_same %x {kernel = array<i64: 3, 3>} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!c32) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @pad_rep
module @pad_rep {
  waiops.graph(%x: !x) {
    // CHECK: waiops.pad_rep {{.*}}waiops.kernel = 0 :
    %v = waiops.pad_rep %x {multiple = 4} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!c32) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @crop
module @crop {
  waiops.graph(%x: !x) {
    // CHECK: waiops.crop {{.*}}waiops.kernel = 0 :
    %v = waiops.crop %x {y = 1, x = 1, h = 4, w = 4} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!c32) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!ref = !waiops.tensor<1, [0, 1]>
!c32 = !waiops.tensor<32>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @crop_to
module @crop_to {
  waiops.graph(%x: !x, %ref: !ref) {
    // CHECK: waiops.crop_to {{.*}}waiops.kernel = 0 :
    %v = waiops.crop_to %x, %ref : (!x, !ref) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!c32) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c2 = !waiops.tensor<2>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @take
module @take {
  waiops.graph(%x: !x) {
    // CHECK: waiops.take {{.*}}waiops.kernel = 0 :
    %v = waiops.take %x {indices = array<i64: 3, 1>} : (!x) -> !c2
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<256xi8>} : (!c2) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c96 = !waiops.tensor<96>
!c128 = !waiops.tensor<128>
// CHECK-LABEL: module @three_parts
module @three_parts {
  waiops.graph(%x: !x) {
    // CHECK: waiops.concat {{.*}}waiops.kernel = 0 :
    %v = waiops.concat %x, %x, %x : (!x, !x, !x) -> !c96
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 128, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<12288xi8>} : (!c96) -> !c128
    waiops.output %y : !c128
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c128 = !waiops.tensor<128>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @four_parts
module @four_parts {
  waiops.graph(%x: !x) {
    // CHECK: waiops.concat {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %v = waiops.concat %x, %x, %x, %x : (!x, !x, !x, !x) -> !c128
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<4096xi8>} : (!c128) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// A loader makes one move.
!x = !waiops.tensor<32, [-128, 127]>
!c64 = !waiops.tensor<64>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @two_moves
module @two_moves {
  waiops.graph(%x: !x) {
    // CHECK: waiops.concat {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %u = waiops.concat %x, %x : (!x, !x) -> !c64
    // CHECK: waiops.pad {{.*}}waiops.kernel = 1 :
    %v = waiops.pad %u {pad = array<i64: 1, 1, 1, 1>} : (!c64) -> !c64
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<2048xi8>} : (!c64) -> !c32
    waiops.output %y : !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @two_users
module @two_users {
  waiops.graph(%x: !x) {
    // CHECK: waiops.pad {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %v = waiops.pad %x {pad = array<i64: 1, 1, 1, 1>} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 2 :
    // CHECK-SAME: waiops.stored
    %z = waiops.conv %v {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<512xi8>} : (!c32) -> !c16
    waiops.output %y, %z : !c32, !c16
  }
}

// -----

!x = !waiops.tensor<1, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @untiled_user
module @untiled_user {
  waiops.graph(%x: !x) {
    // CHECK: waiops.pad {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %v = waiops.pad %x {pad = array<i64: 1, 1, 1, 1>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %v {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<1xi8>}
        : (!c1) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A cheap step on an input goes with its user.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @step_on_an_input
module @step_on_an_input {
  waiops.graph(%x: !x) {
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r = waiops.rescale %x {mul = array<i64: 3>} : (!x) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %s = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.add {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %s, %r : (!c32, !c32) -> !c32
    waiops.output %y : !c32
  }
}

// -----

// A 1×1 sum repeats a cheap step on a tensor that is stored anyway.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c256 = !waiops.tensor<256>
// CHECK-LABEL: module @recomputed
module @recomputed {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r = waiops.rescale %a {mul = array<i64: 2>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r {channels = 256, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<8192xi8>} : (!c32) -> !c256
    waiops.output %a, %y : !c32, !c256
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
!c257 = !waiops.tensor<257>
// CHECK-LABEL: module @too_many_outputs
module @too_many_outputs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %r = waiops.rescale %a {mul = array<i64: 2>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r {channels = 257, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<8224xi8>} : (!c32) -> !c257
    waiops.output %a, %y : !c32, !c257
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @has_a_halo
module @has_a_halo {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %r = waiops.rescale %a {mul = array<i64: 2>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r {channels = 32, kernel = array<i64: 1, 2>,
        weights = dense<1> : tensor<2048xi8>} : (!c32) -> !c32
    waiops.output %a, %y : !c32, !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @source_is_wider
module @source_is_wider {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %r = waiops.rescale %a {shift = array<i64: 6>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!c32) -> !c32
    waiops.output %a, %y : !c32, !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @longest_chain
module @longest_chain {
  waiops.graph(%x: !x) {
    // CHECK: waiops.max_pool {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %p = waiops.max_pool %x {kernel = array<i64: 2, 2>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r0 = waiops.rescale %p {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r1 = waiops.rescale %r0 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r2 = waiops.rescale %r1 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r3 = waiops.rescale %r2 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r3 {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!c32) -> !c32
    waiops.output %p, %y : !c32, !c32
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @past_longest_chain
module @past_longest_chain {
  waiops.graph(%x: !x) {
    // CHECK: waiops.max_pool {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %p = waiops.max_pool %x {kernel = array<i64: 2, 2>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r0 = waiops.rescale %p {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r1 = waiops.rescale %r0 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r2 = waiops.rescale %r1 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %r3 = waiops.rescale %r2 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %r4 = waiops.rescale %r3 {add = array<i64: 1>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.conv %r4 {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!c32) -> !c32
    waiops.output %p, %y : !c32, !c32
  }
}

// -----

// The byte is stored, and not the two that it is scaled to.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @narrower_source
module @narrower_source {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.kernel = 0 :
    %a = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    // CHECK-SAME: waiops.stored
    %byte = waiops.rescale %a {shift = array<i64: 6>} : (!c32) -> !c32
    // CHECK: waiops.rescale {{.*}}waiops.kernel = 0 :
    %scaled = waiops.rescale %byte {mul = array<i64: 100>} : (!c32) -> !c32
    // CHECK: waiops.conv {{.*}}waiops.kernel = 1 :
    %b = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<2> : tensor<1024xi8>} : (!x) -> !c32
    // CHECK: waiops.add {{.*}}waiops.kernel = 1 :
    // CHECK-SAME: waiops.stored
    %y = waiops.add %b, %scaled : (!c32, !c32) -> !c32
    waiops.output %y : !c32
  }
}
