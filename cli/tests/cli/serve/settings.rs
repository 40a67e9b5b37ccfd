//! Reloading `belay.toml`.

use std::io::{Read, Write};

use serde_json::json;

use super::auth::with_tokens;
use super::served::{Served, eventually, path_of};
use super::{paying, project, rules};
use crate::project::Project;
use crate::server::{Server, sends};

fn token(id: &str, roles: &str) -> String {
    format!("[[auth.tokens]]\nenv = \"T_{id}\"\nprincipal = {{ id = \"{id}\", roles = [{roles}] }}\n")
}

fn admin() -> String {
    token("ops", "\"admin\"")
}

#[track_caller]
fn comes_to_get(served: &Served, status: u16) {
    eventually(|| Some(served.get("/v1/runs").status).filter(|got| *got == status).ok_or_else(|| served.log()));
}

#[track_caller]
fn comes_to_refuse(served: &Served, words: &str) {
    let is_said = |status: &serde_json::Value| status["last_error"].as_str().is_some_and(|why| why.contains(words));
    eventually(|| Some(served.policy()).filter(is_said).ok_or_else(|| served.policy()));
}

#[test]
fn a_removed_token_stops_working_even_beside_a_bad_policy_and_its_stream_ends() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    let run = served.by("ana").run(paying(60));
    let mut stream = std::net::TcpStream::connect(&served.address).unwrap();
    write!(stream, "GET {} HTTP/1.0\r\nAuthorization: Bearer ana\r\n\r\n", path_of(&run, "/events")).unwrap();
    stream.set_read_timeout(Some(std::time::Duration::from_secs(90))).unwrap();
    stream.read_exact(&mut [0; 12]).unwrap();

    project.write("policies/rules.rego", "package belay.call\ndeny contains").write("belay.toml", admin());
    comes_to_get(&served.by("ana"), 401);
    stream.read_to_end(&mut Vec::new()).unwrap();
    comes_to_refuse(&served.by("ops"), "rules.rego");
}

#[test]
fn a_bad_file_changes_nothing_and_holds_back_the_policies_that_came_with_it() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    let (ops, before) = (served.by("ops"), served.by("ops").policy());
    for (rest, words) in [
        ("[serve".to_owned(), "belay.toml:4:"),
        ("[serve]\nrat = 1".to_owned(), "did you mean `rate`"),
        (token("unset", ""), "T_unset is not set"),
        (admin(), "that of an earlier one"),
    ] {
        project.write("belay.toml", admin() + &rest).write("policies/rules.rego", rules(999));
        ops.keeps(&before, words);
        served.by("ana").get("/v1/runs").is(200);
    }
    std::fs::remove_file(project.path("belay.toml")).unwrap();
    ops.keeps(&before, "it has gone");
    served.get("/v1/runs").is(401);

    project.write("belay.toml", admin());
    ops.comes_to(101, "ask");
    served.by("ana").get("/v1/runs").is(401);
}

#[test]
fn removing_the_last_token_lets_nobody_in() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    project.write("belay.toml", "");
    comes_to_get(&served.by("ops"), 401);
    served.get("/v1/runs").is(401);
}

#[test]
fn an_open_server_takes_an_auth_that_is_added() {
    let project = project();
    let served = Served::new(&project, &[]);
    project.write("belay.toml", "[[auth.tokens]]\nenv = \"TEST_KEY\"\nprincipal = { id = \"ana\" }");
    comes_to_get(&served, 401);
    served.by("sk-very-secret").get("/v1/runs").is(200);
}

#[test]
fn the_keys_that_need_a_restart_are_named_and_the_others_take_effect() {
    let project = project();
    let served = Served::new(project.write("belay.toml", ""), &[]);
    project.write("belay.toml", "[serve]\nmax_runs = 5\nmax_body = 10\n[decision_log]\npath = \"log\"");
    eventually(|| served.log().contains("serve.max_runs, decision_log.path").then_some(()).ok_or(served.log()));
    assert_eq!(served.policy()["needs_restart"], json!(["serve.max_runs", "decision_log.path"]));
    served.post("/v1/runs", paying(1)).is(413);
}

#[test]
fn new_runs_call_a_servers_new_address_and_a_file_that_would_stop_an_agent_is_refused() {
    let project = Project::with_action("", "effect read\nvia http shop GET \"/x\"");
    let (old, new) = (Server::new([sends(json!("old")), sends(json!("old"))]), Server::new([sends(json!("new"))]));
    let served = Served::new(project.write("belay.toml", old.as_server("shop")), &[]);
    let got = || served.run(json!({}))["output"]["got"].take();
    assert_eq!(got(), "old");

    project.write("belay.toml", new.as_server("shpo"));
    comes_to_refuse(&served, "has no server `shop`");
    assert_eq!(got(), "old");

    project.write("belay.toml", new.as_server("shop"));
    eventually(|| served.policy()["last_error"].as_null().ok_or(()));
    assert_eq!(got(), "new");
}
