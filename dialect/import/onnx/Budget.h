// Holds one reading of a model to the limits. Internal.
//
// A model is read twice. The first time is a rehearsal, in which large constants are hollow: they
// have a shape and no elements. So what a file asks for is added up before any of it is allocated.
#pragma once

#include <cstdint>

namespace waiops::importer::onnx {

/// While one exists, it is its thread's. Without one, nothing is limited.
class Budget {
public:
  Budget(int64_t elements, bool rehearses);
  Budget(const Budget &) = delete;
  Budget &operator=(const Budget &) = delete;
  ~Budget();

  /// Counts a constant, and tells whether it is to have its elements. Throws an Objection.
  [[nodiscard]] static bool form(int64_t count);
  /// Counts a list of indices, which even a rehearsal needs. Throws an Objection.
  static void list(int64_t count);

  /// How many constants have been left hollow.
  int64_t hollows() const { return hollowed; }

private:
  int64_t mostElements, formed = 0, computed = 0, listed = 0, hollowed = 0;
  bool rehearses;
};

} // namespace waiops::importer::onnx
