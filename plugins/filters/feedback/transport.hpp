// Moves equally weighted particles until they stand for a weighted cloud of which they are a part.
//
// Between separate modes the gain is unbounded, so the particles that one mode has in excess cross to another
// at once. Within a mode they follow the maps of `Shaping`.
#pragma once

#include "cloud_frame.hpp"
#include "filterbench/belief/selection.hpp"
#include "modes.hpp"
#include "shaping.hpp"

namespace filterbench::feedback {

class Transport {
 public:
  struct Result {
    int modes = 0, maps = 0;
  };

  explicit Transport(Periods periods) : periods_(periods), lines_(periods.size()) {}

  /// The particles are the first `out.columns` of the `cloud`, whose angles this unwraps.
  Result move(Block cloud, ConstBlock weights, Block out, Random& random,
              const Shaping::Renewal& renewal = {});

  /// For a cloud of equal weights: the affine map alone.
  void match_moments(Block cloud, ConstBlock weights, Block out);

  /// Whether the cloud is like a Gaussian sample of `draws` points.
  bool is_normal(Block cloud, ConstBlock weights, int draws);

 private:
  /// A mode's part of the cloud. It opens with the particles that stay in it.
  struct Members {
    Block x, weights;
    int staying;
    double effective;
  };

  Members members_of(const Points& cloud, const Modes::Mode& mode, int particles, int places);
  int shape(const Members& members, CloudFrame& frame, Block out, Random& random,
            const Shaping::Renewal& renewal);
  void add_arrivals(const Members& members, Block out, Random& random);

  Periods periods_;
  std::vector<Period> lines_;
  CloudFrame heaviest_{lines_, true}, lighter_{lines_, true}, whole_{periods_, true};
  Modes modes_;
  Shaping shaping_;
  Selection chosen_;
  Buffer members_, weights_, target_, z_, natives_, moved_;
};

}  // namespace filterbench::feedback
