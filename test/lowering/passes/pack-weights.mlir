// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels --waiops-choose-tiles --waiops-pack-weights \
// RUN:   | FileCheck %s --implicit-check-not="} weights {"

// A tiled kernel's weights region becomes a kernel of its own.

// They are packed once, when the model is loaded.
!x = !waiops.tensor<32, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @static_weights
// CHECK: %[[PACKED:.*]] = waiops.buffer "conv" "resident"
// CHECK: waiops.kernel "conv" "initialise"
// CHECK: waiops.write %[[PACKED]],
// CHECK: waiops.kernel "conv" "compute"{{.*}} packed %[[PACKED]] :
module @static_weights {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 8, max_w = 8>) {
    %y = waiops.conv %x {channels = 16, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<512xi8>} : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

// These are packed for each decode.
!x = !waiops.tensor<32, [-128, 127]>
!w = !waiops.tensor<16, [-128, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @given_weights
// CHECK: %[[W:.*]] = waiops.buffer "w" "input"
// CHECK: %[[PACKED:.*]] = waiops.buffer "fully_connected" "working"
// CHECK-NOT: "initialise"
// CHECK: "compute"
// CHECK: waiops.read %[[W]][
// CHECK: waiops.write %[[PACKED]],
// CHECK: "compute"{{.*}} packed %[[PACKED]] :
module @given_weights {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 1, max_w = 32>,
               %w: !w #waiops.input<name = "w", max_h = 1, max_w = 32>) {
    %y = waiops.fully_connected %x, %w {channels = 16} : (!x, !w) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<1, [-128, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @untiled
// CHECK-NOT: resident
// CHECK-NOT: packed
module @untiled {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<1xi8>}
        : (!x) -> !c1
    waiops.output %y : !c1
  }
}
