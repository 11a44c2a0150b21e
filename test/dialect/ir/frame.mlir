// RUN: waiops-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

// The tensor type, and what a graph declares.

// A tensor's channels.
// expected-error @below {{a tensor has 0 channels, and must have 1..65536}}
!t = !waiops.tensor<0>

// -----

// Its count of intervals.
// expected-error @below {{a tensor has 2 intervals, and must have none, one, or one for each of 3 channels}}
!t = !waiops.tensor<3, [0, 1], [0, 2]>

// -----

// Their ends.
// expected-error @below {{the interval [1, 0] is empty}}
!t = !waiops.tensor<1, [1, 0]>

// -----

// An input has a range.
// expected-error @below {{input 1 must be a waiops tensor with one interval}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>, %y: !waiops.tensor<1>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}

// -----

// A graph has an input.
// expected-error @below {{field_range: inputs is empty, and must have at least one entry}}
waiops.graph() {
  %y = waiops.constant {shape = array<i64: 1, 1, 1>, data = dense<1> : tensor<1xi8>}
      : () -> !waiops.tensor<1>
  waiops.output %y : !waiops.tensor<1>
}

// -----

// A graph ends with its outputs.
// expected-error @below {{must end with waiops.output}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>) {
  "other.end"() : () -> ()
}

// -----

// Each argument is declared.
// expected-error @below {{has 1 arguments, and declares 0 inputs}}
"waiops.graph"() <{inputs = []}> ({
^body(%x: !waiops.tensor<1, [0, 9]>):
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}) : () -> ()

// -----

// A name is not empty.
// expected-error @below {{field_range: input 0: a name has 0 bytes, and must have 1..256}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]> #waiops.input<name = "">) {
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}

// -----

// The cap on elements.
// expected-error @below {{field_range: max_elems has 0, and must be in 1..4294967296}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>)
    attributes {max_elems = 0} {
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}

// -----

// A scalar's range.
// expected-error @below {{field_range: scalar 0: lo is 1, and must be at most hi, which is 0}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>)
    attributes {scalars = [#waiops.scalar<name = "q", lo = 1, hi = 0>]} {
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}

// -----

// A state's scale.
// expected-error @below {{field_range: input 1: scale has 0, and must be in 1..65536}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>,
             %s: !waiops.tensor<1, [0, 9]> #waiops.input<name = "s", state = <like = "x", numerator = 0>>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]> next %x : !waiops.tensor<1, [0, 9]>
}

// -----

// Sides are declared together.
// expected-error @below {{model_mismatch: input 0: every input must have both max_h and max_w, or none may have either}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]> #waiops.input<name = "x", max_h = 4>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}

// -----

// A state is like another input.
// expected-error @below {{model_mismatch: input 1: like is 's', and must be an earlier input that is not a state input}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>,
             %s: !waiops.tensor<1, [0, 9]> #waiops.input<name = "s", state = <like = "s">>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]> next %x : !waiops.tensor<1, [0, 9]>
}

// -----

// It has a next value.
// expected-error @below {{model_mismatch: it has 0 next values, and must have one for each of 1 state inputs}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>,
             %s: !waiops.tensor<1, [0, 9]> #waiops.input<name = "s", state = <like = "x">>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]>
}

// -----

// Of its own channels.
// expected-error @below {{model_mismatch: the next of state 's' has 1 channels, and must have 2}}
waiops.graph(%x: !waiops.tensor<1, [0, 9]>,
             %s: !waiops.tensor<2, [0, 9]> #waiops.input<name = "s", state = <like = "x">>) {
  waiops.output %x : !waiops.tensor<1, [0, 9]> next %x : !waiops.tensor<1, [0, 9]>
}
