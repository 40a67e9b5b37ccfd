//! The public library: check, test, run, audit and gate agents.
