//! `via http`.

use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use serde_json::json;

use super::mock::{self, Mock};
use super::{AWKWARD, LONG, PNG, Verdict, assert_fails, copying, paying, run, verdict};
use crate::project::Project;
use crate::server::{Response, Server, sends};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn reading(response: mock::Response) -> Project {
    let project = Project::with_action("", "effect read; retry 0; via http s GET \"/\"");
    project.write("belay.toml", Mock::new(move |_| response.clone()).as_server(""));
    project
}

#[test]
fn http_values_stay_in_their_place() {
    let encoded = "..%2Fa%20b%2F%3F%23%26%3D%24%28x%29%22%E5%B3%B0";
    for (method, query, body) in
        [("GET", format!("?q={encoded}"), json!(null)), ("POST", String::new(), json!({ "q": AWKWARD }))]
    {
        let project = Project::with_action(
            "id: string = text, q: string = text",
            &format!("effect read; via http s {method} \"/items/{{args.id}}\""),
        );
        let server = Server::new([sends(json!("echo sk-very-secret"))]);
        assert_eq!(
            run(project.write("belay.toml", server.as_server("s")), AWKWARD, 0)["output"]["got"],
            "echo [secret]"
        );
        let request = server.requests.recv().unwrap();
        assert!(request.head.starts_with(&format!("{method} /items/{encoded}{query} HTTP")), "{}", request.head);
        assert!(
            request.head.contains("idempotency-key: ") && request.head.contains("authorization: Bearer sk-very-secret")
        );
        assert_eq!(request.body, body);
        assert_fails(&project, "..", "cannot be part of a URL path");
    }
}

#[test]
fn a_server_that_hangs_dies_or_floods_ends_only_the_call() {
    for (response, words) in [
        (Response::Hang, "no reply within 500ms"),
        (Response::Close, "unavailable"),
        (Response::Send(200, "1".repeat(9 << 20)), "8 MiB"),
    ] {
        let timeout = if matches!(response, Response::Hang) { "500ms" } else { "30s" };
        let project =
            Project::with_action("", &format!("effect read; via http s GET \"/\"; retry 0; timeout {timeout}"));
        let server = Server::new([response, sends(json!(1))]);
        project.write("belay.toml", server.as_server("s")).belay("run a.agent").says(words);
    }
}

#[test]
fn a_reply_is_read_in_the_charset_and_the_coding_that_it_declares() {
    let gbk: &[u8] = b"\xb6\xa9\xb5\xa5\r\n";
    for (content_type, coding, body, text) in [
        ("text/plain; charset=GBK", "identity", gbk.to_vec(), "订单\r\n"),
        ("text/plain;charset=\"gb2312\"", "gzip", gzip(gbk), "订单\r\n"),
        ("application/json; charset=Shift_JIS", "deflate", deflate(b"\"\x95\x5c\""), "表"),
        ("text/csv; charset=ISO-8859-1", "deflate, GZIP", gzip(&deflate(b"Caf\xe9")), "Café"),
        ("text/plain; charset=utf-16le", "identity", b"\xf0\x5c".to_vec(), "峰"),
        ("text/plain; charset=utf8mb4", "utf-8", "峰".into(), "峰"),
        ("image/png", "gzip", gzip(PNG), "[act: image/png, 8 bytes]"),
    ] {
        let project = reading(mock::bytes(content_type, body).with("content-encoding", coding));
        assert_eq!(run(&project, "", 0)["output"]["got"], text, "{content_type}");
    }
}

#[test]
fn a_reply_that_cannot_be_read_is_refused_by_its_cause_and_leaves_a_write_unknown() {
    let packed = |coding, body: Vec<u8>| mock::bytes("text/plain", body).with("content-encoding", coding);
    for (response, said) in [
        (packed("gzip", gzip(&vec![b' '; 9 << 20])), "8 MiB"),
        (packed("gzip", gzip(b"paid in full")[..20].to_vec()), "cannot be unpacked"),
        (packed("br", b"x".to_vec()), "content coding `br`"),
        (mock::bytes("text/plain; charset=GBK", *b"\xb6"), "not valid GBK"),
        (mock::bytes("text/plain", *b"\xb6\xa9"), "not valid UTF-8"),
    ] {
        assert_fails(&reading(response.clone()), "", said);
        let shop = Mock::new(move |_| response.clone());
        assert_eq!(verdict(paying("http s POST \"/\"").write("belay.toml", shop.as_server(""))), Verdict::Unknown);
    }
}

#[test]
fn long_numbers_are_passed_on_with_every_digit() {
    let shop = Mock::new(|_| mock::json(LONG));
    let project = copying("json", "http s GET \"/\"", "http s POST \"/\"");
    project.write("belay.toml", shop.as_server("")).belay("run a.agent").exits(0);
    assert_eq!(shop.requests()[1].body, format!("{{\"body\":{LONG}}}"));
}

#[test]
fn a_form_a_query_and_headers_go_with_a_write_and_the_replys_headers_come_back() {
    let shop = Mock::new(|_| mock::status(201).with("Location", "/texts/7").with("Link", "<a>").with("link", "<b>"));
    let clauses = r#"effect write; via http s POST "/texts?to={args.to}" form
                     header "X-Note" = args.note; header "Authorization" = "its own""#;
    let project = Project::with_action("to: string = text, note: string = text, body: string = text", clauses);
    let provides = r#"got = [headers["location"], headers["link"]]"#;
    project.write("a.agent", project.read("a.agent").replace("got = result", provides));
    project.write("belay.toml", shop.as_server("token_env = \"TEST_KEY\""));
    assert_eq!(run(&project, "a&b=峰", 0)["output"]["got"], json!(["/texts/7", "<a>, <b>"]));

    let request = &shop.requests()[0];
    assert_eq!([&request.path, &request.body], ["/texts?to=a%26b%3D%E5%B3%B0", "body=a%26b%3D%E5%B3%B0"]);
    assert_eq!(request.header("content-type"), "application/x-www-form-urlencoded");
    assert_eq!([request.header("x-note"), request.header("authorization")], ["a&b=峰", "Bearer sk-very-secret"]);

    assert_fails(&project, "a\r\nX-Other: b", "header");
    assert_eq!(shop.requests().len(), 1);
}
