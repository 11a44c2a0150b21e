// RUN: waiops-opt %s --split-input-file --mlir-print-local-scope --waiops-certify \
// RUN:   --waiops-decide="target=vulkan-matrix" --waiops-build-kernels \
// RUN:   | FileCheck %s

// Buffers, ports and kernels with no contraction.

// (C, H, W) order exists only in the transfer buffers.
!x = !waiops.tensor<3, [0, 255]>
!c3 = !waiops.tensor<3>
// CHECK-LABEL: module @edges
// CHECK-NOT: waiops.graph
// CHECK: %[[X:.*]] = waiops.buffer "x" "input"{{.*}} offset = 128 : i64} : memref<?x?x4xi8>
// CHECK: %[[IN:.*]] = waiops.buffer "x" "transfer"
// CHECK: waiops.port "input" %[[IN]] :
// CHECK: %[[Y:.*]] = waiops.buffer "rescale" "output"{{.*}} : memref<?x?x4xi16>
// CHECK: %[[OUT:.*]] = waiops.buffer "rescale" "transfer"
// CHECK: waiops.port "output" %[[OUT]] :
// CHECK: waiops.kernel {{.*}} "import"
// CHECK: waiops.read %[[IN]][
// CHECK: waiops.write %[[X]],
// CHECK: waiops.kernel {{.*}} "compute"
// CHECK: waiops.read %[[X]][
// CHECK: waiops.write %[[Y]],
// CHECK: waiops.kernel {{.*}} "export"
// CHECK: waiops.read %[[Y]][
// CHECK: waiops.write %[[OUT]],
module @edges {
  waiops.graph(%x: !x) {
    %y = waiops.rescale %x {mul = array<i64: 100>} : (!x) -> !c3
    waiops.output %y : !c3
  }
}

// -----

// A pixel has 1, 2, 4, 8 or whole 16s of elements.
!a = !waiops.tensor<2, [0, 1]>
!b = !waiops.tensor<5, [0, 1]>
!c = !waiops.tensor<9, [0, 1]>
!d = !waiops.tensor<17, [0, 1]>
!c33 = !waiops.tensor<33>
// CHECK-LABEL: module @padded_channels
// CHECK: waiops.buffer "a" "input"{{.*}} memref<?x?x2xi8>
// CHECK: waiops.buffer "b" "input"{{.*}} memref<?x?x8xi8>
// CHECK: waiops.buffer "c" "input"{{.*}} memref<?x?x16xi8>
// CHECK: waiops.buffer "d" "input"{{.*}} memref<?x?x32xi8>
module @padded_channels {
  waiops.graph(%a: !a, %b: !b, %c: !c, %d: !d) {
    %y = waiops.concat %a, %b, %c, %d : (!a, !b, !c, !d) -> !c33
    waiops.output %y : !c33
  }
}

// -----

!x = !waiops.tensor<1, [0, 1]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @declared_sides
// CHECK: waiops.size "height" 0 in [1, 30]
// CHECK: waiops.size "width" 0 in [1, 40]
module @declared_sides {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 30, max_w = 40>) {
    %y = waiops.abs %x : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 9]>
!c4 = !waiops.tensor<4>
// CHECK-LABEL: module @four_parts
// CHECK: "compute"
// CHECK-NOT: "compute"
module @four_parts {
  waiops.graph(%x: !x) {
    %y = waiops.concat %x, %x, %x, %x : (!x, !x, !x, !x) -> !c4
    waiops.output %y : !c4
  }
}

// -----

// A longer concat is joined in a tree.
!x = !waiops.tensor<1, [0, 9]>
!c5 = !waiops.tensor<5>
// CHECK-LABEL: module @five_parts
// CHECK: "compute"{{.*}} columns [4,
// CHECK: "compute"{{.*}} columns [5,
module @five_parts {
  waiops.graph(%x: !x) {
    %y = waiops.concat %x, %x, %x, %x, %x : (!x, !x, !x, !x, !x) -> !c5
    waiops.output %y : !c5
  }
}

// -----

// A thread folds up to 64 values, and then the operator runs.
!x = !waiops.tensor<1, [0, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @one_level
// CHECK-COUNT-2: "compute"
// CHECK-NOT: "compute"
module @one_level {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 1, max_w = 64>) {
    %y = waiops.mean %x : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<1, [0, 9]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @two_levels
// CHECK-COUNT-3: "compute"
// CHECK-NOT: "compute"
module @two_levels {
  waiops.graph(%x: !x #waiops.input<name = "x", max_h = 1, max_w = 65>) {
    %y = waiops.mean %x : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

// The flag is cleared, raised by the activations' producer, and read by the sum.
!x = !waiops.tensor<8, [-1073741824, 1073741824]>
!c1 = !waiops.tensor<1>
// CHECK-LABEL: module @guard
// CHECK: %[[FLAG:.*]] = waiops.buffer "guard"
// CHECK: waiops.kernel "guard" "import"
// CHECK: waiops.write %[[FLAG]],
// CHECK: waiops.kernel "x" "import"
// CHECK: waiops.raise %[[FLAG]] if
// CHECK: waiops.kernel "conv" "compute"
// CHECK: waiops.read %[[FLAG]][
// CHECK: scf.if
// CHECK: scf.for
// CHECK: } else {
// CHECK: scf.for
module @guard {
  waiops.graph(%x: !x) {
    %y = waiops.conv %x {channels = 1, kernel = array<i64: 1, 1>, weights = dense<1> : tensor<8xi8>}
        : (!x) -> !c1
    waiops.output %y : !c1
  }
}

// -----

!x = !waiops.tensor<32, [-128, 127]>
!c32 = !waiops.tensor<32>
// CHECK-LABEL: module @dead_operator
// CHECK-NOT: "conv"
// CHECK: waiops.kernel "abs" "compute"
// CHECK-NOT: "conv"
module @dead_operator {
  waiops.graph(%x: !x) {
    %dead = waiops.conv %x {channels = 32, kernel = array<i64: 1, 1>,
        weights = dense<1> : tensor<1024xi8>} : (!x) -> !c32
    %y = waiops.abs %x : (!x) -> !c32
    waiops.output %y : !c32
  }
}
