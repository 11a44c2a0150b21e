// A 64-bit integer that reports each step which has no exact 64-bit result. Internal.
#pragma once

#include <compare>
#include <cstdint>

namespace waiops::ops {

/// Such a step raises a flag that all the numbers of one computation share, and gives 0. So does a
/// step that an evaluator does not define, such as dividing a negative number.
class Checked {
public:
  Checked(int64_t value, bool &failed) : value(value), failed(&failed) {}

  explicit operator int64_t() const { return value; }
  bool operator==(Checked other) const { return value == other.value; }
  auto operator<=>(Checked other) const { return value <=> other.value; }

  Checked operator+(int64_t other) const {
    int64_t sum = 0;
    return __builtin_add_overflow(value, other, &sum) ? fail() : with(sum);
  }
  Checked operator-(int64_t other) const {
    int64_t difference = 0;
    return __builtin_sub_overflow(value, other, &difference) ? fail() : with(difference);
  }
  Checked operator*(int64_t other) const {
    int64_t product = 0;
    return __builtin_mul_overflow(value, other, &product) ? fail() : with(product);
  }
  Checked operator+(Checked other) const { return *this + other.value; }
  Checked operator-(Checked other) const { return *this - other.value; }
  Checked operator*(Checked other) const { return *this * other.value; }
  Checked operator/(Checked d) const { return divisibleBy(d) ? with(value / d.value) : fail(); }
  Checked operator%(Checked d) const { return divisibleBy(d) ? with(value % d.value) : fail(); }
  Checked operator&(Checked other) const { return with(value & other.value); }
  Checked operator>>(int64_t amount) const {
    return isShift(amount) ? with(value >> amount) : fail();
  }
  Checked operator<<(int64_t amount) const {
    return isShift(amount) && (value << amount) >> amount == value ? with(value << amount) : fail();
  }

private:
  static bool isShift(int64_t amount) { return amount >= 0 && amount < 64; }
  bool divisibleBy(Checked d) const { return value >= 0 && d.value >= 1; }
  Checked with(int64_t result) const { return {result, *failed}; }
  Checked fail() const {
    *failed = true;
    return with(0);
  }

  int64_t value;
  bool *failed;
};

} // namespace waiops::ops
