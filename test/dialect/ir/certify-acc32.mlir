// RUN: waiops-opt %s --split-input-file --verify-diagnostics --waiops-certify=profile=acc32

// The last input that fits.
waiops.graph(%a: !waiops.tensor<1, [-2147483648, 2147483647]>) {
  %y = waiops.clamp %a : (!waiops.tensor<1, [-2147483648, 2147483647]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The first that does not.
// expected-error @below {{overflow: input 0 has the range [0, 2147483648], which does not fit 32 bits}}
waiops.graph(%a: !waiops.tensor<1, [0, 2147483648]>) {
  %y = waiops.clamp %a {hi = 1} : (!waiops.tensor<1, [0, 2147483648]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A bound.
// expected-error @below {{overflow: op 0 (abs): channel 0 has the bound [0, 2147483648], which does not fit 32 bits}}
waiops.graph(%a: !waiops.tensor<1, [-2147483648, 0]>) {
  %y = waiops.abs %a : (!waiops.tensor<1, [-2147483648, 0]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A partial sum, though the bias brings the result back.
// expected-error @below {{channel 0 has working values and constants in [-9, 2147483648]}}
waiops.graph(%a: !waiops.tensor<1, [0, 1]>) {
  %y = waiops.conv %a {channels = 1, kernel = array<i64: 1, 2>, weights = dense<[2147483647, 1]> : tensor<2xi32>, bias = dense<[-9]> : tensor<1xi8>}
      : (!waiops.tensor<1, [0, 1]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A constant that is never used.
// expected-error @below {{channel 0 has working values and constants in [0, 2147483648]}}
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.clamp %a {hi = 2147483648} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// rescale's products and add may take 64 bits.
waiops.graph(%a: !waiops.tensor<1, [0, 2147483647]>) {
  %y = waiops.rescale %a {mul = array<i64: 2147483647>, add = array<i64: 1099511627776>, shift = array<i64: 40>}
      : (!waiops.tensor<1, [0, 2147483647]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}
