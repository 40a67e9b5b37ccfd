//! Falling back from one profile to another, and escalating.

use belay_engine::Route;
use belay_engine::log::Status;
use serde_json::json;

use crate::world::*;

fn routed() -> World {
    let mut world = World::new(
        r#"agent a { fact x: int; goal "g" { got: known(x) }; action set(n: int) { effect read; via model; provides x = args.n } }"#,
    );
    let route = |fallback: &str, escalate: Option<&str>| Route {
        fallback: Some(fallback.into()),
        escalate: escalate.map(Into::into),
        ..Route::default()
    };
    world.profiles.extend([
        ("default".into(), route("spare", Some("large"))),
        ("spare".into(), route("default", None)),
        ("large".into(), Route::default()),
    ]);
    world
}

fn profiles(world: &World) -> String {
    Vec::from_iter(world.asked.iter().map(|call| call.profile())).join(" ")
}

#[test]
fn a_failure_goes_to_the_fallback_at_once_and_a_loop_of_them_ends() {
    let (mut world, set) = (routed(), || [picks("set", json!({ "n": 1 }))]);
    let started = world.now;
    assert_finished(&world.model_fails(true).model(set()).start(&[]));
    assert_eq!((profiles(&world), world.now), ("default spare".into(), started));
    let mut world = routed();
    assert_finished(&world.model_fails(false).model_fails(true).model(set()).start(&[]));
    assert_eq!(profiles(&world), "default spare spare");
    let mut world = routed();
    (0..20).for_each(|_| _ = world.model_fails(true));
    assert_ended(&world.start(&[]), Status::Interrupted, "overloaded");
    assert_eq!(world.asked.len(), 7);
}

#[test]
fn the_gate_is_asked_about_each_profile() {
    let denying =
        |name: &str| format!("package belay.model\ndeny contains \"abroad\" if input.model.profile == \"{name}\"");
    let mut world = routed();
    assert_finished(&world.rego(&[&denying("default")]).model([picks("set", json!({ "n": 1 }))]).start(&[]));
    assert_eq!(profiles(&world), "spare");
    let mut world = routed();
    assert_ended(&world.rego(&[&denying("spare")]).model_fails(false).start(&[]), Status::Interrupted, "abroad");
    assert_eq!(profiles(&world), "default");
}

#[test]
fn a_useless_answer_is_asked_again_of_the_larger_model() {
    for useless in [picks("set", json!({ "n": "one" })), says("It is done")] {
        let mut world = routed();
        assert_finished(&world.model([useless, picks("set", json!({ "n": 1 }))]).start(&[]));
        assert_eq!(profiles(&world), "default large");
    }
}
