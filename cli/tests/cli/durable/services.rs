//! A PostgreSQL cluster and a Temporal server on loopback, each gone when its test ends.

use std::net::{TcpListener, TcpStream};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use crate::project::{Project, Running};
use crate::serve::served::{Served, eventually};

const NOBODY: u32 = 65_534;

fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub(crate) struct Postgres {
    pub(super) folder: Project,
    port: u16,
}

impl Postgres {
    pub(crate) fn start() -> Self {
        let this = Self { folder: Project::new(), port: free_port() };
        this.folder.write("password", "hunter2");
        if rustix::process::geteuid().is_root() {
            ["", "password"]
                .iter()
                .for_each(|name| std::os::unix::fs::chown(this.folder.path(name), Some(NOBODY), None).unwrap());
        }
        let settings = format!("port = {}\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''", this.port);
        this.shell(&format!("initdb -N -E UTF8 --locale C -U belay -A scram-sha-256 --pwfile password data; echo \"{settings}\" >> data/postgresql.conf"));
        this.control("start");
        this
    }

    /// PostgreSQL will not run as root.
    pub(super) fn shell(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        let ran = command
            .args(["-ec", script])
            .current_dir(self.folder.path(""))
            .env("HOME", self.folder.path(""))
            .output()
            .unwrap();
        assert!(ran.status.success() || std::thread::panicking(), "{ran:?}");
        String::from_utf8_lossy(&ran.stdout).trim().into()
    }

    /// A stop is as abrupt as a crash.
    pub(super) fn control(&self, verb: &str) {
        self.shell(&format!("pg_ctl -D data -l log -m immediate -w {verb}"));
    }

    /// The server's certificate is for 127.0.0.1. `own.pem` has signed it, and `other.pem` has not.
    pub(super) fn make_certificates(&self) {
        let request = "openssl req -x509 -newkey rsa:2048 -nodes";
        for name in ["own", "other"] {
            self.shell(&format!("{request} -subj /CN={name} -keyout {name}.key -out {name}.pem"));
        }
        self.shell(&format!(
            "{request} -subj /CN=db -CA own.pem -CAkey own.key -keyout data/server.key -out data/server.crt \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ));
    }

    pub(crate) fn sql(&self, statement: &str) -> String {
        self.shell(&format!("psql -At -v ON_ERROR_STOP=1 {} -c '{statement}'", self.url()))
    }

    pub(crate) fn url(&self) -> String {
        format!("postgres://belay:hunter2@127.0.0.1:{}/postgres", self.port)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.shell("pg_ctl -D data -m immediate -w stop || true");
    }
}

pub(super) struct Temporal {
    pub(super) address: String,
    _server: Running,
}

#[cfg_attr(not(feature = "temporal"), expect(dead_code))]
impl Temporal {
    pub(super) fn start() -> Self {
        let (port, mut command) = (free_port().to_string(), Command::new("temporal"));
        command.args(["server", "start-dev", "--ip", "127.0.0.1", "--port", &port, "--headless"]);
        let this = Self {
            address: format!("127.0.0.1:{port}"),
            _server: Running(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()),
        };
        eventually(|| TcpStream::connect(&this.address));
        eventually(|| this.ask(&["workflow", "count"]).ok_or(()));
        this
    }

    pub(super) fn ask(&self, args: &[&str]) -> Option<String> {
        let ran = Command::new("temporal")
            .args(args)
            .args(["--address", &self.address, "--output", "json"])
            .output()
            .unwrap();
        ran.status.success().then(|| String::from_utf8(ran.stdout).unwrap())
    }

    pub(super) fn worker(&self, project: &Project, flags: &[&str]) -> Running {
        let mut command = project.command(&[&["worker", "--quiet", "--temporal", &self.address], flags].concat());
        Running(command.spawn().unwrap())
    }

    pub(super) fn server(&self, project: &Project, flags: &[&str]) -> Served {
        Served::new(project, &[&["--temporal", &self.address], flags].concat())
    }
}
