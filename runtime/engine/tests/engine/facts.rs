//! Trust: agreement, disagreement, expiry and `invalidates`.

use belay_engine::report::Trust;
use serde_json::json;

use crate::world::*;

const SOURCES: &str = r#"agent a {
  fact n: int
  action one(x: int?) -> int { effect read; via host; provides n = result }
  action two(x: int?) -> int { effect read; via host; provides n = result }
  action record(x: int?) -> int { effect read; via host; provides verified n = result }
  action guess(n: int) { effect read; via model; provides n = args.n }
}"#;

#[test]
fn trust_follows_the_sources() {
    for (said, value, trust) in [
        (&[("one", 1)][..], 1, Trust::Available),
        (&[("one", 1), ("two", 1)], 1, Trust::Verified),
        (&[("record", 1), ("two", 2)], 1, Trust::Verified),
        (&[("one", 1), ("record", 2)], 2, Trust::Verified),
        (&[("one", 1), ("guess", 1)], 1, Trust::Available),
    ] {
        let mut world = World::new(SOURCES);
        for (action, n) in said {
            world
                .gives(action, json!(n))
                .model([picks(action, if *action == "guess" { json!({ "n": n }) } else { json!({}) })]);
        }
        let fact = world.model([says("ok")]).start_with(&[], Some("go")).facts["n"].clone();
        assert_eq!((fact.value, fact.trust), (json!(value), trust), "{said:?}");
    }
}

#[test]
fn two_sources_that_disagree_leave_the_fact_unusable() {
    let mut world = World::new(SOURCES);
    world.gives("one", json!(1)).gives("two", json!(2)).model([
        picks("one", json!({})),
        picks("two", json!({})),
        says("hm"),
    ]);
    assert_eq!(world.start_with(&[], Some("go")).facts["n"].trust, Trust::Suspicious);
    assert_has(&world.prompt(2), "contradicted");
}

#[test]
fn an_expired_fact_is_read_again() {
    let mut world = cache_advisor(&["memcached"]);
    world.start(&SERVICE);
    world.wait("2h");
    assert_finished(&world.answer("60000"));
    assert_eq!((world.args_of("query_metrics").len(), world.args_of("query_team").len()), (2, 1));
}

#[test]
fn a_write_that_invalidates_a_fact_has_it_read_again() {
    let mut world = World::new(
        r#"agent a {
          fact balance: int
          fact paid: bool
          goal "g" { paid: paid; settled: balance == 0 }
          action look() -> int { effect read; via host; provides verified balance = result }
          action pay(amount: int = balance) { effect write; via host; provides paid = true; invalidates balance }
        }"#,
    );
    assert_finished(&world.gives_in_turn("look", [ok(json!(5)), ok(json!(0))]).gives("pay", json!(null)).start(&[]));
    assert_eq!(world.actions(), ["look", "pay", "look"]);
}
