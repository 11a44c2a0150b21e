// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels --waiops-choose-tiles \
// RUN:   | FileCheck %s

// Every kernel gets a plan. Which tile the cost model likes best is not tested.

// A thread makes as many columns as fill a 16-byte access.
!x = !waiops.tensor<16, [-127, 127]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @short_body
// CHECK: "import"{{.*}}plan = {run = 4 :
// CHECK: "compute"{{.*}}plan = {run = 16 :
// CHECK: "export"{{.*}}plan = {run = 4 :
module @short_body {
  waiops.graph(%x: !x) {
    %y = waiops.abs %x : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<16, [-1000, 1000]>
!c16 = !waiops.tensor<16>
// CHECK-LABEL: module @wider_elements
// CHECK: "compute"{{.*}}plan = {run = 8 :
module @wider_elements {
  waiops.graph(%x: !x) {
    %y = waiops.abs %x : (!x) -> !c16
    waiops.output %y : !c16
  }
}

// -----

!x = !waiops.tensor<1, [-127, 127]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @one_channel
// CHECK: "compute"{{.*}}plan = {run = 1 :
module @one_channel {
  waiops.graph(%x: !x) {
    %y = waiops.abs %x : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// A plane that is known to be small needs one copy of its kernel.
!x = !waiops.tensor<32, [-128, 127]>
!c64 = !waiops.tensor<64>
// CHECK-LABEL: module @small_plane
// CHECK-NOT: when
// CHECK: waiops.kernel "conv" "compute"{{.*}} from[%{{[0-9]+}}, %{{[0-9]+}}] attributes {{.*}}plan = {{.*}} rows =
// CHECK-NOT: "compute"
module @small_plane {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 8, max_w = 8>) {
    %y = waiops.conv %x {channels = 64, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<2048xi8>} : (!x) -> !c64
    waiops.output %y : !c64
  }
}
