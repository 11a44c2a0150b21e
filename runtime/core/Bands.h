// Cuts a decode into overlapping bands of rows, by a bundle's row table. Internal.
//
// A band is an ordinary decode of fewer rows. Whole *steps* are taken off the top and the bottom of
// the inputs, a step being the least that moves every plane by whole rows and keeps every stride's
// phase. Rows near a cut come out wrong, and the neighbouring band supplies them.
#pragma once

#include "runtime/core/Expression.h"
#include "runtime/core/Signature.h"

namespace waiops {

/// Which rows of one tensor each band holds. All bands hold equally many.
struct RowCut {
  int64_t height = 0;     ///< Of the whole tensor.
  int64_t bandHeight = 0; ///< The same, if the tensor is not cut.
  int64_t advance = 0;    ///< From one band's first row to the next one's, but for the last band.
  int64_t wrongRows = 0;  ///< Above a cut.

  int64_t firstRow(int64_t band) const { return std::min(band * advance, height - bandHeight); }
  /// The band is right from its predecessor's end up to this row.
  int64_t endOfRightRows(int64_t band) const {
    int64_t end = firstRow(band) + bandHeight;
    return end == height ? end : end - wrongRows;
  }
};

struct Bands {
  int64_t count = 1;
  DecodeShapes shapes; ///< Of each band.
  std::vector<int64_t> scalars;
  BandHeights fixedHeights;
  std::vector<RowCut> inputs, outputs; ///< For each port.
};

/// An operator that keeps bands from being thin.
struct BandObstacle {
  std::string cause;       ///< Such as "op:2 (mean) needs the whole plane".
  std::string_view remedy; ///< A change to the graph or the bundle, if one is known.
};

class BandCutter {
public:
  /// The signature has a row table, has accepted the decode, and outlives the cutter.
  BandCutter(const fb::SignatureT &signature, const DecodeShapes &whole,
             std::span<const int64_t> scalars);

  /// 1 if nothing can be cut.
  int64_t mostBands() const;
  /// Nothing if the thinnest bands are thin, or if no one operator is to blame.
  std::optional<BandObstacle> obstacle() const;
  /// Into the thinnest bands of which `count` or fewer suffice.
  Result<Bands> cut(int64_t count) const;

private:
  struct Plane {
    int64_t height = 0;
    int64_t wrongBelowCut = 0, wrongAboveCut = 0;
    size_t group = 0;
    int64_t rowsPerStep = 0;
    bool isUsed = false; ///< It is an input, or a result depends on it.
  };

  enum class Stop { WholePlane, LongStrides, UnequalGrowth };

  /// Planes that move together.
  struct Group {
    int64_t steps = 0; ///< That a band may advance by. Under 2, the group stays whole.
    const fb::RowLink *stoppedBy = nullptr; ///< If it would stay whole at any height.
    Stop stop = {};
  };

  bool hasFixedHeight(size_t plane) const;
  bool joins(const fb::RowLink &link) const;
  void findLinks();
  void findGroups();
  void findWrongRows();
  void countSteps();
  RowCut cutOf(const Plane &plane, int64_t count) const;
  /// Whether the shape table gives a band the sides that the row table does.
  bool agreesWithShapes(const Bands &bands, int64_t count) const;

  BandObstacle describeStop(const Group &group) const;
  /// How many steps each band must hold on this link's account.
  double stepsHeldFor(const fb::RowLink &link) const;
  BandObstacle describeCost(const fb::RowLink &link) const;

  const fb::SignatureT &signature;
  const fb::RowTableT &table;
  DecodeShapes whole;
  std::vector<int64_t> scalars;
  std::vector<Plane> planes;
  std::vector<Group> groups;
  std::vector<const fb::RowLink *> links; ///< Those that matter, in the table's order.
};

} // namespace waiops
