// DEFINE: %{mode} =
// DEFINE: %{forms} = waiops-opt %s --waiops-certify \
// DEFINE:   --waiops-select-target="target=vulkan-matrix mode=%{mode}" --waiops-choose-forms \
// DEFINE:   | FileCheck %s --check-prefix=%{mode}

// REDEFINE: %{mode} = default
// RUN: %{forms}
// REDEFINE: %{mode} = tiled
// RUN: %{forms}
// REDEFINE: %{mode} = untiled
// RUN: %{forms}
// REDEFINE: %{mode} = wide
// RUN: %{forms}

!bytes = !waiops.tensor<32, [-128, 127]>
!words = !waiops.tensor<8, [-2147483648, 2147483647]>
!long = !waiops.tensor<1, [0, 2147483648]>
!t = !waiops.tensor<1>
waiops.graph(%bytes: !bytes, %words: !words, %long: !long) {
  // default: waiops.form = "tiled.matrix"
  // tiled:   waiops.form = "tiled.matrix"
  // untiled: waiops.form = "narrow", waiops.reason = "the mode is untiled"
  // wide:    waiops.form = "wide", waiops.reason = "the mode is wide"
  %a = waiops.conv %bytes {channels = 1, kernel = array<i64: 1, 1>,
      weights = dense<1> : tensor<32xi8>} : (!bytes) -> !t

  // A small sum with many limbs.
  // default-NEXT: waiops.form = "guarded"
  // tiled-NEXT:   waiops.form = "tiled.matrix", waiops.limbs = 16
  // untiled-NEXT: waiops.form = "guarded"
  // wide-NEXT:    waiops.form = "wide", waiops.reason = "the mode is wide"
  %b = waiops.conv %words {channels = 1, kernel = array<i64: 1, 1>,
      weights = dense<9000000> : tensor<8xi32>} : (!words) -> !t

  // No mode makes an illegal form legal.
  // default-NEXT: waiops.form = "wide"
  // tiled-NEXT:   waiops.form = "wide"
  // untiled-NEXT: waiops.form = "wide"
  // wide-NEXT:    waiops.form = "wide"
  %c = waiops.conv %long {channels = 1, kernel = array<i64: 1, 1>,
      weights = dense<1> : tensor<1xi8>} : (!long) -> !t

  // default-NEXT: waiops.form = "narrow"
  // tiled-NEXT:   waiops.form = "narrow"
  // untiled-NEXT: waiops.form = "narrow"
  // wide-NEXT:    waiops.form = "wide", waiops.reason = "the mode is wide"
  %d = waiops.abs %a : (!t) -> !t
  waiops.output %b, %c, %d : !t, !t, !t
}
