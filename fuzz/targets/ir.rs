//! Any IR that loads can be started, and its log folds.

#![no_main]

use belay_engine::{Catalog, Context, Policies, Run, Start};
use belay_ir::time::Time;

libfuzzer_sys::fuzz_target!(|json: &str| {
    let Ok(program) = belay_ir::Program::from_json(json) else { return };
    let policies = Vec::from_iter(program.agents.iter().map(|_| Policies::load(&Default::default()).unwrap()));
    let Ok(catalog) = Catalog::new(program.into(), None) else { return };
    let profiles = Default::default();
    let context = Context::new(Time(0), &policies, &profiles);
    if let Ok((run, output)) = Run::start(catalog.clone(), Start::default(), context) {
        assert_eq!(Run::fold(catalog, output.records()).unwrap().report(), run.report());
    }
});
