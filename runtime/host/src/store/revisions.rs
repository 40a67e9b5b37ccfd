//! What servers have had in force, kept so that it outlasts a restart and reaches every replica.

use belay_ir::time::Time;
use belay_ir::{PolicySet, digest};

use super::Store;
use super::database::{Cell, Statement};
use crate::drive::now;
use crate::{Agent, Error, Origin};

/// Beside a pinned one, the most that are kept for one service, and for all together.
const KEPT_FOR_EACH: usize = 20;
const KEPT_IN_ALL: usize = 200;

/// The revisions of the replicas that serve one path under one source of policies.
#[derive(Clone)]
pub struct Revisions {
    store: Store,
    service: String,
}

pub struct KeptRevision {
    pub id: String,
    pub bundle_revision: Option<String>,
    /// When it last came into force from its source.
    pub activated: Time,
    pub is_pinned: bool,
}

impl Revisions {
    pub fn new(store: Store, service: &str) -> Self {
        Self { store, service: digest(service) }
    }

    fn service(&self) -> Cell {
        self.service.as_str().into()
    }

    /// Adds a revision, or makes it the latest, and drops the oldest.
    pub fn keep(&self, id: &str, bundle_revision: Option<&str>, content: String) -> Result<(), Error> {
        let insert = "INSERT INTO belay_revisions VALUES ($1, $2, $3, $4, 0, $5) ON CONFLICT (service, id) \
                      DO UPDATE SET bundle_revision = excluded.bundle_revision, activated = excluded.activated";
        let bundle_revision = Cell::Text(bundle_revision.map(super::list::comparable));
        let trim_own = "DELETE FROM belay_revisions WHERE service = $1 AND pinned = 0 AND id NOT IN \
                        (SELECT id FROM belay_revisions WHERE service = $1 ORDER BY activated DESC LIMIT $2)";
        let trim_all = "DELETE FROM belay_revisions WHERE pinned = 0 AND activated < \
                        (SELECT activated FROM belay_revisions ORDER BY activated DESC LIMIT 1 OFFSET $1)";
        self.store.commit(vec![
            Statement(insert, vec![self.service(), id.into(), bundle_revision, now().into(), content.into()]),
            Statement(trim_own, vec![self.service(), KEPT_FOR_EACH.into()]),
            Statement(trim_all, vec![(KEPT_IN_ALL - 1).into()]),
        ])
    }

    /// The latest first.
    pub fn list(&self) -> Result<Vec<KeptRevision>, Error> {
        let sql = "SELECT id, bundle_revision, activated, pinned FROM belay_revisions \
                   WHERE service = $1 ORDER BY activated DESC";
        let mut revisions = Vec::new();
        for row in self.store.query(sql, vec![self.service()])? {
            revisions.push(KeptRevision {
                id: row.text(0).into(),
                bundle_revision: row.optional(1).map(str::to_owned),
                activated: row.time(2),
                is_pinned: row.int(3) == 1,
            });
        }
        Ok(revisions)
    }

    pub fn content(&self, id: &str) -> Result<Option<String>, Error> {
        let sql = "SELECT content FROM belay_revisions WHERE service = $1 AND id = $2";
        let rows = self.store.query(sql, vec![self.service(), id.into()])?;
        Ok(rows.first().map(|row| row.text(0).into()))
    }

    /// Pins one revision and no other or, given `None`, none.
    pub fn pin(&self, id: Option<&str>) -> Result<(), Error> {
        let sql = "UPDATE belay_revisions SET pinned = CASE WHEN id = $2 THEN 1 ELSE 0 END WHERE service = $1";
        self.store.commit(vec![Statement(sql, vec![self.service(), id.unwrap_or_default().into()])])
    }
}

impl Store {
    /// Notes the policies that these agents are now served with.
    #[doc(hidden)]
    pub fn keep_rules<'a>(&self, agents: impl Iterator<Item = &'a Agent>) -> Result<(), Error> {
        let sql = "INSERT INTO belay_rules VALUES ($1, $2, $3, $4) \
                   ON CONFLICT (place, definition) DO UPDATE SET at = excluded.at, policies = excluded.policies";
        let mut statements = Vec::new();
        for agent in agents {
            let sets: Vec<&PolicySet> = agent.catalog.program().agents.iter().map(|each| &each.policy).collect();
            let policies = serde_json::to_string(&sets).map_err(|error| self.explain(error))?;
            let cells = vec![agent.origin.place().into(), agent.definition().into(), now().into(), policies.into()];
            statements.push(Statement(sql, cells));
        }
        self.commit(statements)
    }

    /// The last policies that were served with a definition in that place, unless they are from before `since`.
    /// There is one set for each agent of its program.
    #[doc(hidden)]
    pub fn last_rules(&self, origin: &Origin, definition: &str, since: Time) -> Result<Option<Vec<PolicySet>>, Error> {
        let sql = "SELECT policies FROM belay_rules WHERE place = $1 AND definition = $2 AND at >= $3";
        let rows = self.query(sql, vec![origin.place().into(), definition.into(), since.into()])?;
        let Some(row) = rows.first() else { return Ok(None) };
        serde_json::from_str(row.text(0)).map_err(|error| self.explain(error))
    }
}
