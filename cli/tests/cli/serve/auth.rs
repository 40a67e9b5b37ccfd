//! Who may do what.

use std::collections::BTreeSet;

use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde_json::{Value as Json, json};

use super::served::{Served, approval_of, path_of};
use super::{paying, payments, project};
use crate::project::Project;
use crate::server::{Server, sends};

/// Each one's token is its name.
const PEOPLE: [(&str, &str); 5] =
    [("ana", ""), ("bo", ""), ("cy", "\"approver\""), ("di", "\"approver\""), ("ops", "\"admin\"")];

pub(super) fn with_tokens(project: &Project, args: &[&str], more: &str) -> Served {
    let token = |(id, roles): (&str, &str)| {
        format!("[[auth.tokens]]\nenv = \"T_{id}\"\nprincipal = {{ id = \"{id}\", roles = [{roles}] }}\n")
    };
    project.write("belay.toml", PEOPLE.map(token).concat() + more);
    let mut command = project.command(&[args, &["--listen", "127.0.0.1:0"]].concat());
    command.envs(PEOPLE.map(|(id, _)| (format!("T_{id}"), id)));
    Served::spawn(command)
}

#[test]
fn every_route_refuses_no_credential_and_shows_another_user_nothing() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    let run = served.by("ana").with("Idempotency-Key: k").run(paying(60));
    let (id, mut open) = (run["run"].as_str().unwrap(), BTreeSet::new());
    for (route, methods) in served.get("/openapi.json").is(200)["paths"].as_object().unwrap() {
        let path = route
            .replace("{id}", if route.contains("approvals") { run["waiting"]["id"].as_str().unwrap() } else { id })
            .replace("{name}", "pay");
        let body = match route.rsplit('/').next().unwrap() {
            "messages" => json!({ "message": "hi" }),
            "runs" => paying(60),
            "decide" | "calls" => json!({ "action": "send" }),
            "result" => json!({ "result": 1 }),
            "ag-ui" => json!({ "threadId": "t", "runId": "r" }),
            _ if route.contains("approvals") => json!({ "approve": true }),
            _ => json!({}),
        };
        for method in methods.as_object().unwrap().keys() {
            let send = |by: &Served| by.send(&method.to_uppercase(), &path, body.to_string().as_bytes());
            if methods[method]["security"] == json!([{}]) {
                open.insert(route.clone());
                continue;
            }
            for stranger in
                [served.clone(), served.by("nobody"), served.by(""), served.with("Authorization: Basic ana")]
            {
                send(&stranger).is(401);
            }
            let other = send(&served.by("bo").with("Idempotency-Key: k"));
            if route.contains("{id}") || route.contains("{call}") {
                other.is(404);
            } else if route.starts_with("/v1/policy/") {
                other.is(403);
            } else {
                assert!(other.status < 300 && !other.body.contains(id), "{route}: {other:?}");
            }
        }
    }
    assert_eq!(Vec::from_iter(open), ["/healthz", "/readyz"]);
    assert_eq!((served.by("ops").get(&path_of(&run, "")).is(200), payments(&project)), (run, 0));
}

#[test]
fn approving_takes_the_role_and_another_person_unless_the_rule_asks_the_user() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "");
    let approve = |by: &str, run: &Json| served.by(by).post(&approval_of(run), json!({ "approve": true }));
    let inbox = |by: &str| served.by(by).get("/v1/approvals").is(200)["approvals"].as_array().unwrap().len();
    let (large, confirmed) = (served.by("cy").run(paying(60)), served.by("ana").run(paying(7)));
    assert_eq!(["ana", "bo", "cy", "di", "ops"].map(inbox), [1, 0, 0, 1, 0]);
    for (by, run) in [("cy", &large), ("ops", &large), ("di", &confirmed), ("ops", &confirmed)] {
        approve(by, run).is(403);
    }
    approve("ana", &served.by("ana").run(paying(61))).is(403);
    served.by("cy").post(&path_of(&large, "/answers"), json!({ "answer": true })).is(409);
    served.by("cy").post(&path_of(&large, "/answers"), json!({ "outcome": "done" })).is(403);
    served.by("di").get(&path_of(&large, "")).is(404);
    assert_eq!(payments(&project), 0);

    assert_eq!(approve("di", &large).is(200), json!({ "run": large["run"], "status": "finished" }));
    assert_eq!((&approve("ana", &confirmed).is(200)["status"], payments(&project)), (&json!("finished"), 2));
    assert!(served.by("cy").get(&path_of(&large, "/events")).body.contains(r#"{"type":"signed","by":"di"}"#));
}

#[test]
fn each_principal_has_a_bucket_of_its_own() {
    let project = project();
    let served = with_tokens(&project, &["serve"], "[serve]\nrate = 1\nburst = 3");
    let refused = (0..200).map(|_| served.by("ana").get("/v1/policy")).find(|reply| reply.status != 200).unwrap();
    assert!(refused.head.contains("retry-after: "));
    refused.is(429);
    served.by("bo").policy();
}

#[test]
fn without_auth_only_this_machine_is_served() {
    let project = project();
    project.belay("serve . --listen 0.0.0.0:0").exits(2).says("[[auth.tokens]]");
    let served = Served::new(&project, &[]);
    for header in [
        "Host: example.test",
        "Host: localhost.example.test:80",
        "Origin: http://example.test",
        "Origin: null",
        "Origin: http://127.0.0.1:1",
    ] {
        served.with(header).post("/v1/runs", paying(1)).is(403);
    }
    served.with(&format!("Origin: http://{}", served.address)).policy();
    project
        .write("belay.toml", "[[auth.tokens]]\nenv = \"UNSET\"\nprincipal = { id = \"a\" }")
        .belay("serve")
        .exits(2)
        .says("UNSET is not set");
}

/// An Ed25519 key in PKCS #8, from a seed of one repeated byte.
fn key(seed: u8) -> EncodingKey {
    EncodingKey::from_ed_der(
        &[&b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"[..], &[seed; 32]].concat(),
    )
}

#[test]
fn a_jwt_gives_the_principal_only_if_every_claim_and_its_key_fit() {
    let mut public = json!(Jwk::from_encoding_key(&key(1), Algorithm::EdDSA).unwrap());
    public["kid"] = json!("k");
    let set = json!({ "keys": [{ "kty": "new" }, { "kty": "oct", "kid": "s", "k": "c2hhcmVkLXNlY3JldC1zaGFyZWQtc2VjcmV0LXNoYXJlZA" }, public] });
    let (project, issuer) = (project(), Server::new((0..9).map(|_| sends(set.clone()))));
    project.write(
        "policies/team.rego",
        "package belay.call\ndeny contains input.principal.attrs.team if \"intern\" in input.principal.roles\n",
    );
    let settings = format!(
        "[auth.jwt]\njwks = \"{}\"\nissuer = \"i\"\naudience = \"belay\"\nroles_claim = \"realm.roles\"\nattrs = [\"team\"]",
        issuer.url
    );
    let served = with_tokens(&project, &["serve"], &settings);
    let now = jsonwebtoken::get_current_timestamp();
    let good = json!({ "sub": "eve", "iss": "i", "aud": "belay", "exp": now + 600, "realm": { "roles": ["intern"] }, "team": "ops" });
    let sign = |claims: &Json, algorithm, id: &str, key: &EncodingKey| {
        let mut header = Header::new(algorithm);
        header.kid = Some(id.into());
        jsonwebtoken::encode(&header, claims, key).unwrap()
    };
    let token = sign(&good, Algorithm::EdDSA, "k", &key(1));
    assert_eq!(served.by(&token).decide(1)["rules"], json!(["ops"]));

    let changes = [
        ("exp", json!(now - 600)),
        ("exp", Json::Null),
        ("nbf", json!(now + 600)),
        ("iss", json!("j")),
        ("aud", json!("other")),
        ("aud", Json::Null),
        ("sub", json!("")),
    ];
    let changed = changes.map(|(claim, value)| {
        let mut claims = good.clone();
        claims[claim] = value;
        claims.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        sign(&claims, Algorithm::EdDSA, "k", &key(1))
    });
    let secret = EncodingKey::from_secret(b"shared-secret-shared-secret-shared").unwrap();
    let unsigned = format!("eyJhbGciOiJub25lIn0.{}.", token.split('.').nth(1).unwrap());
    let forged = [
        sign(&good, Algorithm::EdDSA, "k", &key(2)),
        sign(&good, Algorithm::HS256, "s", &secret),
        sign(&good, Algorithm::HS256, "k", &secret),
        unsigned,
    ];
    changed.iter().chain(&forged).for_each(|token| drop(served.by(token).get("/v1/runs").is(401)));
}

fn with_key_set(project: &Project, key: Json, more: &str) -> Served {
    project.write("keys.json", json!({ "keys": [key] }).to_string());
    with_tokens(
        project,
        &["serve"],
        &format!("[auth.jwt]\njwks = \"keys.json\"\nissuer = \"i\"\naudience = \"belay\"\n{more}"),
    )
}

#[test]
fn an_access_token_of_cognitos_is_taken_for_its_own_app_alone() {
    let project = project();
    let public = json!(Jwk::from_encoding_key(&key(1), Algorithm::EdDSA).unwrap());
    let served = with_key_set(&project, public, "roles_claim = \"cognito:groups\"");
    let caller = |claim: &str, value: Json| {
        let mut claims = json!({ "sub": "eve", "iss": "i", "client_id": "belay", "token_use": "access" });
        claims["exp"] = json!(jsonwebtoken::get_current_timestamp() + 600);
        claims[claim] = value;
        served.by(&jsonwebtoken::encode(&Header::new(Algorithm::EdDSA), &claims, &key(1)).unwrap()).get("/v1/caller")
    };
    assert_eq!(caller("cognito:groups", json!(["approver"])).is(200)["approver"], true);
    caller("aud", json!(["other", "belay"])).is(200);
    for (claim, value) in [("client_id", json!("other")), ("token_use", json!("id")), ("aud", json!("other"))] {
        caller(claim, value).is(401);
    }
}

/// PyJWT signed it, with a key that was then thrown away. It expires in 2100.
const ES512_TOKEN: &str = "eyJhbGciOiJFUzUxMiIsInR5cCI6IkpXVCJ9.eyJzdWIiOiJldmUiLCJpc3MiOiJpIiwiYXVkIjoiYmVsYXkiLCJleHAiOjQxMDI0NDQ4MDB9.AAEM-KWNHxkBwsk--boL8iUKEHi5GlG-r5EYUNmLbJ4UrdpLd0RLW059NRyT_IaziHILQ66jgIKtE9EQynFpp4HgARV3iyvPDhRpRLoM1VZfR8FcYkvXdmTxx-WF9ctWNO7eKOsAKjmd6U5X9WcV-Zt6_Udd23CU2V2DjZnnb29wQ9sC";

#[test]
fn an_es512_token_is_verified() {
    let project = project();
    let public = json!({
        "kty": "EC",
        "crv": "P-521",
        "x": "AbRm4L86EiuKBrLZN2Hd9WofGmNCjxpd7cI5L61d0HgvdcDOX7h03ATRdIxZYeHEhiXSpo0JQsoS8DqG8anxr_1k",
        "y": "AUJeFmyBdA_NY9AdsxDkwL0CAERVBE6hk4aQq-ydsFuSUkWZQWEn69axeavieESiRWZrtO9B97sRXUHwY32rG5Ig",
    });
    let served = with_key_set(&project, public, "");
    assert_eq!(served.by(ES512_TOKEN).get("/v1/caller").is(200)["principal"]["id"], "eve");
    // The subject `ops` in place of `eve`, and then a signature that is cut short.
    for altered in [&ES512_TOKEN.replace("eyJzdWIiOiJldmUi", "eyJzdWIiOiJvcHMi"), &ES512_TOKEN[..ES512_TOKEN.len() - 4]]
    {
        served.by(altered).get("/v1/caller").is(401);
    }
}

#[test]
fn only_an_admin_sees_denials_by_rule() {
    let project = project();
    let served = with_tokens(&project, &["serve", "."], "");
    served.by("ana").decide(101);
    let denials = |token| served.by(token).policy()["counts"]["denials"].take();
    assert_eq!((denials("bo"), denials("ops")), (json!({}), json!({ "limit": 1 })));
}
