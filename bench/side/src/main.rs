//! Belay's side of `bench/speed.py`. Each command prints its times in µs and its answers as JSON.

mod decisions;
mod load;
mod rounds;

use anyhow::{Result, bail};
use belay_ir::Program;

/// As in the `belay` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let built = |path| Result::<_>::Ok(Program::from_json(&std::fs::read_to_string(path)?)?);
    let result = match Vec::from_iter(args.iter().map(String::as_str))[..] {
        [job @ ("decide" | "cases"), agent, calls] => decisions::on_recorded_calls(
            built(agent)?,
            &serde_json::from_slice::<Vec<_>>(&std::fs::read(calls)?)?,
            job == "cases",
        )?,
        ["narrow", agent] => decisions::on_every_action(built(agent)?)?,
        ["rounds", agent, store] => rounds::of_a_run(built(agent)?, store)?,
        ["post", address, path, bodies, connections] => load::post(
            address,
            path,
            &Vec::from_iter(std::fs::read_to_string(bodies)?.lines().map(String::from)),
            connections.parse()?,
        )?,
        ["commits", store] => rounds::of_bare_commits(store)?,
        _ => bail!("run bench/run, which knows the arguments"),
    };
    println!("{result}");
    Ok(())
}

fn micros(since: std::time::Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1e6
}
