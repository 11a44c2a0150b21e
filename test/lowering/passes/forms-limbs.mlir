// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-select-target="target=vulkan-matrix" --waiops-choose-forms \
// RUN:   | FileCheck %s --implicit-check-not=waiops.reason --implicit-check-not=waiops.guard

// A tiled sum costs its activations' limbs times its weights' limbs.

!x = !waiops.tensor<32, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @signed_byte
module @signed_byte {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-128, 128]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_signed_byte
module @past_signed_byte {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Only the width of an interval counts.
!x = !waiops.tensor<32, [1000, 1255]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @recentred_byte
module @recentred_byte {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [1000, 1256]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_recentred_byte
module @past_recentred_byte {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Padding brings 0 into the interval.
!x = !waiops.tensor<32, [1, 255]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @padded_byte
module @padded_byte {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, pad = array<i64: 0, 1, 0, 0>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [1, 256]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_padded_byte
module @past_padded_byte {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>, pad = array<i64: 0, 1, 0, 0>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A transposed convolution reads outside its input when its window passes its stride.
!x = !waiops.tensor<32, [1, 256]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @transpose_without_padding
module @transpose_without_padding {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv_transpose {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 2, 2>,
        weights = dense<1> : tensor<128xi8>, stride = array<i64: 2, 2>} : (!x) -> !c1
    // CHECK: waiops.conv_transpose {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %z = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 2, 3>,
        weights = dense<1> : tensor<192xi8>, stride = array<i64: 2, 2>} : (!x) -> !c1
    // CHECK: waiops.conv_transpose {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %w = waiops.conv_transpose %x {channels = 1, kernel = array<i64: 2, 2>,
        weights = dense<1> : tensor<128xi8>, stride = array<i64: 2, 2>,
        output_pad = array<i64: 1, 0>} : (!x) -> !c1
    waiops.output %y, %z, %w : !c1, !c1, !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 65535]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @two_limbs
module @two_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 65536]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_two_limbs
module @past_two_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 3 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 16777215]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @three_limbs
module @three_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 3 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 16777216]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_three_limbs
module @past_three_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 4 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-2147483648, 2147483647]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @four_limbs
module @four_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 4 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 2147483648]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_four_limbs
module @past_four_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard =
    // CHECK-SAME: waiops.reason = "its activations, [0, 2147483648], need more than 4 limbs; its values, [0, 68719476736], pass 32 bits"
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<32xi8>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A weight's limbs are signed, and each carries into the next, so two hold -32896..32639.
!x = !waiops.tensor<32, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @weight_limbs
module @weight_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %a = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<127> : tensor<32xi8>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %b = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<128> : tensor<32xi16>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %c = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<-128> : tensor<32xi8>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %d = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<-129> : tensor<32xi16>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %e = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<32639> : tensor<32xi16>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 3 :
    %f = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<32640> : tensor<32xi16>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %g = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<-32896> : tensor<32xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 3 :
    %h = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<-32897> : tensor<32xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 3 :
    %i = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<8355711> : tensor<32xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 4 :
    %j = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<8355712> : tensor<32xi32>} : (!x) -> !c1
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 4 :
    %k = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<2139062143> : tensor<32xi32>} : (!x) -> !c1
    waiops.output %a : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @past_four_weight_limbs
module @past_four_weight_limbs {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "wide"
    // CHECK-SAME: waiops.reason = "its weights, [0, 2139062144], need more than 4 limbs;
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<2139062144> : tensor<32xi32>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 16777215]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @nine_limb_products
module @nine_limb_products {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 9 :
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<32640> : tensor<32xi16>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [0, 16777216]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @twelve_limb_products
module @twelve_limb_products {
  waiops.graph(%x: !x) {
    // CHECK: waiops.conv {{.*}}waiops.form = "guarded", waiops.guard =
    // CHECK-SAME: waiops.reason = "12 limb products cost more than one wide one;
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>,
        weights = dense<32640> : tensor<32xi16>} : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// Weights that arrive with the decode are cut by their bounds.
!x = !waiops.tensor<32, [-128, 127]>
!w = !waiops.tensor<8, [-128, 127]>
!v = !waiops.tensor<8, [0, 128]>
!c8 = !waiops.tensor<8>
// CHECK-LABEL: module @given_weights
module @given_weights {
  waiops.graph(%x: !x, %w: !w, %v: !v) {
    // CHECK: waiops.fully_connected {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %y = waiops.fully_connected %x, %w {channels = 8} : (!x, !w) -> !c8
    // CHECK: waiops.fully_connected {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 2 :
    %z = waiops.fully_connected %x, %v {channels = 8} : (!x, !v) -> !c8
    waiops.output %y, %z : !c8, !c8
  }
}

// -----

// The gram's bound, 16 · 128², takes three limbs.
!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @attention
module @attention {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 4, max_w = 4>) {
    // CHECK: waiops.gram {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 1 :
    %g = waiops.gram %x, %x : (!x, !x) -> !c32
    // CHECK: waiops.apply {{.*}}waiops.form = "tiled.matrix", waiops.limbs = 3 :
    %y = waiops.apply %g, %x : (!c32, !x) -> !c32
    waiops.output %y : !c32
  }
}
