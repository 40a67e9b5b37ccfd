//! The `belay` program.

use std::process::ExitCode;

/// With the system's allocator, a quarter of a decision goes on allocating.
#[cfg(feature = "allocator")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    belay_cli::main(std::env::args_os()).into()
}
