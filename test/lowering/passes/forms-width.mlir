// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms \
// RUN:   | FileCheck %s --implicit-check-not=waiops.reason --implicit-check-not=waiops.guard

// An operator is narrow when its operands, results and working values all fit 32 bits.

!a = !waiops.tensor<1, [0, 1073741824]>
!b = !waiops.tensor<1, [0, 1073741823]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @greatest_narrow
module @greatest_narrow {
  waiops.graph(%a: !a, %b: !b) {
    // CHECK: waiops.add {{.*}}waiops.form = "narrow"
    %y = waiops.add %a, %b : (!a, !b) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [0, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_greatest_narrow
module @past_greatest_narrow {
  waiops.graph(%a: !a, %b: !a) {
    // CHECK: waiops.add {{.*}}waiops.form = "wide"
    // CHECK-SAME: waiops.reason = "its values, [0, 2147483648], pass 32 bits"
    %y = waiops.add %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [-1073741824, 0]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @least_narrow
module @least_narrow {
  waiops.graph(%a: !a, %b: !a) {
    // CHECK: waiops.add {{.*}}waiops.form = "narrow"
    %y = waiops.add %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [-1073741824, 0]>
!b = !waiops.tensor<1, [-1073741825, 0]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_least_narrow
module @past_least_narrow {
  waiops.graph(%a: !a, %b: !b) {
    // CHECK: waiops.add {{.*}}waiops.form = "wide"
    // CHECK-SAME: waiops.reason = "its values, [-2147483649, 0], pass 32 bits"
    %y = waiops.add %a, %b : (!a, !b) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 2147483648]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_operand
module @wide_operand {
  waiops.graph(%x: !x) {
    // CHECK: waiops.clamp {{.*}}waiops.form = "wide"
    // CHECK-SAME: waiops.reason = "its values, [0, 2147483648], pass 32 bits"
    %y = waiops.clamp %x {hi = 9} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Only the shape of a reference is read.
!x = !waiops.tensor<1, [0, 9]>
!ref = !waiops.tensor<1, [0, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_reference
module @wide_reference {
  waiops.graph(%x: !x, %ref: !ref) {
    // CHECK: waiops.crop_to {{.*}}waiops.form = "narrow"
    %y = waiops.crop_to %x, %ref : (!x, !ref) -> !c1
    // CHECK: waiops.expand {{.*}}waiops.form = "narrow"
    %z = waiops.expand %y, %ref : (!c1, !ref) -> !c1
    waiops.output %z : !c1
  }
}

// -----

// The product of a rescale may take 64 bits.
!x = !waiops.tensor<1, [0, 2147483647]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @rescale_product
module @rescale_product {
  waiops.graph(%x: !x) {
    // CHECK: waiops.rescale {{.*}}waiops.form = "narrow"
    %y = waiops.rescale %x {mul = array<i64: 1073741824>, shift = array<i64: 31>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The result fits, but the sum before its bias does not.
!x = !waiops.tensor<1, [0, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_partial_sum
module @wide_partial_sum {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    // CHECK-SAME: waiops.reason = "1 product{{s?}} at a position would not fill a tile; its values, [-1, 2147483648], pass 32 bits"
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<2> : tensor<1xi8>,
        bias = dense<-1> : tensor<1xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}
