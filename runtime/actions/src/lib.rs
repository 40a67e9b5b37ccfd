//! Carries out the calls that the engine has admitted.
