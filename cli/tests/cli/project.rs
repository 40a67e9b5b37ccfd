//! A scratch folder to run `belay` in.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;

pub(crate) struct Project(tempfile::TempDir);

#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) code: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

pub(crate) fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from
        .read_dir()
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.file_name() != "out" && entry.file_name() != ".belay")
    {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(std::fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

impl Project {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn example(name: &str) -> Self {
        let project = Self::new();
        copy(&repository().join("examples").join(name), project.0.path());
        project
    }

    /// `a.agent`, whose goal is the result of one action.
    pub(crate) fn with_action(params: &str, clauses: &str) -> Self {
        let project = Self::new();
        let action = format!("action act({params}) {{\n{clauses}\nprovides got = result\n}}");
        project.write("a.agent", format!("belay 1\nagent a {{\ninput text: string = \"x\"\nfact got: json\ngoal \"g\" {{ done: known(got) }}\noutput {{ got: got }}\n{action}\n}}"));
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_belay"));
        command
            .args(args)
            .current_dir(self.0.path())
            .stdin(Stdio::null())
            .env("TEST_KEY", "sk-very-secret")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    pub(crate) fn belay_with(&self, args: &[&str]) -> Ran {
        let output = self.command(args).output().unwrap();
        Ran {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// The arguments are split at spaces.
    pub(crate) fn belay(&self, line: &str) -> Ran {
        self.belay_with(&line.split(' ').collect::<Vec<_>>())
    }

    #[track_caller]
    pub(crate) fn json(&self, line: &str, code: i32) -> Json {
        self.belay(&format!("{line} --format json")).exits(code).json()
    }
}

impl Ran {
    #[track_caller]
    pub(crate) fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.err, self.out);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, words: &str) -> Self {
        assert!(self.out.contains(words) || self.err.contains(words), "no {words:?} in:\n{}{}", self.err, self.out);
        self
    }

    pub(crate) fn json(&self) -> Json {
        serde_json::from_str(&self.out).unwrap()
    }

    pub(crate) fn lines(&self) -> Vec<Json> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// A process that ends with the test.
pub(crate) struct Running(pub(crate) std::process::Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// Runs a script of the repository in the project, and gives what it printed.
pub(crate) fn python(project: &Project, script: &str, args: &[&str]) -> String {
    let ran = Command::new("python3")
        .arg(repository().join(script))
        .args(args)
        .current_dir(project.path(""))
        .output()
        .unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
    String::from_utf8(ran.stdout).unwrap()
}
