//! OAuth by client credentials and by `belay login`, against an issuer that misbehaves on request.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::mock::{self, Mock, Request, Response};
use super::{Verdict, assert_fails, copying, paying, run, verdict};
use crate::project::{Project, Ran, Running};

const READ: &str = "effect read; retry 0; via http s GET \"/me\"";

fn credentials(place: &str) -> String {
    format!("[servers.s.oauth]\nclient_id = \"till\"\nclient_secret_env = \"TEST_KEY\"\n{place}")
}

fn issuer_metadata(request: &Request) -> Response {
    let at = |path: &str| request.origin() + path;
    mock::json(json!({
        "issuer": at(""), "authorization_endpoint": at("/authorize"), "token_endpoint": at("/token"),
        "registration_endpoint": at("/register"), "code_challenge_methods_supported": ["S256"],
        "authorization_response_iss_parameter_supported": true,
    }))
}

/// An issuer and a shop that takes only its newest token. Each refresh token works once.
struct World {
    issuer: Mock,
    shop: Mock,
    /// The number of the newest token.
    newest: Arc<AtomicUsize>,
}

impl World {
    fn new() -> Self {
        let newest = Arc::new(AtomicUsize::new(0));
        let (issued, taken) = (newest.clone(), newest.clone());
        let mut refresh_token = String::new();
        let issuer = Mock::new(move |request| match request.path.as_str() {
            "/.well-known/oauth-authorization-server" => issuer_metadata(request),
            "/register" => mock::json(json!({ "client_id": "registered", "redirect_uris": [] })).status(201),
            "/token" if request.body.contains("refresh_token=") && !request.body.contains(&refresh_token) => {
                mock::json(json!({ "error": "invalid_grant" })).status(400)
            }
            "/token" => {
                let number = issued.fetch_add(1, Relaxed) + 1;
                refresh_token = format!("refresh-{number}");
                mock::json(json!({ "access_token": format!("access-{number}"), "token_type": "Bearer",
                                   "expires_in": 3600, "refresh_token": refresh_token }))
            }
            _ => mock::status(404),
        });
        let issuer_url = issuer.url.clone();
        let shop = Mock::new(move |request| {
            if request.path == "/.well-known/oauth-protected-resource" {
                let about = json!({ "resource": request.origin(), "authorization_servers": [issuer_url] });
                return mock::json(about);
            }
            match request.header("authorization") {
                token if token == format!("Bearer access-{}", taken.load(Relaxed)) => mock::json(json!(token)),
                _ => mock::status(401),
            }
        });
        Self { issuer, shop, newest }
    }

    fn revoke_access_token(&self) {
        self.newest.fetch_add(1, Relaxed);
    }
}

/// `belay`, with the project as the home of its logins.
pub(super) fn at_home(project: &Project, line: &str) -> Command {
    let mut command = project.command(&Vec::from_iter(line.split(' ')));
    command.env("XDG_STATE_HOME", project.path("state"));
    command
}

pub(super) fn belay(project: &Project, line: &str) -> Ran {
    let output = at_home(project, line).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs `belay login s`, and gives its page to `browser`.
pub(super) fn log_in(project: &Project, browser: impl FnOnce(&str)) -> Ran {
    let mut command = at_home(project, "login s");
    let mut login = Running(command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let mut browser = Some(browser);
    let mut err = String::new();
    for line in BufReader::new(login.0.stderr.take().unwrap()).lines().map(Result::unwrap) {
        if let Some(browser) = browser.take_if(|_| line.starts_with("  http")) {
            browser(line.trim());
        }
        err += &line;
    }
    Ran { code: login.0.wait().unwrap().code().unwrap(), out: String::new(), err }
}

fn parameter(address: &str, name: &str) -> String {
    let value = address.split(['?', '&']).find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')).unwrap();
    percent_decode_str(value).decode_utf8().unwrap().into_owned()
}

/// Comes back from the page with a query in which `STATE` is the login's own.
fn come_back(page: &str, query: &str) -> String {
    let redirect = parameter(page, "redirect_uri");
    let address = redirect.strip_prefix("http://").unwrap().strip_suffix("/callback").unwrap();
    let mut stream = TcpStream::connect(address).unwrap();
    let query = query.replace("STATE", &parameter(page, "state"));
    write!(stream, "GET /callback?{query} HTTP/1.1\r\nhost: {address}\r\n\r\n").unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn logged_in(world: &World) -> Project {
    let project = Project::with_action("", READ);
    project.write("belay.toml", world.shop.as_server(""));
    let consent = format!("code=c&state=STATE&iss={}", world.issuer.url);
    log_in(&project, |page| {
        assert!(come_back(page, "code=stray&state=other").contains("404"));
        assert!(come_back(page, &consent).contains("logged in"));
    })
    .exits(0);
    project
}

#[test]
fn client_credentials_buy_one_token_which_is_a_secret() {
    let world = World::new();
    let place =
        format!("token_url = \"{}/token\"\nscopes = [\"a\", \"b\"]\nparams.audience = \"shop\"", world.issuer.url);
    let settings = world.shop.as_server(&credentials(&place));
    let project = Project::with_action("", READ);
    assert_eq!(run(project.write("belay.toml", &settings), "", 0)["output"]["got"], "Bearer [secret]");
    let asked = &world.issuer.requests()[0];
    assert_eq!(asked.body, "grant_type=client_credentials&scope=a+b&audience=shop");
    assert_eq!(asked.header("authorization"), "Basic dGlsbDpzay12ZXJ5LXNlY3JldA==");

    let twice = copying("json", "http s GET \"/\"", "http s POST \"/\"");
    twice.write("a.agent", twice.read("a.agent").replace("body: json = got", "body: bool = got != null"));
    twice.write("belay.toml", &settings).belay("run a.agent").exits(0);
    assert_eq!((world.issuer.requests().len(), world.shop.requests().len()), (2, 3));
}

#[test]
fn an_issuer_that_wants_the_secret_in_the_form_gets_it_there() {
    let shop =
        Mock::new(|request| match (request.path.as_str(), request.body.contains("client_secret=sk-very-secret")) {
            ("/token", true) => mock::json(json!({ "access_token": "access-1", "token_type": "bearer" })),
            ("/token", false) => mock::json(json!({ "error": "invalid_client" })).status(401),
            _ => mock::json("1"),
        });
    let settings = shop.as_server(&credentials(&format!("token_url = \"{}/token\"", shop.url)));
    run(Project::with_action("", READ).write("belay.toml", settings), "", 0);
}

#[test]
fn a_write_that_got_no_token_was_not_sent() {
    let refusal = json!({ "error": "invalid_client", "error_description": "sk-very-secret is wrong" });
    for (response, said) in [
        (mock::json(refusal).status(401), "its issuer refused: invalid_client: [secret] is wrong"),
        (mock::status(503), "HTTP 503"),
        (mock::bytes("text/html", "<p>Welcome"), "gave no token"),
    ] {
        let issuer = Mock::new(move |_| response.clone());
        let shop = Mock::new(|_| mock::json("1"));
        let settings = shop.as_server(&credentials(&format!("token_url = \"{}\"", issuer.url)));
        for via in ["http s POST \"/\"", "mcp s \"tool\""] {
            assert_eq!(verdict(paying(via).write("belay.toml", &settings)), Verdict::DidNot);
        }
        assert_fails(Project::with_action("", READ).write("belay.toml", &settings), "", said);
        assert!(shop.requests().is_empty());
    }
}

#[test]
fn a_client_secret_goes_only_to_an_issuer_that_belay_toml_names() {
    let world = World::new();
    let project = Project::with_action("", READ);
    let fix = format!("issuer = \"{}\"", world.issuer.url);
    assert_fails(project.write("belay.toml", world.shop.as_server(&credentials(""))), "", &fix);
    let other = credentials("issuer = \"http://127.0.0.1:1\"");
    assert_fails(project.write("belay.toml", world.shop.as_server(&other)), "", "mismatch");
    assert!(world.issuer.requests_with("/token").is_empty());

    run(project.write("belay.toml", world.shop.as_server(&credentials(&fix))), "", 0);
    assert_eq!(parameter(&world.issuer.requests_with("/token")[0].body, "resource"), world.shop.url);
}

#[test]
fn a_login_is_its_owners_alone_and_lasts_until_it_is_forgotten() {
    let world = World::new();
    let project = logged_in(&world);
    assert_eq!(belay(&project, "run a.agent --format json").exits(0).json()["output"]["got"], "Bearer [secret]");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        let folder = project.path("state/belay/logins");
        assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        for file in folder.read_dir().unwrap() {
            assert_eq!(file.unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
    }
    let elsewhere = Mock::new(|_| mock::json("1"));
    belay(project.write("belay.toml", elsewhere.as_server("")), "run a.agent").exits(0);
    assert_eq!(elsewhere.requests()[0].header("authorization"), "");

    belay(project.write("belay.toml", world.shop.as_server("oauth = {}")), "login s --forget").says("Deleted");
    belay(&project, "run a.agent").exits(1).says("run `belay login s`");
}

#[test]
fn processes_that_find_a_token_rejected_renew_it_once_between_them() {
    let world = World::new();
    let project = logged_in(&world);
    for round in 1..=2 {
        world.revoke_access_token();
        std::thread::scope(|scope| {
            for store in 0..4 {
                let project = &project;
                scope.spawn(move || belay(project, &format!("run a.agent --store {store}.db")).exits(0));
            }
        });
        assert_eq!(world.issuer.requests_with("grant_type=refresh_token").len(), round);
    }
    // Another login makes this one's refresh token worthless.
    logged_in(&world);
    belay(&project, "run a.agent").exits(1).says("its issuer will not renew it; run `belay login s`");
}

#[test]
fn a_login_that_is_declined_or_answered_by_another_issuer_saves_nothing() {
    let world = World::new();
    for (query, said) in [
        (format!("error=access_denied&state=STATE&iss={}", world.issuer.url), "refused: access_denied"),
        ("code=c&state=STATE&iss=http://127.0.0.1:1".into(), "issuer mismatch"),
        ("code=c&state=STATE".into(), "missing required issuer"),
    ] {
        let project = Project::new();
        project.write("belay.toml", world.shop.as_server(""));
        log_in(&project, |page| assert!(come_back(page, &query).contains("failed"))).exits(2).says(said);
        assert!(!project.path("state").exists() && world.issuer.requests_with("/token").is_empty());
    }
}
