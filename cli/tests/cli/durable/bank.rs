//! An agent that makes one payment, whose reply the test holds back for as long as it likes.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};

use crate::project::Project;
use crate::serve::served::eventually;

const PAY: &str = r#"belay 1
agent pay {
  fact receipt: string
  fact letter: json
  goal "Pay" { told: known(letter) }
  output { receipt: receipt }
  action send() -> string { effect irreversible; timeout 10m; via http bank POST "/pay"; provides receipt = result }
  action tell() { effect write; requires known(receipt); via command ["sh", "-c", "echo 1 | tee -a told"]; provides letter = result }
}"#;

pub(super) struct Bank {
    pub(super) project: Project,
    listener: TcpListener,
}

/// A payment that has reached the bank, and has had no reply.
pub(super) struct Payment(TcpStream);

impl Bank {
    pub(super) fn new() -> Self {
        let (project, listener) = (Project::new(), TcpListener::bind("127.0.0.1:0").unwrap());
        listener.set_nonblocking(true).unwrap();
        let config = format!("[servers.bank]\nurl = \"http://{}\"", listener.local_addr().unwrap());
        project.write("pay.agent", PAY).write("belay.toml", config);
        Self { project, listener }
    }

    pub(super) fn next_payment(&self) -> Payment {
        let (stream, _) = eventually(|| self.listener.accept());
        stream.set_nonblocking(false).unwrap();
        let (mut reader, mut head) = (BufReader::new(&stream), String::new());
        while reader.read_line(&mut head).unwrap() > 2 {}
        Payment(stream)
    }

    /// No further payment came, and the write that follows it was made this often.
    #[track_caller]
    pub(super) fn assert_told(&self, times: usize) {
        assert!(self.listener.accept().is_err(), "it paid again");
        assert_eq!(std::fs::read_to_string(self.project.path("told")).unwrap_or_default().lines().count(), times);
    }
}

impl Payment {
    pub(super) fn refuse(&mut self) {
        self.0.write_all(b"HTTP/1.1 400 No\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
    }

    pub(super) fn reply(&mut self) {
        self.0.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 3\r\nconnection: close\r\n\r\nR-1").unwrap();
    }
}
