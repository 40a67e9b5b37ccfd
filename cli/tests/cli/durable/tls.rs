//! `sslmode`, `sslrootcert` and their variables, held to what `psql` does with them.

use std::process::Command;

use super::services::Postgres;
use crate::project::Project;

const MODES: [&str; 6] = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];

/// Whether the command's last session was encrypted, or `None` if it could not connect.
fn connects(database: &Postgres, command: &mut Command) -> Option<bool> {
    command.env("HOME", database.folder.path("")).output().unwrap().status.success().then(|| {
        let log = database.folder.read("log");
        log.lines().rfind(|line| line.contains("connection authorized")).unwrap().contains("SSL enabled")
    })
}

/// Gives how many settings were compared.
fn compare_with_psql(database: &Postgres) -> usize {
    let (project, mut compared) = (Project::new(), 0);
    // The certificate names the address, and not `localhost`.
    for (host, root) in
        [("127.0.0.1", ""), ("127.0.0.1", "own.pem"), ("127.0.0.1", "other.pem"), ("localhost", "own.pem")]
    {
        for (mode, in_url) in MODES.into_iter().flat_map(|mode| [(mode, true), (mode, false)]) {
            let root = if root.is_empty() { String::new() } else { database.folder.path(root).display().to_string() };
            let mut url = database.url().replace("127.0.0.1", host);
            let mut variables = [("PGSSLMODE", mode), ("PGSSLROOTCERT", &root)];
            if in_url {
                url += &format!("?sslmode={mode}");
                url += &if root.is_empty() { String::new() } else { format!("&sslrootcert={root}") };
                variables = [("PGSSLMODE", "disable"), ("PGSSLROOTCERT", "")];
            }
            let theirs = connects(database, Command::new("psql").args([&url, "-c", "SELECT 1"]).envs(variables));
            let ours = connects(database, project.command(&["runs", "--store", &url]).envs(variables));
            assert_eq!(ours, theirs, "{url} with {variables:?}");
            compared += 1;
        }
    }
    compared
}

#[test]
#[ignore = "needs PostgreSQL and openssl"]
fn every_mode_connects_or_refuses_as_psql_does() {
    let database = Postgres::start();
    database.shell("echo 'log_connections = on' >> data/postgresql.conf");
    database.make_certificates();
    let mut compared = 0;
    for (ssl, accepted) in [("off", "host"), ("on", "host"), ("on", "hostssl"), ("on", "hostnossl")] {
        database.shell(&format!(
            "echo 'ssl = {ssl}' >> data/postgresql.conf; echo '{accepted} all all 127.0.0.1/32 scram-sha-256' > data/pg_hba.conf"
        ));
        database.control("restart");
        compared += compare_with_psql(&database);
    }
    println!("{compared} settings agree");
}
