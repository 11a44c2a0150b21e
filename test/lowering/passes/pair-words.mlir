// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-base" --waiops-build-kernels --waiops-narrow --waiops-pair-words \
// RUN:   | FileCheck %s
// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-dot mode=acc32" --waiops-build-kernels --waiops-narrow --waiops-pair-words \
// RUN:   | FileCheck %s
// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-dot" --waiops-build-kernels --waiops-narrow --waiops-pair-words \
// RUN:   | FileCheck %s --check-prefix=INT64

// With no 64-bit type, because of the target or the mode, a wide value is a low and a high word.

!a = !waiops.tensor<1, [0, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @carry
// CHECK: "compute"
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.cmpi ult
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.write {{.*}}, i32, i32
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.give
// INT64-LABEL: module @carry
// INT64: "compute"
// INT64: arith.addi {{.*}} : i64
module @carry {
  waiops.graph(%a: !a, %b: !a) {
    %y = waiops.add %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// One signed 32×32→64 product is enough.
!a = !waiops.tensor<1, [-1073741824, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @narrow_factors
// CHECK: "compute"
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.mulsi_extended
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.give
module @narrow_factors {
  waiops.graph(%a: !a, %b: !a) {
    %y = waiops.mul %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [-1099511627776, 1099511627776]>
!b = !waiops.tensor<1, [-9, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_factor
// CHECK: "compute"
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.mului_extended
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.muli
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.muli
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.give
module @wide_factor {
  waiops.graph(%a: !a, %b: !b) {
    %y = waiops.mul %a, %b : (!a, !b) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Low words compare unsigned, and high words signed.
!a = !waiops.tensor<1, [-1099511627776, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @comparison
// CHECK: "compute"
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.cmpi ult
// CHECK-NOT: {{[ (]i64}}
// CHECK: arith.cmpi slt
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.give
module @comparison {
  waiops.graph(%a: !a, %b: !a) {
    %y = waiops.min %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!a = !waiops.tensor<1, [0, 1099511627776]>
!b = !waiops.tensor<1, [1, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @long_division
// CHECK: "compute"
// CHECK-NOT: {{[ (]i64}}
// CHECK: scf.for {{.*}} -> (i32, i32, i32, i32)
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.give
module @long_division {
  waiops.graph(%a: !a, %b: !b) {
    %y = waiops.div %a, %b {round = "floor"} : (!a, !b) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<4, [0, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @loop
// CHECK: "compute"
// CHECK-NOT: {{[ (]i64}}
// CHECK: scf.for {{.*}} -> (i32, i32)
// CHECK-NOT: {{[ (]i64}}
// CHECK: waiops.give
module @loop {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<4xi8>}
        : (!x) -> !c1
    waiops.output %y : !c1
  }
}
