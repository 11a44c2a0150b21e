// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels \
// RUN:   | FileCheck %s

// A rounding shift is an addition and a shift, with each channel's constants scaled so that all
// share the shift.

!x = !waiops.tensor<1, [0, 255]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @no_shift
// CHECK: "rescale" "compute"
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @no_shift {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 3>, add = array<i64: 1>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The first channel is scaled by 2^2, with the half that rounds it.
!x = !waiops.tensor<2, [0, 255]>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @common_shift
// CHECK: "rescale" "compute"
// CHECK-DAG: waiops.per_column [12, 5]
// CHECK-DAG: waiops.per_column [12, 9]
// CHECK: arith.shrsi %{{.*}}, %c4_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @common_shift {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 3, 5>, add = array<i64: 1, 1>,
        shift = array<i64: 2, 4>} : (!x) -> !c2
    waiops.output %y : !c2
  }
}

// -----

// Rounding down adds no half.
!x = !waiops.tensor<2, [0, 255]>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @floor
// CHECK: "rescale" "compute"
// CHECK-DAG: waiops.per_column [12, 5]
// CHECK-DAG: waiops.per_column [4, 1]
// CHECK: arith.shrsi %{{.*}}, %c4_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @floor {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 3, 5>, add = array<i64: 1, 1>,
        shift = array<i64: 2, 4>, round = "floor"} : (!x) -> !c2
    waiops.output %y : !c2
  }
}

// -----

!x = !waiops.tensor<2, [0, 536870911]>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @last_common_shift
// CHECK: "rescale" "compute"
// CHECK: waiops.per_column [4, 1]
// CHECK: arith.shrsi %{{.*}}, %c4_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @last_common_shift {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 2, 4>, round = "floor"} : (!x) -> !c2
    waiops.output %y : !c2
  }
}

// -----

// Scaling would pass 32 bits, so each channel keeps its shift.
!x = !waiops.tensor<2, [0, 536870912]>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @own_shifts
// CHECK: "rescale" "compute"
// CHECK: %[[BITS:.*]] = waiops.per_column [2, 4]
// CHECK: arith.shrsi %{{.*}}, %[[BITS]] :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @own_shifts {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 2, 4>, round = "floor"} : (!x) -> !c2
    waiops.output %y : !c2
  }
}

// -----

// A product past 32 bits is aligned on a shift of 32, which is the product's high word.
!x = !waiops.tensor<2, [0, 1048576]>
!c2 = !waiops.tensor<2>
// CHECK-LABEL: module @high_word
// CHECK: "rescale" "compute"
// CHECK: waiops.per_column [122884096, 30723072]
// CHECK: arith.shrsi %{{.*}}, %c32_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @high_word {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 30001, 30003>, shift = array<i64: 20, 22>}
        : (!x) -> !c2
    waiops.output %y : !c2
  }
}

// -----

!x = !waiops.tensor<1, [0, 1048576]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @high_word_and_rest
// CHECK: "rescale" "compute"
// CHECK: arith.shrsi %{{.*}}, %c32_i64{{(_[0-9]+)?}} :
// CHECK: arith.shrsi %{{.*}}, %c8_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @high_word_and_rest {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 1073741825>, shift = array<i64: 40>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The multiplier has no room for both bits, so the operand takes one.
!x = !waiops.tensor<1, [0, 1073741823]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @lifted
// CHECK: "rescale" "compute"
// CHECK: arith.constant 1073741826 :
// CHECK: arith.shrsi %{{.*}}, %c32_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @lifted {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 536870913>, shift = array<i64: 30>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @no_room_to_lift
// CHECK: "rescale" "compute"
// CHECK: arith.constant 536870913 :
// CHECK: arith.shrsi %{{.*}}, %c30_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @no_room_to_lift {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 536870913>, shift = array<i64: 30>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_operand
// CHECK: "rescale" "compute"
// CHECK: arith.shrsi %{{.*}}, %c32_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @wide_operand {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 3>, shift = array<i64: 20>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 1125899906842624]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @wide_operand_without_room
// CHECK: "rescale" "compute"
// CHECK: arith.shrsi %{{.*}}, %c20_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @wide_operand_without_room {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 3>, shift = array<i64: 20>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A sum's bias goes through the multiplier at compile time: 1000 · 3 + 8.
!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @bias_folds_in
// CHECK: waiops.kernel "conv" "compute"
// CHECK: } body {
// CHECK: arith.constant 3008 :
// CHECK: arith.shrsi %{{.*}}, %c4_i64{{(_[0-9]+)?}} :
// CHECK-NOT: arith.shrsi
// CHECK: waiops.write
module @bias_folds_in {
  waiops.graph(%x: !x) {
    %s = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<512xi8>, bias = dense<1000> : tensor<16xi16>} : (!x) -> !c16
    %y = waiops.rescale %s {mul = array<i64: 3>, shift = array<i64: 4>} : (!c16) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<1, [0, 9223371487098961919]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @half_fits
// CHECK: "rescale" "compute"
// CHECK: arith.constant 549755813888 :
// CHECK-NOT: arith.andi
// CHECK: waiops.write
module @half_fits {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 40>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The general rule rounds from the bits that are shifted out.
!x = !waiops.tensor<1, [0, 9223371487098961920]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @half_would_wrap
// CHECK: "rescale" "compute"
// CHECK: arith.andi
// CHECK: waiops.write
module @half_would_wrap {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 40>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Where another rounding equals half_up, it takes the same form.
!x = !waiops.tensor<1, [0, 255]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @half_away_not_negative
// CHECK: "rescale" "compute"
// CHECK-NOT: arith.andi
// CHECK: waiops.write
module @half_away_not_negative {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 4>, round = "half_away"} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [-1, 255]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @half_away_negative
// CHECK: "rescale" "compute"
// CHECK: arith.andi
// CHECK: waiops.write
module @half_away_negative {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 4>, round = "half_away"} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [-1099511627776, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @double_short
// CHECK: "rescale" "compute"
// CHECK-NOT: arith.select
// CHECK: waiops.write
module @double_short {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 31>, round = "double"} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [-1099511627776, 1099511627776]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @double_long
// CHECK: "rescale" "compute"
// CHECK: arith.select
// CHECK: waiops.write
module @double_long {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {shift = array<i64: 32>, round = "double"} : (!x) -> !c1
    waiops.output %y : !c1
  }
}
