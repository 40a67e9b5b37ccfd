//! Speaks to model providers.
