// The sources that several plugins share.
#pragma once

namespace filterbench::citations {

inline constexpr const char* active_estimation =
    "Baglietto, Garassino, Scardovi, Zanchi and Zoppoli, A neural approach to active estimation of nonlinear "
    "systems";
inline constexpr const char* feedback_particle_filter =
    "Meyn (2018), Feedback particle filter and the Poisson equation, SIAM Conference on Uncertainty "
    "Quantification";
inline constexpr const char* bayesian_filtering =
    "Sarkka and Svensson (2023), Bayesian Filtering and Smoothing";
inline constexpr const char* cubature = "Arasaratnam and Haykin (2009), Cubature Kalman filters";

}  // namespace filterbench::citations
