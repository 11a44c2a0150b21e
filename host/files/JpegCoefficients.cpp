#include "host/files/JpegCoefficients.h"

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <span>

#include <jpeglib.h>

namespace waiops::host {
namespace {

/// Where each coefficient of a scan's order lies in a block.
constexpr std::array<uint8_t, DCTSIZE2> kZigzag = [] {
  std::array<uint8_t, DCTSIZE2> places = {};
  size_t next = 0;
  for (int diagonal = 0; diagonal < 2 * DCTSIZE - 1; ++diagonal)
    for (int step = 0; step <= diagonal; ++step) {
      int row = diagonal % 2 == 1 ? step : diagonal - step, column = diagonal - row;
      if (row < DCTSIZE && column < DCTSIZE)
        places[next++] = row * DCTSIZE + column;
    }
  return places;
}();

/// From libjpeg's pool, since its errors jump past destructors.
template <class T> T *zeros(j_common_ptr jpeg, size_t count) {
  auto *first = static_cast<T *>(jpeg->mem->alloc_large(jpeg, JPOOL_IMAGE, count * sizeof(T)));
  std::memset(static_cast<void *>(first), 0, count * sizeof(T));
  return first;
}

/// Stands in for one component's array of blocks, a few rows of which libjpeg borrows at a time.
struct Component {
  JBLOCKARRAY lend(j_common_ptr common, size_t top, size_t count) {
    takeBack(common);
    const auto &jpeg = *reinterpret_cast<j_decompress_ptr>(common);
    // No other scan's codes depend on what came before, or bear on what follows.
    if (!jpeg.progressive_mode || jpeg.Ss == 0)
      return window;
    lent = {top, count, jpeg.Ss, jpeg.Se};
    for (size_t row = 0; row < count; ++row) {
      std::memset(window[row], 0, width * sizeof(JBLOCK));
      const uint64_t *flags = nonzero[top + row];
      for (size_t block = 0; jpeg.Ah != 0 && flags && block < width; ++block)
        for (int index = lent.first; index <= lent.last && flags[block] >> index != 0; ++index)
          window[row][block][kZigzag[index]] = static_cast<JCOEF>(flags[block] >> index & 1);
    }
    return window;
  }

  void takeBack(j_common_ptr common) {
    constexpr JBLOCK kEmpty = {};
    for (size_t row = 0; row < lent.count; ++row)
      for (size_t block = 0; block < width; ++block) {
        const JCOEF *coefficients = window[row][block];
        if (std::memcmp(coefficients, kEmpty, sizeof(JBLOCK)) == 0)
          continue;
        uint64_t found = 0;
        for (int index = lent.first; index <= lent.last; ++index)
          found |= uint64_t{coefficients[kZigzag[index]] != 0} << index;
        uint64_t *&flags = nonzero[lent.top + row];
        flags = flags ? flags : zeros<uint64_t>(common, width);
        flags[block] |= found;
      }
    lent = {};
  }

  size_t width;
  JBLOCKARRAY window;
  uint64_t **nonzero; ///< For each row, null or a word for each block, in a scan's order.
  struct {
    size_t top, count;
    int first, last;
  } lent; ///< The rows, and the coefficients of their scan.
};

} // namespace

void forgetCoefficients(jpeg_decompress_struct &jpeg) {
  jpeg.mem->request_virt_barray = [](j_common_ptr common, int, boolean, JDIMENSION width,
                                     JDIMENSION height, JDIMENSION rowsAtOnce) {
    auto *component = zeros<Component>(common, 1);
    *component = {width, zeros<JBLOCKROW>(common, rowsAtOnce), zeros<uint64_t *>(common, height)};
    for (JBLOCKROW &row : std::span(component->window, rowsAtOnce))
      row = zeros<JBLOCK>(common, width);
    return reinterpret_cast<jvirt_barray_ptr>(component);
  };
  jpeg.mem->access_virt_barray = [](j_common_ptr common, jvirt_barray_ptr component, JDIMENSION top,
                                    JDIMENSION count, boolean) {
    return reinterpret_cast<Component *>(component)->lend(common, top, count);
  };
}

} // namespace waiops::host
