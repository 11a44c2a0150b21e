// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels --waiops-narrow \
// RUN:   | FileCheck %s

// A value stays 64 bits wide only if it passes 32 bits and something needs its high word.

!a = !waiops.tensor<1, [0, 1073741824]>
!b = !waiops.tensor<1, [0, 1073741823]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @fits
// CHECK: "compute"
// CHECK-NOT: : i64{{$}}
// CHECK: arith.addi {{.*}} : i32
// CHECK-NOT: : i64{{$}}
// CHECK: waiops.write {{.*}}xi32>, i32{{$}}
module @fits {
  waiops.graph(%a: !a, %b: !b) {
    %y = waiops.add %a, %b : (!a, !b) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Memory is reached through words, even then.
!a = !waiops.tensor<1, [0, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @does_not_fit
// CHECK: "compute"
// CHECK: arith.extsi
// CHECK: arith.addi {{.*}} : i64
// CHECK: waiops.write {{.*}}xi64>, i32, i32
module @does_not_fit {
  waiops.graph(%a: !a, %b: !a) {
    %y = waiops.add %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_read
// CHECK: "compute"
// CHECK: waiops.read %{{.*}}xi64> -> i32
// CHECK: waiops.read high %{{.*}}xi64> -> i32
// CHECK: arith.minsi {{.*}} : i64
// CHECK: arith.trunci
module @wide_read {
  waiops.graph(%x: !x) {
    %y = waiops.clamp %x {hi = 9} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The result is narrow, and a difference needs only low words.
!a = !waiops.tensor<1, [1099511627776, 1099511627785]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @low_word_is_enough
// CHECK: "compute"
// CHECK-NOT: high
// CHECK: arith.subi {{.*}} : i32
// CHECK-NOT: : i64{{$}}
// CHECK: waiops.write
module @low_word_is_enough {
  waiops.graph(%a: !a, %b: !a) {
    %y = waiops.sub %a, %b : (!a, !a) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 2147483647]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @rescale_product
// CHECK: "compute"
// CHECK: arith.muli {{.*}} : i64
// CHECK: arith.trunci
// CHECK: arith.shrsi {{.*}} : i32
module @rescale_product {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 1073741825>, shift = array<i64: 40>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<4, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @narrow_loop
// CHECK: "compute"
// CHECK: scf.for {{.*}} -> (i32)
module @narrow_loop {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 3, 3>,
        weights = dense<1> : tensor<36xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A guarded sum has a narrow loop and a wide one.
!x = !waiops.tensor<8, [-1073741824, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @guarded_loops
// CHECK: waiops.kernel "conv" "compute"
// CHECK: scf.if
// CHECK-DAG: scf.for {{.*}} -> (i32)
// CHECK-DAG: scf.for {{.*}} -> (i64)
module @guarded_loops {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!x) -> !c1
    waiops.output %y : !c1
  }
}
