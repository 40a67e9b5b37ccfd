//! Reloading from OPA bundles.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};

use flate2::write::GzEncoder;
use serde_json::json;

use super::served::{Served, eventually};
use super::{project, rules};
use crate::project::Project;

/// Names are written as they are, which the library's own setter would refuse.
fn pack(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(if *name == "link.rego" { tar::EntryType::Symlink } else { tar::EntryType::Regular });
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.append(&header, *bytes).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

fn bundle(limit: u32, more: &[(&str, &[u8])]) -> Vec<u8> {
    pack(&[&[("/p/rules.rego", rules(limit).as_bytes())], more].concat())
}

#[test]
fn a_bad_bundle_changes_nothing_and_says_why() {
    let project = project();
    project
        .write("policies/rules.rego", "not read")
        .write("b.tar.gz", bundle(100, &[("/.manifest", br#"{"revision": "v1"}"#)]));
    let served = Served::new(&project, &["--policy", "b.tar.gz"]);
    let (before, whole) = (served.policy(), bundle(999, &[]));
    assert_eq!(before["bundle_revision"], "v1");
    for (bytes, words) in [
        (whole[..whole.len() - 3].to_vec(), "cut off"),
        (bundle(999, &[("big", &vec![0; 65 << 20])]), "over the limit"),
        (bundle(999, &[("/p/../../x.rego", b"package x")]), "outside itself"),
        (bundle(999, &[("link.rego", b"")]), "is a link"),
        (bundle(999, &[("p/rules.rego", b"package x")]), "twice"),
        (bundle(999, &[("/patch.json", b"{}")]), "delta bundle"),
        (bundle(999, &[("/.signatures.json", b"{}")]), "no key is set"),
        (
            bundle(999, &[("/.more/m.rego", b"package belay.call\ndeny contains \"x\" if input.args.amont")]),
            "m.rego:2:",
        ),
        (pack(&[("/data.json", b"{}")]), "holds no rule"),
        (pack(&[]), "holds no policy"),
    ] {
        project.write("b.tar.gz", bytes);
        served.keeps(&before, words);
    }
    project.write("b.tar.gz", whole);
    served.comes_to(101, "ask");
}

#[test]
fn a_bundle_server_is_polled_by_etag_and_may_be_down() {
    let (listener, shelf) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new((None::<Vec<u8>>, Vec::new()))));
    let (url, stock) = (format!("http://{}/b?key=secret", listener.local_addr().unwrap()), shelf.clone());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<_> =
                BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let (Some(bytes), statuses) = &mut *stock.lock().unwrap() else { continue };
            let etag = format!("\"{}\"", belay_ir::digest(&bytes));
            let (status, body) =
                if head.contains(&format!("if-none-match: {etag}")) { (304, &[][..]) } else { (200, &bytes[..]) };
            statuses.push(if head.contains(&"authorization: Bearer sk-very-secret".into()) { status } else { 401 });
            stream.write_all(&[format!("HTTP/1.0 {status} X\r\netag: {etag}\r\n\r\n").as_bytes(), body].concat()).ok();
        }
    });
    let publish = |bytes| *shelf.lock().unwrap() = (bytes, Vec::new());
    let last_three = |status| eventually(|| shelf.lock().unwrap().1.ends_with(&[status; 3]).then_some(()).ok_or(()));
    let project = project();
    let served = Served::new(
        project.write("belay.toml", format!("[policy]\nsource = \"{url}\"\npoll = \"50ms\"\ntoken_env = \"TEST_KEY\"")),
        &[],
    );
    served.get("/readyz").is(503);
    publish(Some(bundle(100, &[])));
    last_three(304);
    let before = served.policy();
    publish(None);
    served.keeps(&before, "cannot be reached");
    publish(Some(b"junk".into()));
    served.keeps(&before, "not a .tar.gz");
    last_three(200);
    publish(Some(bundle(20, &[])));
    served.comes_to(21, "deny");
    assert!(!served.log().contains("secret"), "{}", served.log());
}

fn shell(project: &Project, script: &str) {
    let ran = Command::new("sh").args(["-ec", script]).current_dir(project.path("")).output().unwrap();
    assert!(ran.status.success(), "{ran:?}");
}

#[test]
#[ignore = "needs opa and openssl"]
fn what_opa_builds_loads_signed_and_unsigned() {
    let project = project();
    project.write("src/rules.rego", rules(100).replace("> 100", "> data.caps.most"));
    project
        .write("src/caps/data.json", r#"{"most": 100.0, "z": [1e3, "<&>\u2028退款\b"], "a": null}"#)
        .write("src/more/data.yaml", "b: 1");
    shell(&project, "opa build -b src -r v1 -o b.tar.gz");
    let plain = Served::new(&project, &["--policy", "b.tar.gz"]);
    assert_eq!((&plain.decide(101)["verdict"], &plain.policy()["bundle_revision"]), (&json!("deny"), &json!("v1")));

    let public = "; openssl pkey -in $key -pubout -out $key.pub; done";
    for (algorithm, keys, setting) in [
        (
            "RS256",
            format!("for key in own other; do openssl genpkey -algorithm RSA -out $key{public}"),
            "public_key = \"own.pub\"",
        ),
        (
            "ES256",
            format!("for key in own other; do openssl ecparam -name prime256v1 -genkey -noout -out $key{public}"),
            "public_key = \"own.pub\"",
        ),
        ("HS256", "printf sk-very-secret > own; printf another-secret > other".into(), "secret_env = \"TEST_KEY\""),
    ] {
        let build = |key: &str| {
            format!(
                "opa build -b src -r v2 --signing-alg {algorithm} --signing-key {key} -o new.tar.gz; mv new.tar.gz b.tar.gz"
            )
        };
        shell(&project, &format!("{keys}; {}", build("own")));
        let served =
            Served::new(project.write("belay.toml", format!("[policy]\nsource = \"b.tar.gz\"\n{setting}")), &[]);
        let before = served.policy();
        assert!(before["last_error"].is_null(), "{algorithm}: {before}");
        shell(&project, "rm -rf x; mkdir x; tar -xzf b.tar.gz -C x");
        for (script, words) in [
            ("echo package x > x/x.rego; tar -czf b.tar.gz -C x .; rm x/x.rego", "does not cover x.rego"),
            ("sed -i s/100/999/ x/data.json; tar -czf b.tar.gz -C x .", "data.json has changed"),
            ("rm x/data.json; tar -czf b.tar.gz -C x .", "which it lacks"),
            (&build("other"), "does not fit the key"),
            ("opa build -b src -o b.tar.gz", "not signed"),
        ] {
            shell(&project, script);
            served.keeps(&before, words);
        }
    }
}
