//! The content of images and PDFs. Each is stored once, however many runs have it, and a log holds only its hash.

use belay_engine::model::Attachment;

use super::Store;
use super::database::{Cell, Statement};
use crate::Error;

/// They are committed with the events that name the attachment, so no log names content that is missing.
pub(super) fn statements(run: &str, attachment: &Attachment) -> Vec<Statement> {
    let Some(content) = &attachment.content else { return Vec::new() };
    let hash = Cell::from(attachment.id.as_str());
    let keep = "INSERT INTO belay_attachments VALUES ($1, $2) ON CONFLICT DO NOTHING";
    let link = "INSERT INTO belay_attached VALUES ($1, $2) ON CONFLICT DO NOTHING";
    vec![Statement(keep, vec![hash.clone(), Cell::Bytes(content.to_vec())]), Statement(link, vec![run.into(), hash])]
}

impl Store {
    /// The ids of a run's attachments.
    #[doc(hidden)]
    pub fn attachments_of(&self, run: &str) -> Result<Vec<String>, Error> {
        let rows = self.query("SELECT hash FROM belay_attached WHERE run = $1 ORDER BY hash", vec![run.into()])?;
        Ok(rows.iter().map(|row| row.text(0).into()).collect())
    }

    /// The content of one. `None` unless it was attached to this run, so knowing a hash gives no access.
    #[doc(hidden)]
    pub fn attachment(&self, run: &str, id: &str) -> Result<Option<Vec<u8>>, Error> {
        let sql = "SELECT content FROM belay_attached JOIN belay_attachments USING (hash) WHERE run = $1 AND hash = $2";
        let row = self.query(sql, vec![run.into(), id.into()])?.pop();
        Ok(row.and_then(|row| row.into_bytes(0)))
    }
}
