// Each pipeline is its passes in order, and the IR between two passes holds all that they share.

// RUN: waiops-opt %s --waiops-certify -o %t.graph
// RUN: waiops-opt %t.graph --waiops-decide="target=vulkan-matrix lanes" -o %t.decided
// RUN: waiops-opt %t.graph --waiops-select-target="target=vulkan-matrix lanes" \
// RUN:   | waiops-opt --waiops-choose-forms | waiops-opt --waiops-fuse \
// RUN:   | waiops-opt --waiops-choose-storage | diff - %t.decided
// RUN: FileCheck %s --check-prefix=DECIDED < %t.decided

// RUN: waiops-opt %t.graph --waiops-lower="target=vulkan-matrix lanes" -o %t.lowered
// RUN: waiops-opt %t.decided --waiops-build-kernels | waiops-opt --waiops-choose-tiles \
// RUN:   | waiops-opt --waiops-pack-weights | waiops-opt --waiops-narrow \
// RUN:   | waiops-opt --waiops-pair-words | waiops-opt --waiops-reuse-buffers | diff - %t.lowered
// RUN: FileCheck %s --check-prefix=LOWERED --implicit-check-not=waiops.graph < %t.lowered

// DECIDED:      waiops.graph{{.*}}waiops.storage = array<i64: 1, 128>
// DECIDED-NEXT: waiops.conv {{.*}} waiops.form = "tiled.matrix", waiops.kernel = 0
// DECIDED-NEXT: waiops.rescale {{.*}} waiops.kernel = 0 {{.*}} waiops.stored

// LOWERED: waiops.program
// LOWERED: waiops.buffer "x" "input"{{.*}} slot
// LOWERED: waiops.kernel "conv" "initialise"
// LOWERED: waiops.kernel "conv" "compute"{{.*}} packed {{.*}} plan =
// LOWERED-NEXT: ^bb0(%arg0: i32, %arg1: i32):
!x = !waiops.tensor<32, [0, 255]>
!t = !waiops.tensor<16>
waiops.graph(%x: !x) {
  %s = waiops.conv %x {channels = 16, kernel = array<i64: 3, 3>,
      weights = dense<3> : tensor<4608xi8>} : (!x) -> !t
  %y = waiops.rescale %s {mul = array<i64: 1234567>, shift = array<i64: 30>} : (!t) -> !t
  waiops.output %y : !t
}
