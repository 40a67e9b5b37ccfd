//! `via command`.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use super::{AWKWARD, LONG, Verdict, assert_fails, copying, paying, run, verdict};
use crate::project::{Project, Running};
use crate::server::Server;

/// Pays as soon as the bank answers, which it does when the test says so.
pub(super) const SLOW_PAYMENT: &str = r#"
echo $$ > starting && mv starting started
for _ in $(seq 600); do
  [ -e bank-answers ] && echo paid >> ledger && exit
  sleep 0.05
done
"#;

fn command(words: &[&str]) -> String {
    format!("command {}", json!(words))
}

pub(super) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(20), "{what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub(super) fn start_paying(project: &Project) -> Running {
    let mut command = project.write("pay.sh", SLOW_PAYMENT).command(&["run", "a.agent"]);
    let belay = Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_until("the payment never began", || project.path("started").exists());
    belay
}

fn state_of(process: &str) -> String {
    let shown = std::process::Command::new("ps").args(["-o", "stat=", "-p", process.trim()]).output().unwrap();
    String::from_utf8(shown.stdout).unwrap().trim().to_owned()
}

pub(super) fn wait_until_ended(project: &Project, case: &str) {
    let payment = project.read("started");
    wait_until(case, || matches!(state_of(&payment).chars().next(), None | Some('Z')));
    assert!(!project.path("ledger").exists());
}

/// Ways to start `pay.sh`, each further from the command that Belay knows.
fn descendants() -> Vec<&'static str> {
    let mut scripts = vec!["exec sh pay.sh", "sh pay.sh; true", "trap '' HUP INT TERM; sh -c 'sh pay.sh; true' | cat"];
    if cfg!(target_os = "linux") {
        scripts.push("timeout 60 sh pay.sh; true");
        scripts.push("(env -i setsid /bin/sh pay.sh >/dev/null 2>&1 &); sleep 60");
    }
    scripts
}

#[test]
fn a_command_gets_its_arguments_as_data_and_none_of_the_secrets() {
    assert_eq!(
        run(&Project::with_action("q: string = text", "effect read; via command [\"cat\"]"), AWKWARD, 0)["output"]["got"],
        json!({ "q": AWKWARD })
    );
    let echo = Project::with_action("q: string = text", "effect read; via command [\"echo\", \"{args.q}\"]");
    assert_eq!(run(&echo, AWKWARD, 0)["output"]["got"], AWKWARD);
    assert_fails(&echo, "--help", "option");
    let env = Project::with_action("", "effect read; via command [\"sh\", \"-c\", \"echo key:$TEST_KEY\"]");
    assert_eq!(run(env.write("belay.toml", Server::new([]).as_server("s")), "", 0)["output"]["got"], "key:");
}

#[test]
fn a_command_that_fails_or_hangs_ends_only_the_call() {
    for (words, said) in [
        ("\"sh\", \"-c\", \"echo why >&2; exit 3\"", "exit status 3: why"),
        ("\"sleep\", \"60\"", "no reply within 2s"),
        ("\"no-such-program\"", "cannot start"),
    ] {
        Project::with_action("", &format!("effect read; via command [{words}]; retry 0; timeout 2s"))
            .belay("run a.agent")
            .exits(1)
            .says(said);
    }
}

#[test]
fn the_password_of_the_store_is_neither_inherited_nor_kept() {
    let script = "echo \"inherited:$PGPASSWORD, found:$(cat .pgpass)\"";
    let project = Project::with_action("", &format!("effect read; via {}", command(&["sh", "-c", script])));
    let mut belay = project.write(".pgpass", "made-up-password").command(&["run", "a.agent"]);
    assert!(belay.env("PGPASSWORD", "made-up-password").output().unwrap().status.success());
    assert_eq!(project.json("show last", 0)["output"]["got"], "inherited:, found:[secret]");
}

#[test]
fn output_is_passed_on_exactly_but_for_the_ending_of_a_lone_line() {
    for (kind, output, sent) in [
        ("string", "a,b\r\n1,2\r\n", r#""a,b\r\n1,2\r\n""#),
        ("string", "a\rb\n\n", r#""a\rb\n\n""#),
        ("string", "R-7\n", r#""R-7""#),
        ("string", "R-7\r\n", r#""R-7""#),
        ("json", LONG, LONG),
    ] {
        let project = copying(kind, &command(&["cat", "output"]), &command(&["sh", "-c", "cat > saved"]));
        project.write("output", output).belay("run a.agent").exits(0);
        assert_eq!(project.read("saved"), format!("{{\"body\":{sent}}}\n"));
    }
}

/// Each wrapper runs `pay.sh`, which pays and is then killed, or declines.
fn assert_tells_death_from_failure(wrappers: &[&[&str]], files: &[(&str, &str)]) {
    for wrapper in wrappers {
        for (ending, expected) in [
            ("kill -KILL $$", Verdict::Unknown),
            ("kill -TERM $$", Verdict::Unknown),
            ("ulimit -c 0; kill -SEGV $$", Verdict::Unknown),
            ("echo declined >&2; exit 3", Verdict::DidNot),
        ] {
            let project = paying(&command(wrapper));
            for (name, content) in files {
                project.write(name, content);
            }
            project.write("pay.sh", format!("echo tried >> ledger; {ending}"));
            assert_eq!(verdict(&project), expected, "{wrapper:?} around {ending}");
            assert_eq!(project.read("ledger"), "tried\n");
        }
    }
}

#[test]
fn a_write_that_dies_by_a_signal_is_unknown_also_behind_a_shell() {
    let wrappers: [&[&str]; 6] = [
        &["sh", "pay.sh"],
        &["env", "sh", "pay.sh"],
        &["sh", "-c", "sh pay.sh; exit $?"],
        &["sh", "-c", "sh pay.sh || exit 1"],
        &["bash", "-c", "set -o pipefail; sh pay.sh | cat"],
        &["sh", "-c", "echo pay.sh | xargs sh"],
    ];
    assert_tells_death_from_failure(&wrappers, &[]);
}

#[test]
#[ignore = "needs Python, Node, npm, make and timeout"]
fn a_write_that_dies_by_a_signal_is_unknown_also_behind_other_programs() {
    let wrappers: [&[&str]; 7] = [
        &["timeout", "60", "sh", "pay.sh"],
        &["bash", "-c", "sh pay.sh || exit 1"],
        &["python3", "-c", "import subprocess, sys; sys.exit(subprocess.call(['sh', 'pay.sh']))"],
        &["python3", "-c", "import subprocess; subprocess.run(['sh', 'pay.sh'], check=True)"],
        &["node", "-e", "require('child_process').execFileSync('sh', ['pay.sh'])"],
        &["npm", "run", "--no-update-notifier", "pay"],
        &["make", "pay"],
    ];
    let files = [("package.json", r#"{"scripts": {"pay": "sh pay.sh"}}"#), ("Makefile", "pay:\n\tsh pay.sh\n")];
    assert_tells_death_from_failure(&wrappers, &files);
    assert_eq!(verdict(&paying(&command(&["timeout", "0.1", "sleep", "60"]))), Verdict::Unknown);
}

#[test]
fn a_read_may_judge_any_exit_status_itself() {
    let via = command(&["sh", "-c", "echo none; exit 200"]);
    let project = Project::with_action("", &format!("effect read; via {via}; fails when status != 200"));
    assert_eq!(run(&project, "", 0)["output"]["got"], "none");
}

#[test]
fn all_that_a_command_started_ends_when_belay_is_killed() {
    for script in descendants() {
        let project = paying(&command(&["sh", "-c", script]));
        drop(start_paying(&project));
        wait_until_ended(&project, script);
    }
}

#[test]
fn all_that_a_command_started_ends_when_it_fails() {
    for script in descendants() {
        let script = format!("({script}) >/dev/null 2>&1 & until [ -e started ]; do sleep 0.01; done; exit 1");
        let project = paying(&command(&["sh", "-c", &script]));
        assert_eq!(verdict(project.write("pay.sh", SLOW_PAYMENT)), Verdict::DidNot);
        wait_until_ended(&project, &script);
    }
}

#[test]
fn all_that_a_command_started_ends_when_it_times_out() {
    let via = command(&["sh", "-c", descendants().last().unwrap()]);
    // The run goes on to a fallback, so it is not Belay's end that the payment meets.
    let project = Project::with_action("", &format!("effect read; via {via}; retry 0; timeout 3s; fallback wait"));
    let wait = r#"action wait() { effect read; via command ["sleep", "60"]; provides got = result }"#;
    project.write("a.agent", project.read("a.agent").replace("\n}\n}", &format!("\n}}\n{wait}\n}}")));
    let mut belay = start_paying(&project);
    wait_until_ended(&project, "the payment outlived its timeout");
    assert!(belay.0.try_wait().unwrap().is_none());
}

#[cfg(target_os = "linux")]
#[test]
fn what_a_command_that_succeeded_left_behind_ends_with_belay() {
    let script = "setsid sh pay.sh >/dev/null 2>&1 & until [ -e started ]; do sleep 0.01; done; echo ok";
    let project = paying(&command(&["sh", "-c", script]));
    assert_eq!(verdict(project.write("pay.sh", SLOW_PAYMENT)), Verdict::Happened);
    wait_until_ended(&project, script);
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_is_taken_up_only_after_its_command_has_ended_even_with_no_watchdog() {
    use rustix::process::{Pid, Signal, kill_process};

    let project = paying(&command(&["sh", "-c", "timeout 60 sh pay.sh; true"]));
    let belay = start_paying(&project);
    let mut children = std::process::Command::new("ps");
    let children = children.args(["-o", "pid=,args=", "-ww", "--ppid", &belay.0.id().to_string()]).output().unwrap();
    let children = String::from_utf8(children.stdout).unwrap();
    let watchdog = children.lines().find(|line| line.contains("command-watchdog")).unwrap();
    let watchdog = watchdog.split_whitespace().next().unwrap().parse().unwrap();
    kill_process(Pid::from_raw(watchdog).unwrap(), Signal::KILL).unwrap();
    drop(belay);
    assert!(state_of(&project.read("started")).starts_with(['R', 'S', 'D']), "something else has ended it");

    assert_eq!(project.json("resume last", 3)["waiting"]["kind"], "outcome");
    project.write("bank-answers", "");
    wait_until_ended(&project, "the payment outlived the taking up");
}
