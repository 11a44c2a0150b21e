// RUN: waiops-opt %s --split-input-file --verify-diagnostics --waiops-certify

// What only the whole graph shows.

// A name is defined once.
// expected-error @below {{model_mismatch: op 0 (abs): tensor 'a' is defined twice, and may be defined once}}
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.abs %a {names = ["a"]} : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A reduction needs declared sides.
// expected-error @below {{model_mismatch: op 0 (mean): a reduction over positions needs max_h and max_w on the inputs}}
waiops.graph(%a: !waiops.tensor<1, [0, 9]>) {
  %y = waiops.mean %a : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A shape rule fails in the plan.
// expected-error @below {{model_mismatch: with the declared sides, at op:0, max_pool: the padded width is 4, and the kernel needs 5}}
waiops.graph(%a: !waiops.tensor<1, [0, 9]> #waiops.input<name = "a", max_h = 4, max_w = 4>) {
  %y = waiops.max_pool %a {kernel = array<i64: 1, 5>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// The most elements.
waiops.graph(%a: !waiops.tensor<1, [0, 9]> #waiops.input<name = "a", max_h = 4, max_w = 4>) attributes {max_elems = 20} {
  %y = waiops.pad %a {pad = array<i64: 1, 0, 0, 0>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// One more.
// expected-error @below {{too_large: with the declared sides, at op:0, pad: the result has 20 elements, and max_elems is 19}}
waiops.graph(%a: !waiops.tensor<1, [0, 9]> #waiops.input<name = "a", max_h = 4, max_w = 4>) attributes {max_elems = 19} {
  %y = waiops.pad %a {pad = array<i64: 1, 0, 0, 0>}
      : (!waiops.tensor<1, [0, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// What an operator needs.
// expected-error @below {{unproven: op 0 (isqrt): channel 0 of operand 0 can be -5, and must be at least 0}}
waiops.graph(%a: !waiops.tensor<1, [-5, 9]>) {
  %y = waiops.isqrt %a : (!waiops.tensor<1, [-5, 9]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A product past 64 bits.
// expected-error @below {{overflow: op 0 (rescale): channel 0 has the product [0, 9223372036854775808], which does not fit 64 bits}}
waiops.graph(%a: !waiops.tensor<1, [0, 2]>) {
  %y = waiops.rescale %a {mul = array<i64: 4611686018427387904>, shift = array<i64: 62>}
      : (!waiops.tensor<1, [0, 2]>) -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A state starts in its range.
// expected-error @below {{unproven: state 's': init is 10, and must lie in [0, 9]}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>,
             %s: !waiops.tensor<1, [0, 9]> #waiops.input<name = "s", state = <like = "x", init = 10>>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]> next %x : !waiops.tensor<1, [0, 9]>
}

// -----

// And stays there.
// expected-error @below {{unproven: state 's': next has the bound [0, 9], and must lie in [0, 8]}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>,
             %s: !waiops.tensor<1, [0, 8]> #waiops.input<name = "s", state = <like = "x">>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]> next %x : !waiops.tensor<1, [0, 9]>
}

// -----

// Only operators have rules.
// expected-error @below {{unsupported: 'arith.constant' is not an operator of the specification}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>) {
  %c = arith.constant 1 : i32
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}
