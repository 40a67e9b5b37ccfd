//! What can be had again at a price. A failure of the store is a miss, since the run's next commit reports it.

use belay_ir::digest;
use belay_ir::time::Duration;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Store;
use super::database::Statement;
use crate::Error;
use crate::drive::now;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Reply,
    Read,
    Total,
    Vectors,
}

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Key(Kind, String);

impl Kind {
    fn name(self) -> &'static str {
        match self {
            Self::Reply => "reply",
            Self::Read => "read",
            Self::Total => "total",
            Self::Vectors => "vectors",
        }
    }
}

impl Key {
    /// `about` is everything that the value depends on.
    pub(crate) fn new(kind: Kind, about: &impl Serialize) -> Self {
        Self(kind, digest(serde_json::json!(about).to_string()))
    }
}

impl Store {
    /// With its age.
    pub(crate) fn cached<T: DeserializeOwned>(&self, Key(kind, key): &Key) -> Option<(T, Duration)> {
        let (sql, now) = ("SELECT value, at FROM belay_cache WHERE kind = $1 AND key = $2 AND expires > $3", now());
        let row = self.query(sql, vec![kind.name().into(), key.as_str().into(), now.into()]).ok()?.pop()?;
        Some((serde_json::from_str(row.text(0)).ok()?, now.since(row.time(1))))
    }

    pub(crate) fn keep(&self, Key(kind, key): &Key, value: &impl Serialize, lifetime: Duration) {
        let sql = "INSERT INTO belay_cache VALUES ($1, $2, $3, $4, $5) \
                   ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value, at = excluded.at, expires = excluded.expires";
        let (value, now) = (serde_json::json!(value).to_string(), now());
        let cells = vec![kind.name().into(), key.as_str().into(), value.into(), now.into(), now.after(lifetime).into()];
        let expired = Statement("DELETE FROM belay_cache WHERE expires <= $1", vec![now.into()]);
        self.commit(vec![expired, Statement(sql, cells)]).ok();
    }

    pub(crate) fn drop_cached(&self, kind: Kind) -> Result<(), Error> {
        self.commit(vec![Statement("DELETE FROM belay_cache WHERE kind = $1", vec![kind.name().into()])])
    }
}
